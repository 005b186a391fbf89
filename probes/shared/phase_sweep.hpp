#pragma once

#include "probes/shared/patterns.hpp"

/// The parts of shared_padding_phase_sweep.
namespace gpuprobe::shared::phase_sweep {

inline constexpr Access word_load{Op::load, 4};
/// A cell must fit one batch, and a batch is 16 MiB of offsets.
inline constexpr std::int64_t most_cell_patterns = 1 << 17;

inline Metric cell_latency(const std::string& suffix, const char* help) {
    return {"latency_cycles" + suffix, "cycles",      help,
            "latency_spread_cycles",   Better::lower, chain_tolerance};
}

inline const Axis<int> period("period", "words", "between two paddings", between(1, 65536),
                              "1..128");
inline const Param<int> pad("pad", "words of each padding", between(0, 1024), "1");
inline const Param<int> warps("warps", "warps whose patterns are timed", between(1, 32), "1");
inline const Param<int> span("span", "words at which the logical index wraps; 0 for never",
                             between(0, 1 << 28), "0");
inline const Param<int> phases("phases", "how many phases, from 0; 0 for as many as the period",
                               between(0, most_cell_patterns), "0");
inline const Param<std::string> timer(
    "timer", "clock64 around each pattern, or CUDA events around each cell",
    one_of({"clock", "event"}), "clock");
inline const Predicted model_mean("wavefronts_mean", "wavefronts", "of the cell's patterns");
inline const Metric mean = cell_latency("", "of a dependent load, mean of the cell's patterns");
inline const Metric least = cell_latency("_min", "the least");
inline const Metric most = cell_latency("_max", "the most");
inline const Measured worst_warp("worst_warp", "index",
                                 "of the pattern furthest from the fitted law");
inline const Measured worst_phase("worst_phase", "words", "of that pattern");
inline const Measured worst_cycles("worst_latency_cycles", "cycles", "of that pattern");
inline const Metric event_ms("event_ms", "ms", "for 65,536 warp loads on every SM; timer=event", "",
                             Better::lower, {missing, event.tolerance.relative}, TimedBy::events);
inline const Derived residual("residual_cycles", "cycles", "the worst pattern less the fitted law");
inline const Derived read_back("measured_wavefronts", "wavefronts",
                               "the mean, read through that law");
inline const Label ridge("ridge", "", "the family of a cell with 8 wavefronts or more");

inline const Metric& timing_of(const Params& params) {
    return params[timer] == "event" ? event : mean;
}

inline PhaseCell cell_at(const Params& params, Row row) {
    const int count = params[phases] == 0 ? row[period] : params[phases];
    return {{row[period], params[pad]}, row[stride], params[warps], params[span], count};
}

void measure(Bench& bench);
void note_ridges(Analysis& analysis);

}  // namespace gpuprobe::shared::phase_sweep
