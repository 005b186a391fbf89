#include "formats/row_reader.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "gpuprobe/error.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

Error in_last_row(const Table& table, const std::string& message) {
    return bad_input(message).within("rows[" + std::to_string(table.rows() - 1) + "]");
}

}  // namespace

void RowReader::cell(const std::string& key, const nlohmann::json& value) {
    const std::vector<Column>& columns = table_.columns();
    // Nearly always it is the column after the last.
    if (next_column_ >= columns.size() || columns[next_column_].name != key) {
        next_column_ = std::ranges::find(columns, key, &Column::name) - columns.begin();
    }
    const std::size_t index = next_column_++;
    if (index == columns.size() || value.is_null()) {
        return;
    }
    const CellType type = columns[index].type;
    Table::Cells& cells = table_.cells(index);
    const auto stranger = value.is_array() && type == CellType::series
                              ? std::ranges::find_if_not(value, &nlohmann::json::is_number)
                              : value.end();
    if (type == CellType::number && value.is_number()) {
        cells.numbers.back() = value.get<double>();
    } else if (type == CellType::text && value.is_string()) {
        cells.texts.back() = value.get<std::string>();
    } else if (type == CellType::series && value.is_array() && stranger == value.end()) {
        cells.series.back() = value.get<Series>();
    } else {
        constexpr std::array expected{"a number", "text", "an array of numbers"};
        throw in_last_row(table_, key + " must be " + expected.at(static_cast<std::size_t>(type)) +
                                      " or null; found " +
                                      (stranger == value.end() ? value : *stranger).type_name());
    }
}

void RowReader::end_row(const nlohmann::json& row) {
    if (!row.is_object()) {
        throw in_last_row(table_, std::string("expected an object, found ") + row.type_name());
    }
    for (std::size_t index = 0; index < table_.columns().size(); ++index) {
        const Column& column = table_.columns()[index];
        const Table::Cells& cells = table_.cells(index);
        if (column.role == Role::axis &&
            (cells.texts.empty() ? is_missing(cells.numbers.back()) : cells.texts.back().empty())) {
            throw in_last_row(table_, "the axis " + in_quotes(column.name) + " has no value");
        }
    }
    table_.resize(table_.rows() + 1);
    next_column_ = 0;
}

Table RowReader::finish() {
    table_.resize(table_.rows() - 1);
    return std::move(table_);
}

}  // namespace gpuprobe
