#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/rows.hpp"
#include "gpuprobe/model/banks.hpp"
#include "gpuprobe/probe.hpp"

/// The steps of a probe that has the axes `op` and `width`, and a fixed few patterns to a row.
namespace gpuprobe {

/// One of the patterns that each row has. `suffix` ends the names of its columns.
struct RowPattern {
    std::string suffix;
    std::function<Lanes(std::size_t row, Access)> lanes;
};

Parameter op_parameter(const Strings& choices, const std::string& default_text);
Parameter width_parameter(const std::string& default_text);
Parameter stride_parameter(const std::string& default_text);

Column stride_column();

/// `op` and `width`, then `own`, then the predictions, timings and residuals of each suffix.
std::vector<Column> pattern_columns(const std::vector<Column>& own, const Strings& suffixes);

/// Throws `bad_input` for an instruction that does not exist.
Access access_at(const Table& table, std::size_t row);

void predict_patterns(Table& table, const std::vector<RowPattern>& patterns);

/// Times by CUDA events too if the table has `event_cycles`.
void measure_patterns(Table& table, const std::vector<RowPattern>& patterns, Gpu& gpu,
                      std::int64_t seed);

void calibrate_patterns(Table& table, const Strings& suffixes, Judge& judge);

/// What a row costs for a finding: the measured issue cycles, or else the model's wavefronts.
std::string cost_column(Source source, const std::string& suffix = "");
/// That column, with its unsteady rows missing.
std::vector<double> costs_of(const Table& table, Source source, const std::string& suffix = "");
std::string cost_unit(Source source);

}  // namespace gpuprobe
