#pragma once

#include "kernels/common/timed_loop.hpp"

/// Blocks of eight warps that all do the same rounds of work, of which the last four start late.
/// Warps that are four apart share a scheduler.
namespace gpuprobe::kernels {

enum class RoundWork : std::uint8_t { dependent_alu, independent_alu, barrier };

inline constexpr int round_warps = 8;
inline constexpr int most_rounds = 64;
/// An iteration adds 1 to a thread's sums so many times.
inline constexpr int round_fmas = 128;

struct Rounds {
    /// A round has `count` iterations. Each thread stores the total of its sums, which start at 0.
    TimedLoop loop;
    RoundWork work = RoundWork::dependent_alu;
    int rounds = 1;
    std::uint32_t offset_cycles = 0;
    /// For each warp of each block, the clock before each of `most_rounds` rounds.
    std::uint64_t* clocks = nullptr;
    float one = 1;
};

cudaError_t launch_rounds(const Rounds& rounds);

}  // namespace gpuprobe::kernels
