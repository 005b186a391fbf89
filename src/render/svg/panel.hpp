#pragma once

#include "core/cells.hpp"
#include "core/labels.hpp"
#include "gpuprobe/chart.hpp"
#include "render/svg/canvas.hpp"

/// The rows of one panel of a chart, and the ways to draw them.
namespace gpuprobe::svg {

/// One result's part in a panel.
struct Layer {
    const Table* table = nullptr;
    RowIndices rows;
    std::string label;      ///< empty if it is the only result
    std::size_t place = 0;  ///< among the results, which gives its colour or its marker
};

struct Panel {
    const Chart* chart = nullptr;
    std::string title;
    std::vector<Layer> layers{};

    /// The axes that differ between its rows, but for those.
    [[nodiscard]] Strings varying_axes(const Strings& but) const;
    /// Of the dashed line.
    [[nodiscard]] std::string expected_label() const;
};

/// Missing if the table has no such column of numbers.
double number_or_missing(const Table& table, const std::string& column, std::size_t row);
double spread_of(const Table& table, const std::string& column, std::size_t row);
/// Of `chart.values[value]`.
double expected_of(const Chart& chart, std::size_t value, const Table& table, std::size_t row);
/// Empty if the row has none.
std::string mark_of(const Chart& chart, const Table& table, std::size_t row);

/// The row, and the figure with its spread and what was expected.
std::string tip_of(const Chart& chart, std::size_t value, const Layer& layer, std::size_t row);

/// `known_names` keeps a curve's colour the same from panel to panel.
Canvas curves(const Panel& panel, Strings& known_names);
Canvas bars(const Panel& panel);
Canvas timelines(const Panel& panel);
/// One for each layer, in the same colours.
std::vector<Canvas> heat_maps(const Panel& panel);

}  // namespace gpuprobe::svg
