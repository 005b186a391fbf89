#pragma once

#include <vector>

#include "gpuprobe/model/banks.hpp"
#include "gpuprobe/model/padding.hpp"
#include "gpuprobe/probe.hpp"
#include "probes/shared/laws.hpp"

/// The parts of shared_padding_phase_sweep.
namespace gpuprobe::phase_sweep {

inline constexpr Access word_load{Op::load, 4};

/// A cell must fit one batch, and a batch is 16 MiB of offsets.
inline constexpr std::int64_t most_cell_patterns = 1 << 17;

/// `event_ms` is the time of this many warp loads on every SM.
inline constexpr double loads_per_event_ms = 65536;

/// The cell of each row. Throws `bad_input` for a sweep past the limits.
std::vector<PhaseCell> cells_of(const Params& params, const Table& table);

inline Quantity quantity_of(const Params& params) {
    return params.word("timer") == "event" ? Quantity::event : Quantity::latency;
}

void measure(const Params& params, Gpu& gpu, Table& table);

std::vector<Finding> explain(const Params& params, Table& table, Source source);

}  // namespace gpuprobe::phase_sweep
