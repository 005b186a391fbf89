#pragma once

#include "kernels/compute/tensor.hpp"

namespace gpuprobe::kernels {

/// A lane's part of 16 rows of A, each of which four lanes share.
__device__ __forceinline__ void load_fragment(const std::uint32_t* rows, std::uint32_t (&a)[4]) {
    const unsigned first = threadIdx.x % 32 / 4 * operand_words + threadIdx.x % 4;
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
        a[i] = rows[first + i % 2 * 8 * operand_words + i / 2 * 4];
    }
}

/// If ptxas knew it to be the same in all lanes, it would load it again inside the timed loop.
__device__ __forceinline__ std::uint32_t metadata_of(const Tensor& tensor) {
    return kept_elements + tensor.zero * threadIdx.x;
}

template <Dtype Type>
__device__ __forceinline__ std::uint32_t sum_bits(int value) {
    return Type == Dtype::s8 ? value : __float_as_uint(static_cast<float>(value));
}

template <Dtype Type, int Count>
__device__ __forceinline__ std::uint64_t folded_sums(std::uint64_t result,
                                                     const std::uint32_t (&sums)[Count]) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {  // NOLINT(modernize-loop-convert): that is not unrolled
        const std::uint32_t bits = sums[i];
        const std::uint32_t whole =
            Type == Dtype::s8 ? bits : __float2int_rn(__uint_as_float(bits));
        result = folded(result, whole);
    }
    return result;
}

}  // namespace gpuprobe::kernels
