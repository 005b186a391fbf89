#include "core/rows.hpp"

#include <algorithm>
#include <unordered_map>

#include "gpuprobe/probe.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"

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

const Setting& setting_of(const Params& params, const Column& axis) {
    const Setting* setting = params.find(axis.name);
    if (setting == nullptr) {
        throw std::logic_error("no parameter belongs to the axis " + axis.name);
    }
    return *setting;
}

/// Fills an axis that moves on to its next value every `period` rows.
void fill_axis(Table& table, const std::string& name, const Setting& setting, std::size_t period) {
    const std::size_t size = setting.size();
    if (const auto* words = std::get_if<Strings>(&setting.values)) {
        const auto cells = table.texts(name);
        for (std::size_t row = 0; row < cells.size(); ++row) {
            cells[row] = (*words)[row / period % size];
        }
        return;
    }
    const auto* integers = std::get_if<Integers>(&setting.values);
    const Reals values = integers != nullptr ? Reals(integers->begin(), integers->end())
                                             : std::get<Reals>(setting.values);
    const auto cells = table.numbers(name);
    for (std::size_t row = 0; row < cells.size(); ++row) {
        cells[row] = values[row / period % size];
    }
}

}  // namespace

Table every_combination(const Params& params, const std::vector<Column>& columns) {
    double count = 1;
    Strings sizes;
    for (const Column& column : columns) {
        if (column.role == Role::axis) {
            const std::size_t size = setting_of(params, column).size();
            count *= static_cast<double>(size);
            sizes.push_back(counted(size, column.name));
        }
    }
    if (count > static_cast<double>(most_rows)) {
        throw bad_input("the sweep of " + join(sizes, " x ") + " is past the limit of " +
                        counted(most_rows, "row") + "; split it");
    }
    Table table(columns, static_cast<std::size_t>(count));
    std::size_t period = table.rows();
    for (const Column& column : columns) {
        if (column.role == Role::axis) {
            const Setting& setting = setting_of(params, column);
            period /= setting.size();
            fill_axis(table, column.name, setting, period);
        }
    }
    return table;
}

Table planned_table(const Probe& probe, const Params& params, const std::optional<Device>& device) {
    if (probe.plan_for == nullptr) {
        return probe.plan(params, probe.columns);
    }
    Device sized;
    sized.sms = 128;
    sized.l2_bytes = std::int64_t{48} << 20;
    sized.memory_bytes = std::int64_t{64} << 30;
    sized.shared_bytes_per_block = 227 << 10;
    if (device) {
        // A stored result may say anything.
        sized.shared_bytes_per_block =
            std::clamp<std::int64_t>(device->shared_bytes_per_block, 48 << 10, 1 << 20);
        sized.sms = std::clamp(device->sms, 1, 4096);
        sized.l2_bytes = std::clamp(device->l2_bytes, std::int64_t{1} << 20, std::int64_t{1} << 32);
        sized.memory_bytes =
            std::clamp(device->memory_bytes, std::int64_t{1} << 30, std::int64_t{1} << 44);
    }
    return probe.plan_for(sized, params, probe.columns);
}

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

RowIndices rows_with(const Table& table, const Strings& columns) {
    RowIndices rows = all_rows(table);
    for (const std::string& name : columns) {
        std::erase_if(rows, [cells = table.numbers(name)](std::size_t row) {
            return is_missing(cells[row]);
        });
    }
    return rows;
}

RowIndices all_rows(const Table& table) {
    return first_indices(table.rows());
}

}  // namespace gpuprobe
