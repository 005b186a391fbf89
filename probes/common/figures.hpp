#pragma once

#include "checks/judge.hpp"
#include "core/rows.hpp"
#include "gpuprobe/probe.hpp"

/// Parameters, columns and checks for any probe whose rows each hold a few measured figures.
namespace gpuprobe {

inline constexpr Tolerance latency_tolerance{0.5, 0.05};

/// A list of whole numbers that is absent unless it is given, since the GPU decides its default.
Parameter sized_parameter(std::string name, IntegerDomain domain, std::string default_text,
                          std::string help);
Parameter repeats_parameter(int repeats);

/// With `values` for that setting, if it is absent.
Params or_else(Params params, const std::string& name, Integers values);

/// Appends a measured column that comparisons judge, and the column of its spread.
void add_measured(std::vector<Column>& columns, Column column, Better better, Tolerance tolerance);
/// That for STEM_cycles and STEM_spread_cycles.
void add_latency(std::vector<Column>& columns, const std::string& stem, std::string help);
/// That for a rate timed by events: PREFIXgb_per_s and PREFIXspread_gb_per_s.
void add_rate(std::vector<Column>& columns, const std::string& prefix, std::string help,
              double relative_tolerance);

std::int64_t integer_at(const Table& table, const std::string& column, std::size_t row);

/// The rows in the order in which to measure them.
RowIndices measuring_order(const Table& table, const Params& params);

/// Those of `rows` that have a figure above 0 in `column`, by rising `axis`.
RowIndices along(const Table& table, RowIndices rows, const std::string& axis,
                 const std::string& column);
/// Of the figures that those rows have.
double median_at(const Table& table, const std::string& column, const RowIndices& rows);

/// A row's figure, to be held against `expected` by a law. Whether it is steady goes by its
/// column's tolerance, since a law's bound may lie far from the figure.
Comparison observed_at(const Table& table, const std::string& column, std::size_t row,
                       double expected);

/// Holds those rows of a column to the baseline's constant.
void hold_rows(Judge& judge, const Standard& standard, const Table& table,
               const std::string& column, const RowIndices& rows, bool required = true);
/// Likewise a figure that was inferred around `row`; if it is missing, the check is skipped.
void hold_inferred(Judge& judge, const Standard& standard, std::size_t row, double figure,
                   bool required = true);

/// Makes the result inconclusive if one of `rows` has no reason, and lacks a figure above 0 in one
/// of those columns.
void require_figures(Judge& judge, const std::string& family, const Table& table,
                     const Strings& columns, const RowIndices& rows);
/// The same where a row is left null if it never ran without an interruption.
void require_uninterrupted(Judge& judge, const std::string& family, const Table& table,
                           const Strings& columns, RowIndices rows);

/// What `explain` gives for a probe whose findings come from `calibrate`, which knows the GPU.
std::vector<Finding> no_model(const Params& params, Table& table, Source source);

}  // namespace gpuprobe
