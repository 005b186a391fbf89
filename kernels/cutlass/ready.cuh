#pragma once

#include <cutlass/cutlass.h>

#include <memory>

#include "kernels/cutlass/gemms.hpp"

namespace gpuprobe::kernels {

/// `Device` is one of CUTLASS's device-level GEMMs. `ready` has all but its launch.
template <class Device>
ReadyGemm made_ready(const typename Device::Arguments& arguments, ReadyGemm ready) {
    const auto device = std::make_shared<Device>();
    cutlass::Status status = Device::can_implement(arguments);
    if (status == cutlass::Status::kSuccess) {
        status = device->initialize(arguments);
    }
    if (status != cutlass::Status::kSuccess) {
        cudaGetLastError();  // or the next launch would be blamed
        ready.refusal = cutlassGetStatusString(status);
        return ready;
    }
    ready.launch = [device] {
        return device->run() == cutlass::Status::kSuccess ? cudaSuccess : cudaErrorLaunchFailure;
    };
    return ready;
}

/// For cutlass::gemm::device::Gemm.
template <class Device>
ReadyGemm classic_gemm(const Gemm& gemm) {
    using Element = Device::ElementA;
    auto* const d = static_cast<Element*>(gemm.d);
    return made_ready<Device>({{gemm.m, gemm.n, gemm.k},
                               {static_cast<const Element*>(gemm.a), gemm.k},
                               {static_cast<const Element*>(gemm.b), gemm.k},
                               {d, gemm.n},
                               {d, gemm.n},
                               {gemm.scale, 0.0F}},
                              {.threads = Device::GemmKernel::kThreadCount,
                               .shared_bytes = sizeof(typename Device::GemmKernel::SharedStorage),
                               .stages = Device::kStages});
}

}  // namespace gpuprobe::kernels
