#include <cuda.h>

// CUTLASS calls this one function of the driver's by name, but gpuprobe must start without a
// driver.
#define cuDriverGetVersion(version) \
    (cudaDriverGetVersion(version) == cudaSuccess ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN)

#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

#include "kernels/cutlass/ready.cuh"

namespace gpuprobe::kernels {
namespace {

using cute::Int;
using cutlass::half_t;
using cutlass::arch::OpClassTensorOp;
using cutlass::arch::Sm90;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

/// Two blocks share each tile of B, and the stages take all the shared memory that is left.
template <int Rows, class Schedule, class EpilogueSchedule>
ReadyGemm specialised(const Gemm& gemm) {
    using Tile = cute::Shape<Int<Rows>, Int<256>, Int<64>>;
    using Cluster = cute::Shape<Int<2>, Int<1>, Int<1>>;
    using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
        Sm90, OpClassTensorOp, Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto,
        float, float, void, RowMajor, 8, half_t, RowMajor, 8, EpilogueSchedule>::CollectiveOp;
    using Stages = cutlass::gemm::collective::StageCountAutoCarveout<static_cast<int>(
        sizeof(typename Epilogue::SharedStorage))>;
    using Mainloop =
        cutlass::gemm::collective::CollectiveBuilder<Sm90, OpClassTensorOp, half_t, RowMajor, 8,
                                                     half_t, ColumnMajor, 8, float, Tile, Cluster,
                                                     Stages, Schedule>::CollectiveOp;
    using Kernel =
        cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Mainloop, Epilogue>;
    const auto pitch = [](std::int64_t elements) {
        return cute::make_stride(elements, Int<1>{}, std::int64_t{0});
    };
    typename Kernel::Arguments arguments{
        cutlass::gemm::GemmUniversalMode::kGemm,
        {gemm.m, gemm.n, gemm.k},
        {static_cast<const half_t*>(gemm.a), pitch(gemm.k), static_cast<const half_t*>(gemm.b),
         pitch(gemm.k)},
        {{gemm.scale, 0.0F}, nullptr, pitch(gemm.n), static_cast<half_t*>(gemm.d), pitch(gemm.n)}};
    cudaGetDevice(&arguments.hw_info.device_id);
    return made_ready<cutlass::gemm::device::GemmUniversalAdapter<Kernel>>(
        arguments, {.threads = Kernel::MaxThreadsPerBlock,
                    .shared_bytes = Kernel::SharedStorageSize,
                    .stages = Mainloop::DispatchPolicy::Stages});
}

}  // namespace

ReadyGemm cooperative_128x256(const Gemm& gemm) {
    return specialised<128, cutlass::gemm::KernelTmaWarpSpecializedCooperative,
                       cutlass::epilogue::TmaWarpSpecializedCooperative>(gemm);
}

ReadyGemm pingpong_64x256(const Gemm& gemm) {
    return specialised<64, cutlass::gemm::KernelTmaWarpSpecializedPingpong,
                       cutlass::epilogue::TmaWarpSpecialized>(gemm);
}

}  // namespace gpuprobe::kernels
