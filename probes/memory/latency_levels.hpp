#pragma once

#include "probes/memory/memory_rows.hpp"

namespace gpuprobe {

/// The checks and findings of `global_latency`. It fills the column `level`.
void calibrate_latency(const Params& params, Table& table, Judge& judge);

}  // namespace gpuprobe
