#pragma once

#include <cstdint>
#include <vector>

#include "gpuprobe/table.hpp"
#include "kernels/warp/race.hpp"

/// From a race's reports to its figures.
namespace gpuprobe {

/// Fewer undisturbed repeats than this give no figure.
inline constexpr int least_repeats = 3;

struct WarpOutcome {
    double slot = missing;
    double ops_per_cycle = missing;
    double spread = missing;
    Series progress{};  ///< operations finished within 1/32, 2/32 ... of the budget
};

/// All figures but the spreads are of one repeat, the most typical: shares from different repeats
/// need not add up.
struct RaceOutcome {
    std::vector<WarpOutcome> warps;
    double ops_per_cycle = missing;  ///< of all warps
    double spread = missing;
    int samples = 0;
    int interrupted = 0;
};

/// What one warp's report says of one repeat.
WarpOutcome outcome_of(const kernels::WarpReport& report, std::int64_t budget_cycles);
/// Of undisturbed repeats, each with that many warps.
RaceOutcome typical_outcome(const std::vector<std::vector<WarpOutcome>>& repeats,
                            std::size_t warps);

/// What a warp must report after that many steps in all, worked out on the host.
std::uint32_t expected_checksum(kernels::Task task, std::uint32_t warp, std::uint32_t steps,
                                std::uint32_t ring_lines);

}  // namespace gpuprobe
