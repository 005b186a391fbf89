#include "core/selected_columns.hpp"

#include <algorithm>

#include "core/cells.hpp"
#include "core/globs.hpp"
#include "gpuprobe/error.hpp"
#include "gpuprobe/rows.hpp"

namespace gpuprobe {
namespace {

Strings columns_matching(const Table& table, const std::string& glob) {
    Strings names = each(table.columns(), &Column::name);
    std::erase_if(names, [&](const std::string& name) { return !glob_matches(glob, name); });
    return names;
}

void copy_cells(const Table& from, const Column& column, Table& to, std::size_t first_row) {
    const std::string& name = column.name;
    for (std::size_t row = 0; row < from.rows(); ++row) {
        if (to.column(name).type == CellType::number) {
            to.numbers(name)[first_row + row] = from.numbers(name)[row];
        } else if (column.type == CellType::text) {
            to.texts(name)[first_row + row] = from.texts(name)[row];
        } else if (const std::string text = cell_text(from, name, row); text != "-") {
            to.texts(name)[first_row + row] = text;
        }
    }
}

}  // namespace

bool has_columns(const Table& table, const Strings& globs) {
    return std::ranges::none_of(
        globs, [&](const std::string& glob) { return columns_matching(table, glob).empty(); });
}

Table with_columns(const Table& table, const Strings& globs) {
    Strings names;
    for (const std::string& glob : globs.empty() ? Strings{"*"} : globs) {
        const Strings own = columns_matching(table, glob);
        if (own.empty()) {
            throw bad_input(unknown_name("column", glob, each(table.columns(), &Column::name)));
        }
        for (const std::string& name : own) {
            place_in(names, name);
        }
    }
    Table chosen(each(names, [&](const std::string& name) { return table.column(name); }),
                 table.rows());
    for (const std::string& name : names) {
        chosen.copy_column(table, name);
    }
    return chosen;
}

Table stacked(const std::vector<NamedTable>& tables) {
    std::vector<Column> columns{{.name = "result", .unit = "", .type = CellType::text}};
    std::size_t rows = 0;
    for (const auto& [name, table] : tables) {
        rows += table.rows();
        for (const Column& column : table.columns()) {
            auto own = std::ranges::find(columns, column.name, &Column::name);
            own = own == columns.end() ? columns.insert(own, column) : own;
            own->type = column.type == CellType::number ? own->type : CellType::text;
        }
    }
    Table all(columns, rows);
    std::size_t first_row = 0;
    for (const auto& [name, table] : tables) {
        for (const Column& column : table.columns()) {
            copy_cells(table, column, all, first_row);
        }
        std::ranges::fill(all.texts("result").subspan(first_row, table.rows()), name);
        first_row += table.rows();
    }
    return all;
}

}  // namespace gpuprobe
