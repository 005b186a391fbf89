#pragma once

#include <vector>

#include "probes/warp/races.hpp"
#include "probes/warp/rates.hpp"
#include "probes/warp/roles.hpp"

/// Tables with a row for each warp of each race. A race is the rows that agree in every axis but
/// `warp`.
namespace gpuprobe {

/// `axes`, then `warp`, `role` and the figures.
std::vector<Column> warp_columns(const std::vector<Column>& axes);

/// Slots rotate from launch to launch, so two results' warps pair up by race and role.
Joining joining_by_role(Strings race_axes);

/// The roles in the race of a row.
using MixAt = Mix (*)(const Table& table, std::size_t row);

/// Fills `role` and `sharers`. Throws `bad_input` if a stored row names a warp that its race lacks.
void predict_warps(MixAt mix_at, Table& table);

/// Runs each race, and each role alone. Fills `progress_curve` if the table has it.
void measure_warps(MixAt mix_at, const Params& params, Gpu& gpu, Table& table);

/// The measured rows of each race, idle warps left out.
std::vector<RowIndices> working_warps(const Table& table);

/// The warps of a race whose slots agree modulo the schedulers, scheduler by scheduler.
std::vector<RowIndices> by_scheduler(const Table& table, const RowIndices& race);

WarpRole role_at(const Table& table, std::size_t row);

/// Fills `slowdown` and `relative_progress`, and holds the rows to the laws of a race. Races that
/// agree in the axis `mix_axes` have the same roles, in any order.
void calibrate_warps(const Params& params, Table& table, const Strings& mix_axes, Judge& judge);

/// What each role does alone, and how much each loses beside others on its scheduler.
std::vector<Finding> role_findings(const Table& table, const std::vector<RowIndices>& races);

/// All that the model can say.
Finding sharing_prediction(const Table& table);

}  // namespace gpuprobe
