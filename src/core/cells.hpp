#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "gpuprobe/params.hpp"
#include "gpuprobe/result.hpp"
#include "gpuprobe/table.hpp"

namespace gpuprobe {

using RowIndices = std::vector<std::size_t>;

Strings axis_names(const Table& table);

/// A cell as people read it: "-" if it is missing.
std::string cell_text(const Table& table, const std::string& column, std::size_t row,
                      int decimals = 6);

/// Those columns of one row.
Record record_of(const Table& table, const Strings& columns, std::size_t row);

/// "op=load width=4 stride=3".
std::string row_text(const Table& table, const Strings& columns, std::size_t row);

/// The rows that agree in all of `columns`, group by group in the order of first appearance.
std::vector<RowIndices> group_rows(const Table& table, const Strings& columns);

/// The values of a column at some rows, rising, each once.
std::vector<double> distinct_values(std::span<const double> column, const RowIndices& rows);

RowIndices all_rows(const Table& table);

/// The columns that a probe's `measure` fills.
Strings measured_names(const Table& table);

}  // namespace gpuprobe
