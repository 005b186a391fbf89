#pragma once

#include "kernels/compute/laps.hpp"
#include "kernels/memory/placement.cuh"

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

template <class Lap>
__device__ __forceinline__ void time_laps(const Laps& laps, Lap lap) {
#pragma unroll 1
    for (int heat = 0; heat < 2; ++heat) {
        int left = heat == 0 ? 1 : laps.count;
        const Stamp start = read_stamp();
        __syncthreads();
#pragma unroll 1
        do {
            lap();
        } while (--left > 0);
        if (is_first_after_all()) {
            laps.spans[blockIdx.x] = {start, read_stamp(), read_smid()};
        }
    }
}

__device__ __forceinline__ void hand_in_result(const Laps& laps, std::uint64_t result) {
    laps.results[blockIdx.x * blockDim.x + threadIdx.x] = result;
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

/// Of three kernels, the one for the body that `work.laps` names.
template <class Work>
cudaError_t launch_laps(const Work& work, void (*shorter)(Work), void (*longer)(Work),
                        void (*wide)(Work)) {
    const Laps& laps = work.laps;
    void (*const chain)(Work) = laps.body == Body::shorter ? shorter : longer;
    return launch_blocks(laps.body == Body::wide ? wide : chain, laps.blocks, laps.threads,
                         laps.shared_bytes, work);
}

}  // namespace gpuprobe::kernels
