#include "kernels/sync/primitives.hpp"

#include <cooperative_groups.h>

#include <array>
#include <bit>

#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

/// A phase that never ends is a fault, and not a hang.
[[maybe_unused]] __device__ __forceinline__ void arrive_and_wait(unsigned barrier) {
    std::uint64_t phase = 0;
    asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(phase) : "r"(barrier) : "memory");
    unsigned done = 0;
#pragma unroll 1
    for (int tries = 0; done == 0; ++tries) {
        asm volatile(
            "{ .reg .pred over; mbarrier.test_wait.shared.b64 over, [%1], %2;"
            "selp.u32 %0, 1, 0, over; }"
            : "=r"(done)
            : "r"(barrier), "l"(phase)
            : "memory");
        if (tries == 1 << 24) {
            __trap();
        }
    }
}

template <Primitive What>
__device__ __forceinline__ void pass([[maybe_unused]] unsigned lanes,
                                     [[maybe_unused]] unsigned barrier) {
    // NOLINTBEGIN(bugprone-branch-clone): it does not read the text of an asm
    if constexpr (What == Primitive::warp_sync) {
        __syncwarp(lanes);
    } else if constexpr (What == Primitive::block_sync) {
        __syncthreads();
    } else if constexpr (What == Primitive::mbarrier) {
        arrive_and_wait(barrier);
    } else if constexpr (What == Primitive::cluster_barrier_relaxed) {
        asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::
                         : "memory");
    } else if constexpr (What == Primitive::cluster_sync) {
        asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" ::: "memory");
    } else if constexpr (What == Primitive::grid_sync) {
        cooperative_groups::this_grid().sync();
    } else if constexpr (What == Primitive::fence_block) {
        __threadfence_block();
    } else if constexpr (What == Primitive::fence_gpu) {
        __threadfence();
    } else {
        __threadfence_system();
    }
    // NOLINTEND(bugprone-branch-clone)
}

template <Primitive What, bool Stores, Body Of>
__device__ __forceinline__ void pass_all([[maybe_unused]] const Synchronising& work) {
    if constexpr (architecture < 10 * least_sm_of(What)) {
        __trap();
    } else {
        extern __shared__ std::uint64_t barriers[];
        const auto barrier = static_cast<unsigned>(__cvta_generic_to_shared(barriers));
        if constexpr (What == Primitive::mbarrier) {
            if (threadIdx.x == 0) {
                asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(blockDim.x)
                             : "memory");
            }
        }
        [[maybe_unused]] const std::uint64_t own =
            __cvta_generic_to_global(work.loop.results + (blockIdx.x * blockDim.x + threadIdx.x));
        std::uint32_t passed = 0;
        time_loop(work.loop, [&] {
#pragma unroll
            for (int i = 0; i < primitive_shape(Of).length; ++i) {
                if constexpr (Stores) {
                    asm volatile("st.volatile.global.u32 [%0], %1;" ::"l"(own), "r"(passed)
                                 : "memory");
                }
                pass<What>(work.all_lanes, barrier);
                ++passed;
            }
        });
        store_result(work.loop, passed);
    }
}

template <Primitive What, bool Stores, Body Of>
__global__ void __launch_bounds__(1024) sync_primitive(Synchronising work) {
    pass_all<What, Stores, Of>(work);
}

// Where the cluster's size is left to the launch, every barrier first asks whether there is one.
#if __CUDA_ARCH__ >= 900
#define IN_CLUSTERS(blocks) __cluster_dims__(blocks)
#else
#define IN_CLUSTERS(blocks)
#endif

template <Primitive What, bool Stores, Body Of, int Blocks>
__global__ void IN_CLUSTERS(Blocks) __launch_bounds__(1024) sync_clustered(Synchronising work) {
    pass_all<What, Stores, Of>(work);
}

using Kernel = void (*)(Synchronising);

template <Primitive What, bool Stores, Body Of>
Kernel kernel_for([[maybe_unused]] unsigned cluster_blocks) {
    if constexpr (needs_cluster(What)) {
        return std::array{sync_clustered<What, Stores, Of, 2>, sync_clustered<What, Stores, Of, 4>,
                          sync_clustered<What, Stores, Of, 8>}
            .at(std::countr_zero(cluster_blocks) - 1);
    } else {
        return sync_primitive<What, Stores, Of>;
    }
}

template <Primitive What>
cudaError_t launch_of(const Synchronising& work) {
    constexpr std::array choosers{
        kernel_for<What, false, Body::shorter>, kernel_for<What, false, Body::longer>,
        kernel_for<What, true, Body::shorter>, kernel_for<What, true, Body::longer>};
    const Kernel kernel = choosers.at(
        (work.stores ? 2 : 0) + (work.loop.body == Body::shorter ? 0 : 1))(work.cluster_blocks);
    cudaLaunchAttribute cooperative{};
    cooperative.id = cudaLaunchAttributeCooperative;
    cooperative.val.cooperative = What == Primitive::grid_sync ? 1 : 0;
    return launch_with(needs_cluster(What) ? in_clusters_of(work.cluster_blocks) : cooperative,
                       kernel, work);
}

}  // namespace

cudaError_t launch_primitive(const Synchronising& work) {
    using enum Primitive;
    constexpr std::array launchers{launch_of<warp_sync>,    launch_of<block_sync>,
                                   launch_of<mbarrier>,     launch_of<cluster_barrier_relaxed>,
                                   launch_of<cluster_sync>, launch_of<grid_sync>,
                                   launch_of<fence_block>,  launch_of<fence_gpu>,
                                   launch_of<fence_system>};
    return launchers.at(static_cast<std::size_t>(work.primitive))(work);
}

}  // namespace gpuprobe::kernels
