#pragma once

#include "kernels/common/timed_loop.hpp"

/// Chains of D += A B on the tensor cores. Sums are FP32, or INT32 for `s8`.
namespace gpuprobe::kernels {

enum class Dtype : std::uint8_t { f16, bf16, tf32, s8, e4m3 };

/// With `registers`, wgmma takes A from them. With `sparse`, A holds half of its elements.
enum class Form : std::uint8_t { dense, registers, sparse };

/// The metadata of a sparse A: of every four elements it has the first two, and for TF32 the first
/// of every two.
inline constexpr std::uint32_t kept_elements = 0x44444444;

/// Each row of A and each column of B is given as this many 4-byte words. Beside a sparse A, a
/// column has twice as many.
inline constexpr int operand_words = 8;
inline constexpr int most_rows_of_a = 64;
inline constexpr int most_columns_of_b = 256;

/// Whether a wgmma of that many columns is built. Narrow sparse ones would only repeat what the
/// dense ones show.
__host__ __device__ constexpr bool is_built_wgmma(Form form, int n) {
    return form != Form::sparse || n >= 128;
}

inline constexpr bool has_sparse_wgmma = CUDART_VERSION >= 12040;

/// Whether this toolkit knows `mma.sync` for FP8.
inline constexpr bool has_fp8_mma = CUDART_VERSION >= 12040;

/// There ptxas makes it of conversions, two FP16 instructions and additions.
__host__ __device__ constexpr bool emulates_fp8_mma(int sm) {
    return sm >= 90 && sm < 120;
}

/// The sums of chain c start at c + 1.
__host__ __device__ constexpr BodyShape mma_shape(Body body) {
    if (body == Body::wide) {
        return {8, 8};
    }
    return {1, body == Body::shorter ? 8 : 24};
}

/// A wide iteration waits once, and a chain after each instruction.
__host__ __device__ constexpr BodyShape wgmma_shape(Body body) {
    if (body == Body::wide) {
        return {1, 16};
    }
    return {1, body == Body::shorter ? 2 : 6};
}

/// For that many columns of B: the sums must fit the registers.
__host__ __device__ constexpr int most_wgmma_warps(int n) {
    if (n > 128) {
        return 12;
    }
    return n > 64 ? 16 : 32;
}

struct Tensor {
    Dtype dtype = Dtype::f16;
    Form form = Form::dense;
    int n = 8;                    ///< for wgmma: 16, 64, 96, 128, 192 or 256
    int k_words = operand_words;  ///< for mma also half of that, but for FP8
    TimedLoop loop;
    const std::uint32_t* a = nullptr;
    const std::uint32_t* b = nullptr;
    /// An emulated instruction adds it to B, or ptxas would make the product once for all of them.
    std::uint32_t zero = 0;
};

/// An Ada GPU runs a build for sm_80 or sm_86, which lacks it.
bool loaded_code_has_fp8_mma();

/// m16n8. Each warp does the same work, and a thread folds its sums as whole numbers.
cudaError_t launch_mma(const Tensor& tensor);
/// m64, with B in shared memory. Likewise for each group of four warps.
cudaError_t launch_wgmma(const Tensor& tensor);

}  // namespace gpuprobe::kernels
