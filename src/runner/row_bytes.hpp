#pragma once

#include <string>
#include <string_view>

#include "gpuprobe/rows.hpp"

/// How measured cells travel from the worker to the runner, which are the same binary.
namespace gpuprobe {

/// The rows are the table's.
std::string row_bytes(Table& table, const Rows& rows);

/// Gives the rows that it filled. Throws `std::out_of_range` for bytes of another table.
Rows store_rows(Table& table, std::string_view bytes);

}  // namespace gpuprobe
