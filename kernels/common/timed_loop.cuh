#pragma once

#include "kernels/common/placement.cuh"
#include "kernels/common/timed_loop.hpp"

namespace gpuprobe::kernels {

/// A kernel whose instruction an architecture lacks is a trap there, and is never launched.
#ifdef __CUDA_ARCH__
inline constexpr int architecture = __CUDA_ARCH__;
#else
inline constexpr int architecture = 0;
#endif

__device__ __forceinline__ Stamp read_stamp() {
    return {read_cycles(), read_nanoseconds()};
}

/// True in the first thread alone, once all have come. A reading of the clock runs on past a plain
/// barrier, but not past one whose result it needs.
__device__ __forceinline__ bool is_first_after_all() {
    return __syncthreads_or(1) > static_cast<int>(threadIdx.x);
}

template <class Iteration>
__device__ __forceinline__ void time_loop(const TimedLoop& loop, Iteration iteration) {
#pragma unroll 1
    for (int pass = 0; pass < 2; ++pass) {
        int left = pass == 0 ? 1 : loop.count;
        const Stamp start = read_stamp();
        // Arithmetic runs on past one barrier, and would begin before the first warp has read the
        // clock.
        __syncthreads();
        __syncthreads();
#pragma unroll 1
        do {
            iteration();
        } while (--left > 0);
        if (is_first_after_all()) {
            loop.spans[blockIdx.x] = {start, read_stamp(), read_smid()};
        }
    }
}

__device__ __forceinline__ void store_result(const TimedLoop& loop, std::uint64_t result) {
    loop.results[blockIdx.x * blockDim.x + threadIdx.x] = result;
}

/// With any amount of shared memory that the GPU allows.
template <class... Arguments>
cudaError_t launch_blocks(void (*kernel)(Arguments...), int blocks, int threads, int shared_bytes,
                          const Arguments&... arguments) {
    if (cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes) ==
        cudaSuccess) {
        kernel<<<blocks, threads, shared_bytes>>>(arguments...);
    }
    return cudaGetLastError();
}

inline cudaLaunchAttribute in_clusters_of(int blocks) {
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {static_cast<unsigned>(blocks), 1, 1};
    return cluster;
}

/// The blocks of `work.loop`, in clusters or as a cooperative grid.
template <class Work>
cudaError_t launch_with(cudaLaunchAttribute attribute, void (*kernel)(Work), const Work& work) {
    const TimedLoop& loop = work.loop;
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(loop.blocks);
    config.blockDim = dim3(loop.threads);
    config.dynamicSmemBytes = loop.shared_bytes;
    config.attrs = &attribute;
    config.numAttrs = 1;
    const cudaError_t status = cudaFuncSetAttribute(
        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, loop.shared_bytes);
    return status == cudaSuccess ? cudaLaunchKernelEx(&config, kernel, work) : status;
}

/// Of three kernels, the one for the body that `work.loop` names.
template <class Work>
cudaError_t launch_body(const Work& work, void (*shorter)(Work), void (*longer)(Work),
                        void (*wide)(Work)) {
    const TimedLoop& loop = work.loop;
    void (*const chain)(Work) = loop.body == Body::shorter ? shorter : longer;
    return launch_blocks(loop.body == Body::wide ? wide : chain, loop.blocks, loop.threads,
                         loop.shared_bytes, work);
}

}  // namespace gpuprobe::kernels
