#include <cutlass/gemm/device/gemm.h>

#include "kernels/cutlass/ready.cuh"

namespace gpuprobe::kernels {

ReadyGemm simt_128x128(const Gemm& gemm) {
    using cutlass::gemm::GemmShape;
    using cutlass::layout::RowMajor;
    return classic_gemm<cutlass::gemm::device::Gemm<
        float, RowMajor, float, cutlass::layout::ColumnMajor, float, RowMajor, float,
        cutlass::arch::OpClassSimt, cutlass::arch::Sm50, GemmShape<128, 128, 8>,
        GemmShape<32, 64, 8>>>(gemm);
}

}  // namespace gpuprobe::kernels
