#pragma once

#include "kernels/compute/tensor.hpp"

/// Hopper's wgmma, for every shape and form that is built.
namespace gpuprobe::kernels {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool has_wgmma = true;
#else
inline constexpr bool has_wgmma = false;
#endif

struct WgmmaOperands {
    std::uint64_t a = 0;  ///< descriptors of shared memory
    std::uint64_t b = 0;
    std::uint32_t a_words[4] = {};  ///< in place of `a`, for `Form::registers`
    std::uint32_t kept = kept_elements;
};

// The text of an asm must be a literal, and name every sum. The other operands follow the sums.
#define TEN(tens)                                                                             \
    ", %" #tens "0, %" #tens "1, %" #tens "2, %" #tens "3, %" #tens "4, %" #tens "5, %" #tens \
    "6, %" #tens "7, %" #tens "8, %" #tens "9"
#define NAMES_8 "%0, %1, %2, %3, %4, %5, %6, %7"
#define NAMES_30 NAMES_8 ", %8, %9" TEN(1) TEN(2)
#define NAMES_60 NAMES_30 TEN(3) TEN(4) TEN(5)
#define NAMES_90 NAMES_60 TEN(6) TEN(7) TEN(8)
#define NAMES_32 NAMES_30 ", %30, %31"
#define NAMES_48 NAMES_30 TEN(3) ", %40, %41, %42, %43, %44, %45, %46, %47"
#define NAMES_64 NAMES_60 ", %60, %61, %62, %63"
#define NAMES_96 NAMES_90 ", %90, %91, %92, %93, %94, %95"
#define NAMES_128 NAMES_90 TEN(9) TEN(10) TEN(11) ", %120, %121, %122, %123, %124, %125, %126, %127"
#define SUMS_4(i) "+r"(d[i]), "+r"(d[(i) + 1]), "+r"(d[(i) + 2]), "+r"(d[(i) + 3])
#define SUMS_8(i) SUMS_4(i), SUMS_4((i) + 4)
#define SUMS_32(i) SUMS_8(i), SUMS_8((i) + 8), SUMS_8((i) + 16), SUMS_8((i) + 24)
#define SUMS_48(i) SUMS_32(i), SUMS_8((i) + 32), SUMS_8((i) + 40)
#define SUMS_64(i) SUMS_32(i), SUMS_32((i) + 32)
#define SUMS_96(i) SUMS_64(i), SUMS_32((i) + 64)
#define SUMS_128(i) SUMS_64(i), SUMS_64((i) + 64)
#define WGMMA_ASM(opcode, count, rest)                                           \
    asm volatile("wgmma.mma_async." opcode " {" NAMES_##count "}, " rest ";"     \
                 : SUMS_##count(0)                                               \
                 : "l"(in.a), "l"(in.b), "r"(in.a_words[0]), "r"(in.a_words[1]), \
                   "r"(in.a_words[2]), "r"(in.a_words[3]), "r"(in.kept))
// `a` is the number of the first operand after the sums, and so also their count.
#define WGMMA_OF_N(n, a, b, a0, a1, a2, a3, kept, k, sparse_k, types, signs, order)            \
    if constexpr (N == (n) && How == Form::dense) {                                            \
        WGMMA_ASM("sync.aligned.m64n" #n k types, a, "%" #a ", %" #b ", 1" signs order order); \
    } else if constexpr (N == (n) && How == Form::registers) {                                 \
        WGMMA_ASM("sync.aligned.m64n" #n k types, a,                                           \
                  "{%" #a0 ", %" #a1 ", %" #a2 ", %" #a3 "}, %" #b ", 1" signs order);         \
    } else if constexpr (N == (n)) {                                                           \
        WGMMA_ASM("sp.sync.aligned.m64n" #n sparse_k types, a,                                 \
                  "%" #a ", %" #b ", %" #kept ", 0, 1" signs order order);                     \
    }
#define WGMMA_OF(...)                                           \
    WGMMA_OF_N(16, 8, 9, 10, 11, 12, 13, 14, __VA_ARGS__)       \
    WGMMA_OF_N(64, 32, 33, 34, 35, 36, 37, 38, __VA_ARGS__)     \
    WGMMA_OF_N(96, 48, 49, 50, 51, 52, 53, 54, __VA_ARGS__)     \
    WGMMA_OF_N(128, 64, 65, 66, 67, 68, 69, 70, __VA_ARGS__)    \
    WGMMA_OF_N(192, 96, 97, 98, 99, 100, 101, 102, __VA_ARGS__) \
    WGMMA_OF_N(256, 128, 129, 130, 131, 132, 133, 134, __VA_ARGS__)

/// Neither A nor B is negated or transposed.
template <Dtype Type, int N, Form How>
__device__ __forceinline__ void wgmma([[maybe_unused]] std::uint32_t (&d)[N / 2],
                                      [[maybe_unused]] const WgmmaOperands& in) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    // NOLINTBEGIN(bugprone-branch-clone): it does not read the text of an asm
    if constexpr (Type == Dtype::f16) {
        WGMMA_OF("k16", "k32", ".f32.f16.f16", ", 1, 1", ", 0")
    } else if constexpr (Type == Dtype::bf16) {
        WGMMA_OF("k16", "k32", ".f32.bf16.bf16", ", 1, 1", ", 0")
    } else if constexpr (Type == Dtype::tf32) {
        WGMMA_OF("k8", "k16", ".f32.tf32.tf32", ", 1, 1", "")
    } else if constexpr (Type == Dtype::s8) {
        WGMMA_OF("k32", "k64", ".s32.s8.s8", "", "")
    } else {
        WGMMA_OF("k32", "k64", ".f32.e4m3.e4m3", ", 1, 1", "")
    }
    // NOLINTEND(bugprone-branch-clone)
#endif
}

__device__ __forceinline__ void wgmma_fence() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void wgmma_commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void wgmma_wait() {
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

/// Rows of `row_words` lie in cores of 8 rows by 16 bytes. This is the place of their word `index`.
__device__ __forceinline__ unsigned core_place(unsigned index, unsigned row_words) {
    const unsigned row = index / row_words;
    const unsigned word = index % row_words;
    return row / 8 * 8 * row_words + word / 4 * 32 + row % 8 * 4 + word % 4;
}

__device__ __forceinline__ std::uint64_t descriptor_of(const std::uint32_t* cores,
                                                       unsigned row_words) {
    constexpr std::uint64_t to_next_core = 128 / 16;
    const std::uint64_t to_next_rows = 8 * row_words * 4 / 16;
    // Through a shuffle, or ptxas would work it out again in every iteration, from a slow special
    // register.
    const auto place = static_cast<unsigned>(__cvta_generic_to_shared(cores) / 16 & 0x3FFFU);
    return __shfl_sync(~0U, place | to_next_core << 16U | to_next_rows << 32U, 0);
}

}  // namespace gpuprobe::kernels
