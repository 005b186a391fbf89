#include "kernels/cache/hits.hpp"

#include "kernels/common/loads.cuh"
#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

template <ReadPath Path>
__device__ __forceinline__ std::uint32_t read_word([[maybe_unused]] const Hits& hits,
                                                   unsigned first, unsigned ahead) {
    if constexpr (Path == ReadPath::texture) {
        return fetch_word(hits.texture, first + ahead);
    } else {
        const std::uint32_t* const word = hits.words + first + ahead;
        return Path == ReadPath::plain ? *word : __ldg(word);
    }
}

template <ReadPath Path>
__global__ void __launch_bounds__(1024) cache_hits(Hits hits) {
    unsigned first = threadIdx.x;
    std::uint32_t sum = 0;
    time_loop(hits.loop, [&] {
#pragma unroll
        for (unsigned i = 0; i < hits_shape(Body::wide).chains; ++i) {
            sum += read_word<Path>(hits, first, 32 * i);
        }
        first += hits.zero;
    });
    store_result(hits.loop, sum);
}

}  // namespace

cudaError_t launch_hits(const Hits& hits) {
    void (*const kernels[])(Hits) = {cache_hits<ReadPath::texture>, cache_hits<ReadPath::plain>,
                                     cache_hits<ReadPath::read_only>};
    return launch_blocks(kernels[static_cast<int>(hits.path)], hits.loop.blocks, hits.loop.threads,
                         hits.loop.shared_bytes, hits);
}

}  // namespace gpuprobe::kernels
