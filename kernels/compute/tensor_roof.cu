#include "kernels/common/timed_loop.cuh"
#include "kernels/compute/roof.hpp"
#include "kernels/compute/wgmma.cuh"
#include "kernels/memory/checksum.cuh"

namespace gpuprobe::kernels {
namespace {

constexpr int threads = 128;
/// Each is a thread's part of one operand A.
constexpr int fragments = roof_tile_bytes / threads / 16;

using Fragments = std::uint32_t[fragments][4];

/// Two FP16 elements of that column of B.
__device__ __forceinline__ std::uint32_t pair_in(unsigned column) {
    std::uint32_t pair = 0;
    asm("{ .reg .f16 one; cvt.rn.f16.s32 one, %1; mov.b32 %0, {one, one}; }"
        : "=r"(pair)
        : "r"(roof_weight(column)));
    return pair;
}

[[maybe_unused]] __device__ __forceinline__ void multiply_by_mma(const Fragments& a, int fmas,
                                                                 std::uint32_t (&d)[32]) {
    const std::uint32_t b = pair_in(threadIdx.x % 32 / 4);
#pragma unroll 1
    for (int left = fmas; left > 0; left -= roof_mma_columns) {
        asm volatile("" : "+r"(left));  // for Ampere, the loop would be unrolled all the same
#pragma unroll
        for (std::size_t i = 0; i < fragments; ++i) {
            asm volatile(
                "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, "
                "%7}, "
                "{%8, %8}, {%0, %1, %2, %3};"
                : "+r"(d[4 * i]), "+r"(d[4 * i + 1]), "+r"(d[4 * i + 2]), "+r"(d[4 * i + 3])
                : "r"(a[i][0]), "r"(a[i][1]), "r"(a[i][2]), "r"(a[i][3]), "r"(b));
        }
    }
}

[[maybe_unused]] __device__ __forceinline__ void multiply_by_wgmma(const Fragments& a, int fmas,
                                                                   std::uint32_t (&d)[32]) {
    __shared__ __align__(128) std::uint32_t cores[roof_wgmma_columns * operand_words];
#pragma unroll
    for (unsigned i = threadIdx.x; i < threadIdx.x + 4 * threads; i += threads) {
        cores[core_place(i, operand_words)] = pair_in(i / operand_words);
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    WgmmaOperands operands{.b = descriptor_of(cores, operand_words)};
#pragma unroll 1
    for (int left = fmas; left > 0; left -= roof_wgmma_columns) {
        wgmma_fence();
#pragma unroll
        for (const auto& fragment : a) {
            memcpy(operands.a_words, fragment, sizeof(fragment));
            wgmma<Dtype::f16, roof_wgmma_columns, Form::registers>(d, operands);
        }
        wgmma_commit();
        wgmma_wait();
    }
}

template <bool ByWgmma>
__global__ void __launch_bounds__(threads) compute_ridge([[maybe_unused]] Roof roof) {
    if constexpr (ByWgmma ? !has_wgmma : architecture < 800) {
        __trap();
    } else {
        const auto* const from = static_cast<const uint4*>(roof.from) +
                                 std::uint64_t{blockIdx.x} * threads * fragments + threadIdx.x;
        Fragments a;
#pragma unroll
        for (std::size_t i = 0; i < fragments; ++i) {
            asm volatile("ld.global.cg.v4.u32 {%0, %1, %2, %3}, [%4];"
                         : "=r"(a[i][0]), "=r"(a[i][1]), "=r"(a[i][2]), "=r"(a[i][3])
                         : "l"(__cvta_generic_to_global(from + i * threads)));
        }
        std::uint32_t d[32] = {};
        if constexpr (ByWgmma) {
            multiply_by_wgmma(a, roof.fmas, d);
        } else {
            multiply_by_mma(a, roof.fmas, d);
        }
        float sum = 0;
#pragma unroll
        for (const std::uint32_t bits : d) {
            sum += __uint_as_float(bits);
        }
        add_to_total(static_cast<std::int64_t>(__float2int_rn(sum)), roof.verifying, roof.total);
    }
}

}  // namespace

cudaError_t launch_tensor_roof(const Roof& roof) {
    (roof.by_wgmma ? compute_ridge<true> : compute_ridge<false>)<<<roof.tiles, threads>>>(roof);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
