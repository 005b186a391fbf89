#include "render/svg/charts.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <tuple>

#include "core/description.hpp"
#include "core/labels.hpp"
#include "gpuprobe/names.hpp"
#include "gpuprobe/text.hpp"
#include "render/main_chart.hpp"
#include "render/markup.hpp"
#include "render/svg/panel.hpp"

namespace gpuprobe::svg {
namespace {

constexpr std::size_t most_panels = 12;
/// Maps cannot lie over one another, and are large.
constexpr std::size_t most_maps = 4;

bool has(const Table& table, const std::string& name, CellType type) {
    const Column* column = table.find(name);
    return column != nullptr && column->type == type;
}

/// A stored result may lack what its probe would draw.
bool can_draw(const Chart& chart, const Table& table) {
    if (chart.values.empty()) {
        return false;
    }
    const std::string& first = chart.values.front();
    const bool whole = std::ranges::all_of(
        chart.panels, [&](const std::string& axis) { return table.find(axis) != nullptr; });
    if (chart.kind == Chart::Kind::timelines) {
        return whole && has(table, first, CellType::series);
    }
    const auto is_number = [&](const std::string& name) {
        return has(table, name, CellType::number);
    };
    if (chart.kind == Chart::Kind::heat_map) {
        if (!is_number(chart.x) || !is_number(chart.y) ||
            (table.find(chart.marks) != nullptr && !has(table, chart.marks, CellType::text))) {
            return false;
        }
        if (has(table, first, CellType::text)) {
            return whole && !std::ranges::all_of(table.texts(first), &std::string::empty);
        }
    }
    return whole && std::ranges::all_of(chart.values, is_number) &&
           std::ranges::any_of(table.numbers(first), is_drawable) &&
           (chart.kind != Chart::Kind::curves || is_number(chart.x));
}

std::vector<Chart> charts_of(const Result& result) {
    const auto cannot = [&](const Chart& chart) { return !can_draw(chart, result.table); };
    std::vector<Chart> charts = result.description.view.charts;
    std::erase_if(charts, cannot);
    if (charts.empty()) {
        charts = {main_chart(result.description.view, result.source)};
        std::erase_if(charts, cannot);
    }
    return charts;
}

RowIndices rows_for(const Chart& chart, const Result& result) {
    const Table& table = result.table;
    RowIndices rows = all_rows(table);
    // In a pass, a row that lacks a figure and gives no reason is of a kind that never has it.
    if (chart.kind <= Chart::Kind::bars && result.calibration.verdict == Verdict::pass &&
        has(table, reason_column, CellType::text)) {
        std::erase_if(rows, [&](std::size_t row) {
            return table.texts(reason_column)[row].empty() &&
                   std::ranges::all_of(chart.values, [&](const std::string& name) {
                       return is_missing(table.numbers(name)[row]);
                   });
        });
    }
    if (const std::string axis = chart.only.substr(0, chart.only.find('='));
        table.find(axis) != nullptr) {
        std::erase_if(rows,
                      [&](std::size_t row) { return row_text(table, {axis}, row) != chart.only; });
    }
    return rows;
}

/// Gives how many rows found no panel.
std::size_t add_layers(std::vector<Panel>& panels, const Chart& chart, const Labelled& one) {
    const Table& table = one.result->table;
    const std::string name = title_of(chart, table);
    std::size_t hidden = 0;
    for (const std::size_t row : rows_for(chart, *one.result)) {
        const std::string where = cells_in_words(table, chart.panels, row);
        const std::string title = where.empty() ? name : join(Strings{name, where}, ": ");
        auto panel = std::ranges::find(panels, title, &Panel::title);
        if (panel == panels.end() && panels.size() == most_panels) {
            ++hidden;
            continue;
        }
        panel = panel == panels.end() ? panels.insert(panel, {&chart, title}) : panel;
        if (panel->layers.empty() || panel->layers.back().table != &table) {
            panel->layers.push_back({&table, {}, one.label, one.place});
        }
        panel->layers.back().rows.push_back(row);
    }
    return hidden;
}

std::vector<Canvas> draw_panel(Panel panel, Strings& known_names) {
    const Strings varying = panel.varying_axes({});
    const Chart& chart = *panel.chart;
    if (chart.kind == Chart::Kind::heat_map) {
        const std::size_t hidden = panel.layers.size() - std::min(panel.layers.size(), most_maps);
        panel.layers.resize(panel.layers.size() - hidden);
        std::vector<Canvas> maps = heat_maps(panel);
        if (hidden > 0) {
            maps.back().remark(counted(hidden, "more result") + " not shown.");
        }
        return maps;
    }
    if (chart.kind == Chart::Kind::timelines) {
        return {timelines(panel)};
    }
    // A curve of one point says less than a bar.
    const bool moves = std::ranges::count(varying, chart.along.empty() ? chart.x : chart.along) > 0;
    return {chart.kind == Chart::Kind::curves && (moves || chart.values.size() > 1)
                ? curves(panel, known_names)
                : bars(panel)};
}

bool are_alike(const Chart& a, const Chart& b) {
    return std::tie(a.kind, a.values, a.x, a.y, a.only) ==
           std::tie(b.kind, b.values, b.x, b.y, b.only);
}

std::string opening(double wide, double high, const std::string& name, const std::string& more) {
    return R"(<svg class="chart" role="img" aria-label=")" + xml_text(name) + "\" viewBox=\"0 0 " +
           px(wide) + " " + px(high) + "\"" + more + ">";
}

}  // namespace

