#include "core/cells.hpp"

#include <algorithm>
#include <unordered_map>

#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

Strings names_with(const Table& table, Role role) {
    Strings names;
    for (const Column& column : table.columns()) {
        if (column.role == role) {
            names.push_back(column.name);
        }
    }
    return names;
}

}  // namespace

Strings axis_names(const Table& table) {
    return names_with(table, Role::axis);
}

Strings measured_names(const Table& table) {
    Strings names = names_with(table, Role::measured);
    names.emplace_back(reason_column);
    return names;
}

std::string cell_text(const Table& table, const std::string& column, std::size_t row,
                      int decimals) {
    if (table.column(column).type == CellType::number) {
        return number_text(table.numbers(column)[row], decimals);
    }
    if (table.column(column).type == CellType::series) {
        Strings parts;
        for (const double value : table.series(column)[row]) {
            parts.push_back(number_text(value, decimals));
        }
        return parts.empty() ? "-" : join(parts, " ");
    }
    const std::string& text = table.texts(column)[row];
    return text.empty() ? "-" : text;
}

Record record_of(const Table& table, const Strings& columns, std::size_t row) {
    Record record;
    for (const std::string& name : columns) {
        if (table.column(name).type == CellType::number) {
            record.emplace_back(name, table.numbers(name)[row]);
        } else {
            record.emplace_back(name, table.texts(name)[row]);
        }
    }
    return record;
}

std::string row_text(const Table& table, const Strings& columns, std::size_t row) {
    std::string text;
    for (const std::string& name : columns) {
        text.append(text.empty() ? "" : " ")
            .append(name)
            .append("=")
            .append(cell_text(table, name, row));
    }
    return text;
}

std::vector<RowIndices> group_rows(const Table& table, const Strings& columns) {
    std::vector<RowIndices> groups;
    std::unordered_map<std::string, std::size_t> index;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const auto [entry, added] = index.try_emplace(row_text(table, columns, row), groups.size());
        if (added) {
            groups.emplace_back();
        }
        groups[entry->second].push_back(row);
    }
    return groups;
}

std::vector<double> distinct_values(std::span<const double> column, const RowIndices& rows) {
    std::vector<double> values;
    for (const std::size_t row : rows) {
        if (!is_missing(column[row])) {
            values.push_back(column[row]);
        }
    }
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    return values;
}

RowIndices all_rows(const Table& table) {
    return first_indices(table.rows());
}

}  // namespace gpuprobe
