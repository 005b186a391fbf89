#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/common/slope.hpp"

/// One warp, whose lane l takes path l % paths of a switch. Each path is a loop of dependent FMAs
/// with code of its own, and path p adds p + 1 with each.
namespace gpuprobe::kernels {

inline constexpr int operations_per_round = 64;
inline constexpr int short_branch_rounds = 1;
inline constexpr int long_branch_rounds = 5;

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not device functions
struct BranchReport {
    float cycles_per_op;
    float spread_cycles;
    Ticks shorter_cycles;
    std::int32_t samples;
    float values[32];
    std::uint32_t companions[32];  ///< the lanes that were active together at the end of the path
};
// NOLINTEND(*-avoid-c-arrays)

/// `shared_bytes` is the most that a block can have, which leaves it alone on its SM.
cudaError_t launch_branch(int paths, Sampling sampling, int shared_bytes, BranchReport* report);

}  // namespace gpuprobe::kernels
