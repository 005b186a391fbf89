#include "kernels/sync/cluster.hpp"

#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

constexpr unsigned pitch_bytes = 16 * 1024;

[[maybe_unused]] __device__ __forceinline__ void meet_cluster() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

template <Body Of>
__device__ __forceinline__ std::uint32_t follow_ring(const TimedLoop& loop, unsigned ring) {
    // The reader writes the links, so they are addresses as it sees them.
    for (unsigned word = 0; word < cluster_ring_words; ++word) {
        asm volatile("st.volatile.shared::cluster.u32 [%0], %1;" ::"r"(ring + 4 * word),
                     "r"(ring + 4 * ((word + 1) % cluster_ring_words))
                     : "memory");
    }
    meet_cluster();
    unsigned at = ring;
    time_loop(loop, [&] {
#pragma unroll
        for (int i = 0; i < cluster_shape(Of).length; ++i) {
            asm volatile("ld.volatile.shared::cluster.u32 %0, [%0];" : "+r"(at)::"memory");
        }
    });
    return (at - ring) / 4;
}

template <Body Of>
__device__ __forceinline__ std::uint32_t sum_tile(const TimedLoop& loop, unsigned tile) {
    std::uint32_t sum = 0;
    time_loop(loop, [&] {
#pragma unroll
        for (unsigned i = 0; i < cluster_vectors * cluster_shape(Of).length; ++i) {
            uint4 words;
            asm volatile("ld.volatile.shared::cluster.v4.u32 {%0, %1, %2, %3}, [%4];"
                         : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                         : "r"(tile + 16 * threadIdx.x + i % cluster_vectors * pitch_bytes)
                         : "memory");
            sum += words.x + words.y + words.z + words.w;
        }
    });
    return sum;
}

template <Body Of>
__global__ void __launch_bounds__(1024) sync_cluster([[maybe_unused]] ClusterReads reads) {
    if constexpr (architecture < 900) {
        __trap();
    } else {
        extern __shared__ uint4 vectors[];
        const unsigned rank = blockIdx.x % reads.cluster_blocks;
        const unsigned other = (rank + reads.distance) % reads.cluster_blocks;
        auto theirs = static_cast<unsigned>(__cvta_generic_to_shared(vectors));
        asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(theirs) : "r"(other));
        for (unsigned i = 0; i < cluster_vectors; ++i) {
            vectors[i * pitch_bytes / 16 + threadIdx.x] = {rank + 1, rank + 1, rank + 1, rank + 1};
        }
        meet_cluster();
        if constexpr (Of == Body::wide) {
            TimedLoop loop = reads.loop;
            loop.count = reads.is_one_way && rank % 2 == 1 ? 1 : loop.count;
            store_result(loop, sum_tile<Of>(loop, theirs) / (other + 1) / (loop.count + 1) *
                                   (reads.loop.count + 1));
        } else {
            store_result(reads.loop, follow_ring<Of>(reads.loop, theirs));
        }
        meet_cluster();  // no block may end while it is being read
    }
}

using Kernel = void (*)(ClusterReads);

Kernel kernel_of(Body body) {
    const Kernel kernels[] = {sync_cluster<Body::shorter>, sync_cluster<Body::longer>,
                              sync_cluster<Body::wide>};
    const Kernel kernel = kernels[static_cast<int>(body)];
    cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    return kernel;
}

}  // namespace

cudaError_t largest_cluster(int shared_bytes, int& blocks) {
    const Kernel kernel = kernel_of(Body::wide);
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(16);
    config.blockDim = dim3(1024);
    config.dynamicSmemBytes = shared_bytes;
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    return cudaOccupancyMaxPotentialClusterSize(&blocks, kernel, &config);
}

cudaError_t launch_cluster_reads(const ClusterReads& reads) {
    return launch_with(in_clusters_of(reads.cluster_blocks), kernel_of(reads.loop.body), reads);
}

}  // namespace gpuprobe::kernels
