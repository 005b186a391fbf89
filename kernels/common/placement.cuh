#pragma once

#include "kernels/common/timers.cuh"

namespace gpuprobe::kernels {

__device__ __forceinline__ std::uint32_t read_smid() {
    std::uint32_t smid = 0;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(smid));
    return smid;
}

/// Holds a block's place for a moment, so that the blocks after it go to other SMs.
__device__ __forceinline__ void linger() {
    constexpr std::uint64_t cycles = 10'000;
    for (const std::uint64_t start = read_cycles(); read_cycles() - start < cycles;) {
    }
}

}  // namespace gpuprobe::kernels
