#include <cutlass/epilogue/thread/linear_combination_relu.h>
#include <cutlass/gemm/device/gemm.h>

#include "kernels/cutlass/ready.cuh"

namespace gpuprobe::kernels {
namespace {

using cutlass::half_t;
using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

using Scale = cutlass::epilogue::thread::LinearCombination<half_t, 8, float, float>;
using ScaleRelu = cutlass::epilogue::thread::LinearCombinationRelu<half_t, 8, float, float>;

template <int Rows, int Cols, int WarpSide, class Epilogue = Scale>
using Multistage =
    cutlass::gemm::device::Gemm<half_t, RowMajor, half_t, ColumnMajor, half_t, RowMajor, float,
                                cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80,
                                GemmShape<Rows, Cols, 32>, GemmShape<WarpSide, WarpSide, 32>,
                                GemmShape<16, 8, 16>, Epilogue,
                                cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<8>, 3>;

}  // namespace

ReadyGemm multistage_64x64(const Gemm& gemm) {
    return classic_gemm<Multistage<64, 64, 32>>(gemm);
}

ReadyGemm multistage_128x128(const Gemm& gemm) {
    return classic_gemm<Multistage<128, 128, 64>>(gemm);
}

ReadyGemm multistage_256x128(const Gemm& gemm) {
    return classic_gemm<Multistage<256, 128, 64>>(gemm);
}

ReadyGemm multistage_128x128_relu(const Gemm& gemm) {
    return classic_gemm<Multistage<128, 128, 64, ScaleRelu>>(gemm);
}

}  // namespace gpuprobe::kernels
