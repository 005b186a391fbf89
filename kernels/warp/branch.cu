#include "kernels/warp/branch.hpp"

#include "kernels/common/timers.cuh"

namespace gpuprobe::kernels {
namespace {

struct Walker {
    float value;
    float one;  ///< a kernel argument, or the FMA would be an addition
    std::uint32_t companions;
};

/// The addend is part of each instruction, so no two paths can be merged.
template <int Path>
__device__ __forceinline__ void walk(Walker& walker, int rounds) {
#pragma unroll 1
    do {
#pragma unroll
        for (int i = 0; i < operations_per_round; ++i) {
            asm volatile("fma.rn.f32 %0, %0, %1, %2;"
                         : "+f"(walker.value)
                         : "f"(walker.one), "f"(Path + 1.0F));
        }
    } while (--rounds > 0);
    walker.companions = __activemask();
}

/// Halves the `Count` paths from `First` until one is left.
template <int First, int Count>
__device__ __forceinline__ void branch(int path, Walker& walker, int rounds) {
    if constexpr (Count == 1) {
        walk<First>(walker, rounds);
    } else if (path < First + Count / 2) {
        branch<First, Count / 2>(path, walker, rounds);
    } else {
        branch<First + Count / 2, Count / 2>(path, walker, rounds);
    }
}

__global__ void __launch_bounds__(32, 1)
    warp_branch(int paths, Sampling sampling, BranchReport* report, float one) {
    const int path = static_cast<int>(threadIdx.x) % paths;
    Walker walker{0, one, 0};
    Slope slope{(long_branch_rounds - short_branch_rounds) * operations_per_round};
    Ticks shorter = 0;
    // Both lengths run the same copy of the code, so fetching it costs them the same.
#pragma unroll 1
    for (bool longer = false; slope.wants_more(sampling); longer = !longer) {
        __syncwarp();
        const std::uint64_t start = read_cycles();
        branch<0, 32>(path, walker, longer ? long_branch_rounds : short_branch_rounds);
        __syncwarp();
        const Ticks cycles = __shfl_sync(~0U, cycles_since(start), 0);
        if (longer) {
            slope.add(shorter, cycles);
        }
        shorter = cycles;
    }
    report->values[threadIdx.x] = walker.value;
    report->companions[threadIdx.x] = walker.companions;
    if (threadIdx.x == 0) {
        report->cycles_per_op = slope.cost();
        report->spread_cycles = slope.spread();
        report->shorter_cycles = slope.shorter.least;
        report->samples = slope.samples;
    }
}

}  // namespace

cudaError_t launch_branch(int paths, Sampling sampling, int shared_bytes, BranchReport* report) {
    const cudaError_t status = cudaFuncSetAttribute(
        warp_branch, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    if (status != cudaSuccess) {
        return status;
    }
    warp_branch<<<1, 32, shared_bytes>>>(paths, sampling, report, 1.0F);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
