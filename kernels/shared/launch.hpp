#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/common/slope.hpp"

/// Kernels that time shared-memory access patterns. A pattern is 32 byte offsets, one a lane,
/// negative for an idle lane or one whose address a matrix instruction does not read. The host
/// makes every pattern, so the kernels hold no index arithmetic and the model is asked about the
/// very addresses that were measured.
namespace gpuprobe::kernels {

enum class Instruction : std::uint8_t {
    load,
    store,
    ldmatrix,
    /// A load followed by the ALU link that a chain of ldmatrix needs: it prices that link.
    linked_load,
    /// From compute capability 9.0.
    stmatrix,
    ldmatrix_trans,
    stmatrix_trans,
    /// An exchange, whose last value can be checked.
    atomic,
    /// cp.async.ca from contiguous bytes in L1, from compute capability 8.0.
    copy,
};

/// Of global memory that each block copies from.
inline constexpr int source_bytes = 32 * 16;

struct PatternLaunch {
    Instruction instruction;
    int width_bytes;              ///< of a lane's registers: 4 for each matrix
    const std::int32_t* offsets;  ///< on the device, 32 a pattern
    int patterns;
    int used_bytes;    ///< every pattern stays below this, a multiple of 4
    int shared_bytes;  ///< the most that a block can have, which leaves it alone on its SM
    int blocks;
    char* sources;  ///< on the device, for `copy`
};

struct PatternTiming {
    float cycles;
    float spread_cycles;
    std::int32_t samples;
    std::uint32_t checksum;
};

struct GridReport {
    std::uint32_t checksum;  ///< added to, over every visit of every block
    std::uint32_t cycles;    ///< of the first block
    std::uint32_t ns;        ///< of the first block
};

/// A lane's share of a checksum. The kernels take `offset` from what they read in shared memory.
__host__ __device__ inline std::uint32_t lane_checksum(int lane, std::int32_t offset) {
    return offset < 0 ? 0U
                      : (static_cast<std::uint32_t>(offset) + 1U) *
                            (2U * static_cast<std::uint32_t>(lane) + 1U);
}

inline constexpr int saturating_warps = 32;
inline constexpr int accesses_per_round = 16;

/// Cycles per access of one warp's dependent chain, for each pattern. Not for stores.
cudaError_t launch_latency(const PatternLaunch& launch, Sampling sampling, PatternTiming* timings);

/// Cycles per warp instruction on an SM that `saturating_warps` keep busy, for each pattern.
cudaError_t launch_issue(const PatternLaunch& launch, Sampling sampling, PatternTiming* timings);

/// Work for CUDA events to time: the warps of each block share `visits` visits, which go round the
/// patterns, and a visit is `rounds` x `accesses_per_round` instructions. Only for loads, stores
/// and ldmatrix of 4 bytes or more.
cudaError_t launch_grid(const PatternLaunch& launch, int visits, int rounds, GridReport* report);

}  // namespace gpuprobe::kernels
