#pragma once

#include <cstdint>
#include <vector>

#include "gpuprobe/probe.hpp"
#include "probes/warp/outcomes.hpp"

/// Runs races, checks them, and repeats them until enough were left alone by other processes.
namespace gpuprobe {

/// A task for each warp.
using Lineup = std::vector<kernels::Task>;

struct RaceRules {
    std::int64_t budget_cycles = 0;
    std::int64_t repeats = 0;
    bool dram = false;  ///< global loads miss L2
    std::int64_t seed = 0;
    bool curves = false;  ///< progress is kept over time, not only at the end
};

/// For DRAM, so large that no chain reaches the lines which the one ahead has brought into L2.
std::size_t ring_bytes_for(const RaceRules& rules, std::size_t l2_bytes);

Parameter repeats_parameter();
/// `own`, then `memory`, `budget` and `repeats`; and the rules that they give.
std::vector<Parameter> race_parameters(std::vector<Parameter> own, const std::string& budget);
RaceRules rules_of(const Params& params);

std::vector<RaceOutcome> run_races(const std::vector<Lineup>& lineups, const RaceRules& rules,
                                   Gpu& gpu);

}  // namespace gpuprobe
