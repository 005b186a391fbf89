#include "kernels/cache/hits.hpp"

#include "kernels/common/loads.cuh"
#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

template <ReadPath Path>
__device__ __forceinline__ std::uint32_t read_word(const Hits& hits, std::uint32_t index) {
    if constexpr (Path == ReadPath::texture) {
        index = fetch_word(hits.texture, index);
        // NOLINTNEXTLINE(bugprone-branch-clone): it does not read the text of an asm
    } else if constexpr (Path == ReadPath::plain) {
        asm volatile("ld.global.u32 %0, [%1];"
                     : "=r"(index)
                     : "l"(__cvta_generic_to_global(hits.words + index)));
    } else {
        asm volatile("ld.global.nc.u32 %0, [%1];"
                     : "=r"(index)
                     : "l"(__cvta_generic_to_global(hits.words + index)));
    }
    return index;
}

template <ReadPath Path>
__global__ void __launch_bounds__(1024) cache_hits(Hits hits) {
    std::uint32_t indices[hit_chains];
#pragma unroll
    for (int chain = 0; chain < hit_chains; ++chain) {
        indices[chain] = 1024 * chain + threadIdx.x;
    }
    time_loop(hits.loop, [&] {
#pragma unroll
        for (int i = 0; i < hit_chains * hits_shape(Body::wide).length; ++i) {
            indices[i % hit_chains] = read_word<Path>(hits, indices[i % hit_chains]);
        }
    });
    std::uint64_t result = 0;
#pragma unroll
    for (const std::uint32_t index : indices) {
        result = folded(result, index);
    }
    store_result(hits.loop, result);
}

}  // namespace

cudaError_t launch_hits(const Hits& hits) {
    void (*const kernels[])(Hits) = {cache_hits<ReadPath::texture>, cache_hits<ReadPath::plain>,
                                     cache_hits<ReadPath::read_only>};
    return launch_blocks(kernels[static_cast<int>(hits.path)], hits.loop.blocks, hits.loop.threads,
                         hits.loop.shared_bytes, hits);
}

}  // namespace gpuprobe::kernels
