#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>

/// A kernel of one thread that only adds the last word of its arguments, which is 1, to a count.
namespace gpuprobe::kernels {

inline constexpr std::array argument_sizes{16, 256, 1024, 4096};

struct EmptyLaunch {
    std::uint32_t* count = nullptr;
    int argument_bytes = 16;  ///< one of `argument_sizes`
    /// A programmatic dependent launch, from sm_90: it may begin before the kernel ahead has ended,
    /// and waits for that one itself.
    bool is_dependent = false;
};

cudaError_t launch_empty(const EmptyLaunch& launch, cudaStream_t stream);

}  // namespace gpuprobe::kernels
