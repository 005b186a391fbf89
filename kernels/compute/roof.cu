#include "kernels/compute/roof.hpp"

#include <type_traits>

#include "kernels/memory/checksum.cuh"

namespace gpuprobe::kernels {
namespace {

/// A warp for each scheduler: of two on one, the favoured would end early and leave its place idle.
constexpr int threads = 128;
constexpr int vectors = roof_tile_bytes / threads / 16;
constexpr int round_fmas = 16;

template <int Count, class T, int Elements>
__device__ __forceinline__ void square(T (&x)[Elements], T addend) {
#pragma unroll
    for (int i = 0; i < Count * Elements; ++i) {
        x[i % Elements] = fma(x[i % Elements], x[i % Elements], addend);
    }
}

/// What whole rounds leave, bit by bit: a loop of single FMAs would cost a fifth more.
template <int Bit, class T, int Elements>
__device__ __forceinline__ void square_rest(T (&x)[Elements], T addend, int fmas) {
    if ((fmas & Bit) != 0) {
        asm volatile("");  // or both outcomes might be worked out, and one selected
        square<Bit>(x, addend);
    }
    if constexpr (Bit > 1) {
        square_rest<Bit / 2>(x, addend, fmas);
    }
}

template <int Bytes, class T = std::conditional_t<Bytes == 4, float, double>>
__global__ void __launch_bounds__(threads) compute_roof(Roof roof, T addend) {
    const auto* const from = static_cast<const ulonglong2*>(roof.from) +
                             std::uint64_t{blockIdx.x} * threads * vectors + threadIdx.x;
    std::uint64_t words[2 * vectors];
#pragma unroll
    for (std::size_t i = 0; i < vectors; ++i) {
        asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];"
                     : "=l"(words[2 * i]), "=l"(words[2 * i + 1])
                     : "l"(__cvta_generic_to_global(from + i * threads)));
    }
    T x[sizeof(words) / Bytes];
    memcpy(x, words, sizeof(words));
#pragma unroll 1
    for (int left = roof.fmas; left >= round_fmas; left -= round_fmas) {
        square<round_fmas>(x, addend);
    }
    square_rest<round_fmas / 2>(x, addend, roof.fmas);
    memcpy(words, x, sizeof(words));
    std::uint64_t sum = 0;
#pragma unroll
    for (const std::uint64_t word : words) {
        sum += word;
    }
    add_to_total(sum, roof.verifying, roof.total);
}

}  // namespace

cudaError_t launch_roof(const Roof& roof) {
    if (roof.element_bytes == 4) {
        compute_roof<4><<<roof.tiles, threads>>>(roof, static_cast<float>(roof.addend));
    } else {
        compute_roof<8><<<roof.tiles, threads>>>(roof, roof.addend);
    }
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
