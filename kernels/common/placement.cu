#include "kernels/common/placement.hpp"

#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

__global__ void placement(std::uint32_t* smids) {
    const std::uint64_t start_ns = read_nanoseconds();
    const std::uint32_t smid = read_smid();
    linger();
    if (threadIdx.x == 0) {
        // After an interruption, the rest of its cluster may have begun somewhere else.
        smids[blockIdx.x] = read_nanoseconds() - start_ns < 3 * gap_ns ? smid : unknown_smid;
    }
}

__global__ void add_one(std::uint32_t* count) {
    atomicAdd(count, 1U);
}

}  // namespace

cudaError_t launch_count(std::uint32_t* count) {
    add_one<<<1, 1>>>(count);
    return cudaGetLastError();
}

cudaError_t launch_placement(int blocks, int cluster_blocks, std::uint32_t* smids) {
    cudaLaunchAttribute cluster = in_clusters_of(cluster_blocks);
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(blocks);
    config.blockDim = dim3(1024);
    config.attrs = &cluster;
    config.numAttrs = cluster_blocks > 1 ? 1 : 0;
    return cudaLaunchKernelEx(&config, placement, smids);
}

}  // namespace gpuprobe::kernels
