#pragma once

#include <cstdint>

#include "kernels/common/slope.hpp"

namespace gpuprobe::kernels {

/// A spinning thread that sees time jump by this much was interrupted. Far above the coarsest tick
/// of %globaltimer (about 1 us), far below a time slice.
inline constexpr std::uint64_t gap_ns = 20'000;

// Both are volatile with a memory clobber, so that no access is moved across a reading.

__device__ __forceinline__ std::uint64_t read_cycles() {
    std::uint64_t cycles;
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(cycles)::"memory");
    return cycles;
}

__device__ __forceinline__ std::uint64_t read_nanoseconds() {
    std::uint64_t nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds)::"memory");
    return nanoseconds;
}

/// Saturates. Were the high half unused, ptxas would read the clock with S2UR, which waits an
/// uneven time for its answer, in place of CS2R.
__device__ __forceinline__ Ticks cycles_since(std::uint64_t start) {
    const std::uint64_t cycles = read_cycles() - start;
    return cycles > UINT32_MAX ? UINT32_MAX : static_cast<Ticks>(cycles);
}

}  // namespace gpuprobe::kernels