std::vector<std::vector<Canvas>> draw_charts(std::span<const Labelled> results) {
    struct Gathered {
        Chart chart;
        std::vector<Panel> panels{};
        std::size_t hidden_rows = 0;
    };
    std::deque<Gathered> all;
    for (const Labelled& one : results) {
        for (const Chart& chart : charts_of(*one.result)) {
            const auto found = std::ranges::find_if(
                all, [&](const Gathered& other) { return are_alike(other.chart, chart); });
            Gathered& own = found == all.end() ? all.emplace_back(Gathered{chart}) : *found;
            own.hidden_rows += add_layers(own.panels, own.chart, one);
        }
    }
    std::vector<std::vector<Canvas>> drawn;
    for (const Gathered& own : all) {
        std::vector<Canvas> canvases;
        Strings known_names;
        for (const Panel& panel : own.panels) {
            std::ranges::move(draw_panel(panel, known_names), std::back_inserter(canvases));
        }
        if (own.hidden_rows > 0) {
            canvases.back().remark(counted(own.hidden_rows, "row") +
                                   " of further panels not shown.");
        }
        if (!canvases.empty()) {
            drawn.push_back(std::move(canvases));
        }
    }
    return drawn;
}

std::string inline_svg(const Canvas& canvas) {
    return opening(width, canvas.height(), canvas.title(), "") + canvas.body() + "</svg>\n";
}

std::string svg_document(const Result& result) {
    const auto charts = draw_charts(std::array{Labelled{&result}});
    if (charts.empty()) {
        throw bad_input("it has no figures to draw");
    }
    const std::vector<Canvas>& panels = charts.front();
    const std::size_t across = panels.size() > 4 ? 3 : std::min<std::size_t>(panels.size(), 2);
    const std::string gpu =
        result.environment.device ? result.environment.device->name : "the host";
    Canvas heading(result.probe + (result.source == Source::measured
                                       ? ", measured on " + gpu
                                       : ", PREDICTED by the model, not measured"));
    const Strings settings = experiment_settings(result);
    if (const Verdict verdict = result.calibration.verdict;
        result.source == Source::measured && verdict != Verdict::pass) {
        heading = Canvas(heading.title() + "; verdict: " + name_of(verdict));
    }
    if (!settings.empty()) {
        heading.subtitle(join(settings, " "));
    }
    std::string body = heading.body();
    double top = 0;
    double bottom = heading.height() - 12;
    for (std::size_t i = 0; i < panels.size(); ++i) {
        top = i % across == 0 ? bottom : top;
        bottom = std::max(bottom, top + panels[i].height() + 6);
        body += "\n<g transform=\"translate(" + px(width * static_cast<double>(i % across)) + " " +
                px(top) + ")\">" + panels[i].body() + "</g>";
    }
    const double wide = width * static_cast<double>(across);
    const std::string size = " width=\"" + px(wide) + "\" height=\"" + px(bottom) + "\"";
    return opening(wide, bottom, heading.title(), size + " xmlns=\"http://www.w3.org/2000/svg\"") +
           "<style>" + styles + "</style><rect class=\"paper\"" + size + "/>" + body + "</svg>\n";
}

}  // namespace gpuprobe::svg
