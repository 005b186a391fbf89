#include "render/svg/panel.hpp"

#include <algorithm>

#include "core/labels.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe::svg {

Strings Panel::varying_axes(const Strings& but) const {
    const Layer& first = layers.front();
    Strings axes = axis_names(*first.table);
    std::erase_if(axes, [&](const std::string& axis) {
        const std::string usual = cell_text(*first.table, axis, first.rows.front());
        const auto differs = [&](const Layer& layer) {
            return std::ranges::any_of(layer.rows, [&](std::size_t row) {
                return cell_text(*layer.table, axis, row) != usual;
            });
        };
        return std::ranges::count(but, axis) > 0 || std::ranges::none_of(layers, differs);
    });
    return axes;
}

double number_or_missing(const Table& table, const std::string& column, std::size_t row) {
    const Column* own = table.find(column);
    const double value =
        own != nullptr && own->type == CellType::number ? table.numbers(column)[row] : missing;
    return is_drawable(value) ? value : missing;
}

double spread_of(const Table& table, const std::string& column, std::size_t row) {
    return std::fmax(number_or_missing(table, table.column(column).spread, row), 0);
}

double expected_of(const Chart& chart, std::size_t value, const Table& table, std::size_t row) {
    if (value < chart.residuals.size()) {
        return number_or_missing(table, chart.values[value], row) -
               number_or_missing(table, chart.residuals[value], row);
    }
    return value < chart.expected.size() ? number_or_missing(table, chart.expected[value], row)
                                         : missing;
}

std::string Panel::expected_label() const {
    const Column* column =
        chart->expected.empty() ? nullptr : layers.front().table->find(chart->expected.front());
    return column != nullptr ? label_of(*column) : "The fitted model";
}

std::string mark_of(const Chart& chart, const Table& table, std::size_t row) {
    const std::string text =
        table.find(chart.marks) == nullptr ? "-" : cell_text(table, chart.marks, row);
    return text == "-" ? "" : text;
}

std::string tip_of(const Chart& chart, std::size_t value, const Layer& layer, std::size_t row) {
    const Table& table = *layer.table;
    const Column& column = table.column(chart.values[value]);
    std::string tip = (layer.label.empty() ? "" : layer.label + ", ") +
                      row_text(table, axis_names(table), row) + ": " + column.name + " " +
                      figure_text(number_or_missing(table, column.name, row));
    if (!column.spread.empty()) {
        tip += ", spread " + figure_text(spread_of(table, column.name, row));
    }
    if (const double expected = expected_of(chart, value, table, row); !is_missing(expected)) {
        tip += ", expected " + figure_text(expected);
    }
    const std::string mark = mark_of(chart, table, row);
    return mark.empty() ? tip : tip + " (" + mark + ")";
}

}  // namespace gpuprobe::svg
