#pragma once

#include <string>
#include <vector>

#include "checks/judge.hpp"
#include "core/rows.hpp"
#include "gpuprobe/probe.hpp"
#include "probes/warp/outcomes.hpp"

/// The columns and checks of every probe that is made of races.
namespace gpuprobe {

/// In every architecture that gpuprobe builds for. warp_scheduler_map does not assume it.
inline constexpr int schedulers_per_sm = 4;

/// Memory has a clock of its own, and which lines lie far from an SM differs from card to card.
inline constexpr double global_load_variation = 0.2;

/// `name`, and its spread as `name`_spread.
std::vector<Column> rate_columns(const std::string& name, const std::string& help,
                                 Better better = Better::neither);
/// `samples` and `interrupted`.
std::vector<Column> sample_columns();
std::vector<Column> joined(const std::vector<std::vector<Column>>& lists);

/// A row rests on its own race and on its references.
void store_samples(Table& table, std::size_t row, const std::vector<const RaceOutcome*>& races);

/// Any row that is not in `measured` makes the result inconclusive. This says whether another
/// process is why.
void name_gaps(const Table& table, const RowIndices& measured, Judge& judge);

/// Shares may really differ from launch to launch. That fails no law, but the reader is told.
void add_varying_rows(const Table& table, std::vector<Finding>& findings);

/// For points that a baseline says are all one figure.
Curve constant_curve(const std::string& id);

/// Holds the cycles that an operation takes in a lone warp to the baseline's figure of that `id`.
/// Each entry is a row and the column of its rate.
void hold_cycles_per_op(const Table& table, const std::string& id,
                        const std::vector<std::pair<std::size_t, std::string>>& rates,
                        Judge& judge);

/// To three significant digits.
std::string rate_text(double value);

}  // namespace gpuprobe
