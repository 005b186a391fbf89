#pragma once

#include "kernels/common/timed_loop.hpp"

/// Barriers and fences, one after another.
namespace gpuprobe::kernels {

enum class Primitive : std::uint8_t {
    warp_sync,
    block_sync,
    mbarrier,
    cluster_barrier_relaxed,
    cluster_sync,
    grid_sync,
    fence_block,
    fence_gpu,
    fence_system
};

__host__ __device__ constexpr bool needs_cluster(Primitive primitive) {
    return primitive == Primitive::cluster_barrier_relaxed || primitive == Primitive::cluster_sync;
}

__host__ __device__ constexpr int least_sm_of(Primitive primitive) {
    if (needs_cluster(primitive)) {
        return 90;
    }
    return primitive == Primitive::mbarrier ? 80 : 75;
}

__host__ __device__ constexpr BodyShape primitive_shape(Body body) {
    return {1, body == Body::shorter ? 4 : 12};
}

/// Each thread stores how many it passed.
struct Synchronising {
    TimedLoop loop;
    Primitive primitive = Primitive::block_sync;
    int cluster_blocks = 2;  ///< 2, 4 or 8
    /// Before each one, every thread stores a word to global memory.
    bool stores = false;
    /// Given here, since the compiler drops a barrier of lanes that it knows to be together.
    std::uint32_t all_lanes = ~0U;
};

cudaError_t launch_primitive(const Synchronising& work);

}  // namespace gpuprobe::kernels
