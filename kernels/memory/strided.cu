#include "kernels/memory/strided.hpp"

#include "kernels/memory/checksum.cuh"

namespace gpuprobe::kernels {
namespace {

constexpr unsigned threads = 256;
/// Enough that even 4-byte loads keep DRAM busy.
template <int Words>
constexpr unsigned loads_in_flight = Words == 1 ? 16 : 8;

template <int Words>
struct alignas(4 * Words) Element {
    std::uint32_t words[Words];
};

template <int Words>
__global__ void __launch_bounds__(threads) memory_strided(Strided strided) {
    const auto* const from = static_cast<const Element<Words>*>(strided.from);
    const std::uint64_t first =
        std::uint64_t{blockIdx.x} * threads * loads_in_flight<Words> + threadIdx.x;
    const auto left = static_cast<int>(strided.accesses - first);
    std::uint64_t index = strided.offset + first * strided.stride;
    Element<Words> held[loads_in_flight<Words>] = {};
#pragma unroll
    for (unsigned i = 0; i < loads_in_flight<Words>; ++i, index += threads * strided.stride) {
        if (static_cast<int>(i * threads) < left) {
            held[i] = from[index & strided.mask];
        }
    }
    std::uint64_t sum = 0;
#pragma unroll
    for (const Element<Words>& element : held) {
#pragma unroll
        for (const std::uint32_t word : element.words) {
            sum += word;
        }
    }
    add_to_total(sum, strided.verifying, strided.total);
}

template <int Words>
void launch(const Strided& strided) {
    constexpr std::uint64_t per_block = std::uint64_t{threads} * loads_in_flight<Words>;
    const auto blocks = static_cast<unsigned>((strided.accesses + per_block - 1) / per_block);
    memory_strided<Words><<<blocks, threads>>>(strided);
}

}  // namespace

cudaError_t launch_strided(const Strided& strided) {
    void (*const launchers[])(const Strided&) = {launch<1>, launch<2>, launch<4>};
    launchers[strided.width_bytes / 8](strided);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
