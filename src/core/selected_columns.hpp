#pragma once

#include "gpuprobe/params.hpp"
#include "gpuprobe/table.hpp"

/// Some columns of a table, and several tables as one.
namespace gpuprobe {

/// Whether each of the globs matches a column.
bool has_columns(const Table& table, const Strings& globs);

/// In the order of the globs, or all if there are none. Throws `bad_input` for one that matches
/// none.
Table with_columns(const Table& table, const Strings& globs);

struct NamedTable {
    std::string name;
    Table table;
};

/// All their rows, after a column `result` with each table's name. A column that holds numbers in
/// one table and text in another becomes text.
Table stacked(const std::vector<NamedTable>& tables);

}  // namespace gpuprobe
