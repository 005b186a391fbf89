#include <algorithm>

#include "gpuprobe/text.hpp"
#include "render/main_chart.hpp"
#include "render/svg/panel.hpp"
#include "render/terminal/screen.hpp"

/// The drawings that give each row a lane: bars and timelines.
namespace gpuprobe::svg {
namespace {

constexpr std::size_t most_lanes = 64;
constexpr std::size_t most_letters = 36;

/// A row, in each of the results that has it.
struct Lane {
    std::string name;
    std::vector<std::pair<const Layer*, std::size_t>> rows{};
};

struct Lanes {
    std::vector<Lane> all;
    std::size_t hidden = 0;
    double left = 20;  ///< past their names
};

Lanes lanes_of(const Panel& panel) {
    const Strings axes = panel.varying_axes({});
    Lanes lanes;
    for (const Layer& layer : panel.layers) {
        for (const std::size_t row : layer.rows) {
            const std::string name(trim(cells_in_words(*layer.table, axes, row) + " " +
                                        mark_of(*panel.chart, *layer.table, row)));
            auto lane = std::ranges::find(lanes.all, name, &Lane::name);
            if (lane == lanes.all.end() && lanes.all.size() == most_lanes) {
                ++lanes.hidden;
                continue;
            }
            lane = lane == lanes.all.end() ? lanes.all.insert(lane, {name}) : lane;
            lane->rows.emplace_back(&layer, row);
            lanes.left = std::max(lanes.left, 20 + text_width(clipped(name, most_letters)));
        }
    }
    return lanes;
}

void finish(Canvas& canvas, const Panel& panel, const Lanes& lanes, std::vector<Key> keys) {
    for (const Layer& layer : panel.layers) {
        if (!layer.label.empty()) {
            keys.push_back({layer.label, layer.place, Key::Look::square});
        }
    }
    canvas.legend(keys);
    if (lanes.hidden > 0) {
        canvas.remark(counted(lanes.hidden, "more row") + " not shown.");
    }
}

constexpr double thickness = 14;

void bar(Canvas& canvas, const Chart& chart, const Scale& scale, const Layer& layer,
         std::size_t row, double y) {
    const std::string& name = chart.values.front();
    const double value = number_or_missing(*layer.table, name, row);
    const double expected = expected_of(chart, 0, *layer.table, row);
    const auto [from, to] = std::minmax({scale.at(0), scale.at(std::isnan(value) ? 0 : value)});
    const double spread = is_missing(value) ? 0 : spread_of(*layer.table, name, row);
    canvas.box(from, y + 1, std::max(to - from, 1.0), thickness - 2,
               "solid" + colour_class(layer.place), tip_of(chart, 0, layer, row));
    if (spread > 0) {
        canvas.line(scale.at(value - spread), y + thickness / 2, scale.at(value + spread),
                    y + thickness / 2, "rule");
    }
    double end = to;
    if (!is_missing(expected)) {
        canvas.line(scale.at(expected), y - 2, scale.at(expected), y + thickness + 2, "dashes");
        end = scale.at(expected) - to < 40 ? std::max(to, scale.at(expected)) : to;
    }
    canvas.text(end + 5, y + thickness - 3, is_missing(value) ? "not measured" : figure_text(value),
                "faint");
}

}  // namespace

Canvas bars(const Panel& panel) {
    constexpr double gap = 6;
    const Chart& chart = *panel.chart;
    const std::string& name = chart.values.front();
    const Lanes lanes = lanes_of(panel);
    Range range{0, 0};
    double high = gap;
    for (const Lane& lane : lanes.all) {
        high += gap + thickness * static_cast<double>(lane.rows.size());
        for (const auto& [layer, row] : lane.rows) {
            range.add(number_or_missing(*layer->table, name, row));
            range.add(expected_of(chart, 0, *layer->table, row));
        }
    }
    Canvas canvas(panel.title);
    double y = canvas.height();
    const Scale scale(range, Scale::Kind::linear, lanes.left, width - 52);
    const Column& column = panel.layers.front().table->column(name);
    canvas.x_axis(scale, y, y + high, label_of(column), column.unit);
    std::vector<Key> keys;
    for (const Lane& lane : lanes.all) {
        y += gap;
        canvas.text(lanes.left - 7, y + thickness * static_cast<double>(lane.rows.size()) / 2 + 4,
                    clipped(lane.name, most_letters), "end");
        for (const auto& [layer, row] : lane.rows) {
            bar(canvas, chart, scale, *layer, row, y);
            if (!is_missing(expected_of(chart, 0, *layer->table, row))) {
                keys = {{panel.expected_label(), ink, Key::Look::dashes}};
            }
            y += thickness;
        }
    }
    finish(canvas, panel, lanes, keys);
    return canvas;
}

Canvas timelines(const Panel& panel) {
    constexpr double high = 34;
    const Chart& chart = *panel.chart;
    const Lanes lanes = lanes_of(panel);
    Canvas canvas(panel.title);
    double bottom = canvas.height();
    const Scale time({0, 100}, Scale::Kind::linear, lanes.left, width - 52);
    canvas.x_axis(time, bottom, bottom + high * static_cast<double>(lanes.all.size()), "Time", "%");
    for (const Lane& lane : lanes.all) {
        bottom += high;
        const Scale share({0, 1}, Scale::Kind::linear, bottom, bottom - high + 5);
        canvas.text(lanes.left - 7, bottom - high / 2 + 6, clipped(lane.name, most_letters), "end");
        canvas.line(time.from(), bottom, time.to(), bottom, "grid");
        Strings tips;
        Strings shares;
        for (const auto& [layer, row] : lane.rows) {
            const Series& series = layer->table->series(chart.values.front())[row];
            const double whole = number_or_missing(*layer->table, chart.y, row);
            if (series.empty() || !std::ranges::all_of(series, [&](double one) {
                    return is_drawable(one / whole);
                })) {
                continue;
            }
            std::string steps = "M" + px(time.from()) + " " + px(bottom);
            for (std::size_t i = 0; i < series.size(); ++i) {
                steps += "L" +
                         px(time.at(100 * static_cast<double>(i + 1) /
                                    static_cast<double>(series.size()))) +
                         " " + px(share.at(series[i] / whole));
            }
            const std::string kept = number_text(100 * series.back() / whole, 0) + "%";
            if (tips.empty()) {
                canvas.add("<path class=\"pale" + colour_class(layer->place) + "\" d=\"" + steps +
                           "V" + px(bottom) + "z\"/>");
            }
            place_in(shares, kept);
            canvas.add("<path class=\"curve" + colour_class(layer->place) + "\" d=\"" + steps +
                       "\"/>");
            tips.emplace_back(trim(layer->label + " " + figure_text(series.back()) + ", " + kept +
                                   " of " + chart.y));
        }
        if (!shares.empty()) {
            canvas.text(time.to() + 5, bottom - high / 2 + 6,
                        shares.size() == 1 ? shares.front() : "varies", "faint");
        }
        canvas.line(time.from(), share.from(), time.to(), share.to(), "dashes");
        canvas.box(time.from(), bottom - high, time.to() - time.from(), high, "hot",
                   lane.name + ": " + (tips.empty() ? "not measured" : join(tips, "; ")));
    }
    finish(
        canvas, panel, lanes,
        {{capitalised(nouns_of(*panel.layers.front().table, {chart.y})), ink, Key::Look::dashes}});
    return canvas;
}

}  // namespace gpuprobe::svg
