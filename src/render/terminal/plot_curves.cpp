#include <cmath>
#include <optional>

#include "render/main_chart.hpp"
#include "render/terminal/plot_kinds.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t tallest_panel = 9;

struct Panel {
    std::string title;
    std::string short_title;
    std::span<const double> values;
    RowIndices rows;
};

std::vector<Panel> panels_of(const Table& table, const Chart& plot) {
    Strings axes = swept_axes(table);
    std::erase(axes, plot.x);
    std::vector<Panel> panels;
    for (const RowIndices& rows : group_rows(table, axes)) {
        for (const std::string& name : plot.values) {
            Strings cells;
            for (const std::string& axis : axes) {
                cells.push_back(cell_text(table, axis, rows.front()));
            }
            std::string title = cells_in_words(table, axes, rows.front());
            if (plot.values.size() > 1) {
                cells.push_back(name.substr(name.rfind('_') + 1));
                title += (title.empty() ? "" : ", ") + noun_of(table.column(name));
            }
            panels.push_back({title, join(cells, " "), table.numbers(name), rows});
        }
    }
    return panels;
}

/// Bars, top line first.
Lines bars_of(const Panel& panel, const Bins& xs, double top, std::size_t height,
              const Screen& screen) {
    std::vector<std::optional<double>> highest(xs.count());  // nothing where it has no row
    for (const std::size_t row : panel.rows) {
        auto& bin = highest[xs.of_row(row)];
        bin = std::fmax(bin.value_or(missing), panel.values[row]);
    }
    Lines lines;
    for (std::size_t level = height; level-- > 0;) {
        std::string line;
        for (const auto& value : highest) {
            const double eighths =
                value ? std::fmax(1, 8 * static_cast<double>(height) * *value / top) : 0;
            const char* shape = block_of(eighths - 8 * static_cast<double>(level), screen);
            line += repeated(value && is_missing(*value) && level == 0 ? "?" : shape, xs.width());
        }
        lines.push_back(screen.paint(line, Style::cyan));
    }
    return lines;
}

}  // namespace

Lines curve_lines(const Table& table, const Chart& plot, const Screen& screen, std::size_t lines) {
    std::vector<Panel> panels = panels_of(table, plot);
    double top = 1e-9;
    for (const std::string& name : plot.values) {
        for (const double value : table.numbers(name)) {
            top = std::fmax(top, value);
        }
    }
    const std::size_t room = lines - 2;
    const std::size_t hidden = panels.size() - std::min(panels.size(), room);
    panels.resize(panels.size() - hidden);
    const std::size_t height = std::min(room / panels.size(), tallest_panel);
    // A tall panel has a line for its title. A low one has a short title beside it.
    const bool titled = height >= 4 && !panels.front().title.empty();
    std::size_t gutter = 1;
    for (const Panel& panel : panels) {
        gutter = std::max(gutter,
                          titled ? 0 : std::min(width_of(panel.short_title), screen.columns / 4));
    }
    const Bins xs(table, plot.x, screen.columns - gutter - 2, 3);

    std::string title = title_of(plot, table) + ", from 0 to " + number_text(top, 1);
    const std::string& unit = table.column(plot.values.front()).unit;
    title += unit.empty() ? "" : " " + unit;
    title += xs.per_bin() > 1 ? "; highest of " + std::to_string(xs.per_bin()) : "";
    title += hidden > 0 ? "; " + counted(hidden, "curve") + " not shown" : "";
    Lines chart{clipped(title, screen.columns)};
    for (const Panel& panel : panels) {
        if (titled) {
            chart.push_back("   " +
                            screen.paint(clipped(panel.title, screen.columns - 3), Style::faint));
        }
        const Lines bars = bars_of(panel, xs, top, height - (titled ? 1 : 0), screen);
        for (const std::string& line : bars) {
            const bool labelled = !titled && &line == &bars.back();
            chart.push_back(
                padded_right(labelled ? clipped(panel.short_title, gutter) : "", gutter) + " |" +
                line);
        }
    }
    chart.push_back(std::string(gutter + 2, ' ') +
                    clipped(xs.ruler(), screen.columns - gutter - 2));
    return chart;
}

}  // namespace gpuprobe
