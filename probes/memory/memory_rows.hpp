#pragma once

#include "gpuprobe/model/levels.hpp"
#include "probes/common/figures.hpp"

/// Parameters, columns and checks that the memory probes share.
namespace gpuprobe {

Parameter baseline_parameter();
bool baseline_is_required(const Params& params);

/// Whole lines, `per_octave` to each doubling, with both ends.
Integers sizes_between(std::int64_t least_bytes, std::int64_t most_bytes, std::int64_t per_octave);

Levels levels_of(const Table& table, const RowIndices& rows, double least_step);

/// Of a level such as "l2", which several probes measure. L1's is the architecture's.
Standard latency_standard(const std::string& level);

/// `require_uninterrupted`, by default of every row.
void require_chased(Judge& judge, const Table& table, const Strings& columns,
                    const std::optional<RowIndices>& rows = std::nullopt);

/// Latencies beyond L1 differ with the SM and with which parts of the chip are enabled.
double latency_between_cards(const Table& table, std::size_t row);

}  // namespace gpuprobe
