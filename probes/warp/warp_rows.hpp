#pragma once

#include <optional>
#include <vector>

#include "probes/warp/races.hpp"
#include "probes/warp/rates.hpp"
#include "probes/warp/roles.hpp"

/// Tables with a row for each warp of each race. A race is the rows that agree in every axis but
/// `warp`.
namespace gpuprobe {

/// `axes`, then `warp`, `role` and the figures.
std::vector<Column> warp_columns(const std::vector<Column>& axes);

/// Fills `role` and `sharers` from the mix of the row's race. Throws `bad_input` if a stored row
/// names a warp that it lacks.
void predict_warp(Table& table, std::size_t row, const Mix& mix);

/// Races each mix, and each role alone. The rows are those of the mixes' warps, in order. Fills
/// `progress_curve` if the table has it.
void measure_warps(const std::vector<Mix>& mixes, const Params& params, Gpu& gpu, Table& table);

/// The measured rows of each race, idle warps left out.
std::vector<Rows> working_warps(const Table& table);

/// The warps of a race whose slots agree modulo the schedulers, scheduler by scheduler.
std::vector<Rows> by_scheduler(const Table& table, const Rows& race);

WarpRole role_at(const Table& table, std::size_t row);

/// Fills `slowdown` and `relative_progress`, and holds the rows to the laws of a race. Races that
/// agree in the axis `mix_axes` have the same roles, in any order.
void calibrate_warps(const Params& params, Table& table, const Words& mix_axes, Judge& judge);

/// What each role does alone, and how much each loses beside others on its scheduler.
std::vector<Finding> role_findings(const Table& table);

/// All that the model can say.
Finding sharing_prediction(const Table& table);

}  // namespace gpuprobe
