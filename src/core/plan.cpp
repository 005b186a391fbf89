#include "gpuprobe/plan.hpp"

#include <numeric>

#include "core/cells.hpp"
#include "core/plan.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"

namespace gpuprobe {
namespace {

std::vector<Column> axes_among(std::vector<Column> columns) {
    std::erase_if(columns, [](const Column& column) { return column.role != Role::axis; });
    return columns;
}

/// From `first` on, with an axis that moves to its next value every `period` rows.
void fill_axis(Table& table, const Setting& setting, std::size_t first, std::size_t period) {
    const auto fill = [&](auto cells, const auto& values) {
        for (std::size_t row = first; row < cells.size(); ++row) {
            cells[row] = values[(row - first) / period % values.size()];
        }
    };
    if (const auto* words = std::get_if<Strings>(&setting.values)) {
        fill(table.texts(setting.name), *words);
    } else if (const auto* integers = std::get_if<Integers>(&setting.values)) {
        fill(table.numbers(setting.name), Reals(integers->begin(), integers->end()));
    } else {
        fill(table.numbers(setting.name), std::get<Reals>(setting.values));
    }
}

/// A stored result may say anything.
Device plausible(const std::optional<Device>& found) {
    Device typical;
    typical.sms = 128;
    typical.l2_bytes = std::int64_t{48} << 20;
    typical.memory_bytes = std::int64_t{64} << 30;
    typical.shared_bytes_per_block = 227 << 10;
    Device device = found.value_or(typical);
    device.shared_bytes_per_block =
        std::clamp<std::int64_t>(device.shared_bytes_per_block, 48 << 10, 1 << 20);
    device.sms = std::clamp(device.sms, 1, 4096);
    device.l2_bytes = std::clamp(device.l2_bytes, std::int64_t{1} << 20, std::int64_t{1} << 32);
    device.memory_bytes =
        std::clamp(device.memory_bytes, std::int64_t{1} << 30, std::int64_t{1} << 44);
    return device;
}

}  // namespace

Plan::Plan(const Params& given, const std::vector<Column>& columns,
           std::function<Device()> find_device)
    : params(given), find_device_(std::move(find_device)), axes_(axes_among(columns), 0) {}

const Device& Plan::device() {
    return device_ ? *device_ : device_.emplace(find_device_());
}

void Plan::set(Setting values) {
    std::erase_if(chosen_.settings, [&](const Setting& old) { return old.name == values.name; });
    chosen_.settings.push_back(std::move(values));
}

std::size_t Plan::add_grid(const Formula& test) {
    has_grid_ = true;
    std::vector<const Setting*> settings;
    double count = 1;
    for (const Column& axis : axes_.columns()) {
        const Setting* chosen = chosen_.find(axis.name);
        settings.push_back(chosen != nullptr ? chosen : &params.at(axis.name));
        count *= static_cast<double>(settings.back()->size());
    }
    const std::size_t first = axes_.rows();
    if (static_cast<double>(first) + count > static_cast<double>(most_rows)) {
        const Strings sizes =
            each(settings, [](const Setting* one) { return counted(one->size(), one->name); });
        throw bad_input("the sweep" + (first == 0 ? " of " + join(sizes, " x ") : "") +
                        " is past the limit of " + counted(most_rows, "row") + "; split it");
    }
    auto period = static_cast<std::size_t>(count);
    axes_.resize(first + period);
    for (const Setting* setting : settings) {
        period /= std::max<std::size_t>(setting->size(), 1);
        fill_axis(axes_, *setting, first, period);
    }
    std::size_t kept = first;
    for (std::size_t row = first; row < axes_.rows(); ++row) {
        if (Row(axes_, row)[test] > 0) {
            axes_.copy_row(row, kept++);
        }
    }
    axes_.resize(kept);
    return kept;
}

Integers integers_below(std::size_t count) {
    if (count > most_rows) {
        throw bad_input("the sweep is past the limit of " + counted(most_rows, "row") +
                        "; split it");
    }
    Integers values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
}

std::vector<Column> columns_of(const Probe& probe, const Params& params) {
    std::vector<Column> all = probe.axes_for ? probe.axes_for(params).all : std::vector<Column>{};
    all.insert(all.end(), probe.columns.all.begin(), probe.columns.all.end());
    for (Column& column : all) {
        const auto own = std::ranges::find(probe.labels, column.name, &ColumnLabel::column);
        column.label = own != probe.labels.end() ? own->words : column.label;
    }
    return all;
}

Table planned_axes(const Probe& probe, const Params& params, const FindDevice& find_device) {
    Plan plan(params, columns_of(probe, params), [&] { return plausible(find_device()); });
    if (probe.plan) {
        probe.plan(plan);
    }
    if (!plan.has_grid()) {
        plan.add_grid();
    }
    if (probe.validate) {
        probe.validate(params, plan.rows());
    }
    return plan.axes();
}

Table planned_table(const Probe& probe, const Params& params, const FindDevice& find_device) {
    const Table axes = planned_axes(probe, params, find_device);
    Table table(columns_of(probe, params), axes.rows());
    for (const std::string& name : axis_names(axes)) {
        table.copy_column(axes, name);
    }
    return table;
}

void predict(const Probe& probe, const Params& params, Table& table) {
    if (probe.predict) {
        probe.predict(params, Rows(table));
    }
}

}  // namespace gpuprobe
