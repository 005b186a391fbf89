#pragma once

#include "probes/memory/memory_rows.hpp"

namespace gpuprobe {

/// The checks and findings of `global_latency`. It fills the column `level`.
void calibrate_latency(const Params& params, Table& table, Judge& judge);

/// A step moves a little with where the pages lie, and a row on it or beside it then moves a lot.
bool is_near_step(const Table& table, std::size_t row);

}  // namespace gpuprobe
