#include <algorithm>
#include <map>

#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "render/svg/panel.hpp"
#include "render/terminal/screen.hpp"

namespace gpuprobe::svg {
namespace {

constexpr double left = 76;
constexpr double right = width - 14;
constexpr double plot_height = 220;
constexpr std::size_t most_names = 2 * colours;
/// Past that many, neighbouring points give way to the highest of them, so that no spike is lost.
constexpr std::size_t most_points = 300;

struct Curve {
    const Layer* layer = nullptr;
    std::size_t value = 0;
    std::size_t name = 0;
    RowIndices rows{};
};

struct Curves {
    Strings names;
    std::vector<Curve> all;
    std::size_t hidden = 0;
    bool thinned = false;
};

RowIndices highest_of_neighbours(const RowIndices& rows, std::span<const double> values) {
    RowIndices kept;
    for (std::size_t bin = 0; bin < most_points; ++bin) {
        const std::size_t first = bin * rows.size() / most_points;
        const auto own =
            std::span(rows).subspan(first, (bin + 1) * rows.size() / most_points - first);
        kept.push_back(std::ranges::max(
            own, {}, [&](std::size_t row) { return std::fmax(values[row], -HUGE_VAL); }));
    }
    return kept;
}

Curves curves_of(const Panel& panel) {
    const Chart& chart = *panel.chart;
    const Strings axes = panel.varying_axes({chart.x, chart.along});
    Curves curves;
    for (const Layer& layer : panel.layers) {
        const Table& table = *layer.table;
        Strings order;
        std::map<std::string, RowIndices> by_name;
        for (const std::size_t row : layer.rows) {
            if (is_drawable(table.numbers(chart.x)[row])) {
                const auto [own, is_new] = by_name.try_emplace(cells_in_words(table, axes, row));
                own->second.push_back(row);
                if (is_new) {
                    order.push_back(own->first);
                }
            }
        }
        for (std::size_t i = 0; i < order.size() * chart.values.size(); ++i) {
            Curve curve{&layer, i % chart.values.size()};
            const std::string& value = chart.values[curve.value];
            const std::string& group = order[i / chart.values.size()];
            const std::string label = chart.values.size() > 1 ? label_of(table.column(value)) : "";
            const std::string name =
                join(Strings{label, group}, label.empty() || group.empty() ? "" : ", ");
            curve.name = place_in(curves.names, name);
            if (curve.name == most_names) {
                curves.names.pop_back();
                ++curves.hidden;
                continue;
            }
            curve.rows = by_name[group];
            std::ranges::stable_sort(
                curve.rows, {}, [xs = table.numbers(chart.x)](std::size_t row) { return xs[row]; });
            if (curve.rows.size() > most_points) {
                curve.rows = highest_of_neighbours(curve.rows, table.numbers(value));
                curves.thinned = true;
            }
            curves.all.push_back(std::move(curve));
        }
    }
    return curves;
}

bool is_in_bytes(const Curves& curves, const std::string& column) {
    return !curves.all.empty() && curves.all.front().layer->table->column(column).unit == "bytes";
}

/// For each name, its place among those of the earlier panels, while the colours last.
std::vector<std::size_t> colours_for(const Strings& names, Strings& known) {
    const auto is_new = [&](const std::string& name) {
        return std::ranges::count(known, name) == 0;
    };
    if (known.size() + std::ranges::count_if(names, is_new) > colours) {
        known.clear();
    }
    std::vector<std::size_t> places;
    for (const std::string& name : names) {
        places.push_back(place_in(known, name));
    }
    return places;
}

class Plotter {
  public:
    Plotter(const Chart& chart, const Curves& curves, double top)
        : chart_(&chart), xs_(scale_of_x(chart, curves)), ys_(scale_of_y(chart, curves, top)) {}

    void axes(Canvas& canvas, const Table& table) const {
        const Column& value = table.column(chart_->values.front());
        canvas.y_axis(ys_, left, right,
                      chart_->values.size() > 1 ? capitalised(value.unit) : label_of(value),
                      value.unit);
        const Column& x = table.column(chart_->x);
        canvas.x_axis(xs_, ys_.to(), ys_.from(), label_of(x), x.unit);
    }

    /// Whether there was any.
    bool expected(Canvas& canvas, const Curve& curve) const {
        const Table& table = *curve.layer->table;
        return path(canvas, curve, "dashes",
                    [&](std::size_t row) { return expected_of(*chart_, curve.value, table, row); });
    }

    void measured(Canvas& canvas, const Curve& curve, std::size_t colour, std::size_t shape,
                  const std::string& stroke) const {
        const Table& table = *curve.layer->table;
        const std::string& name = chart_->values[curve.value];
        const auto values = table.numbers(name);
        path(canvas, curve, "curve" + colour_class(colour) + stroke,
             [&](std::size_t row) { return values[row]; });
        for (const std::size_t row : curve.rows) {
            if (!ys_.holds(values[row])) {
                continue;
            }
            const double x = xs_.at(table.numbers(chart_->x)[row]);
            const double spread = spread_of(table, name, row);
            if (const double low = ys_.at(values[row] - spread),
                high = ys_.at(values[row] + spread);
                low - high > 1) {
                canvas.line(x, low, x, high, "rule" + colour_class(colour));
            }
            canvas.marker(x, ys_.at(values[row]), shape, colour, curve.rows.size() > 60 ? 1.6 : 2.5,
                          tip_of(*chart_, curve.value, *curve.layer, row));
        }
    }

    /// Over the middle of each run of three or more rows with one mark.
    void marks(Canvas& canvas, const Curve& curve, std::size_t colour) const {
        const Table& table = *curve.layer->table;
        std::map<std::string, RowIndices> by_mark;
        for (const std::size_t row : curve.rows) {
            by_mark[mark_of(*chart_, table, row)].push_back(row);
        }
        for (const auto& [mark, rows] : by_mark) {
            const std::size_t row = rows[rows.size() / 2];
            std::vector<double> values;
            for (const std::size_t own : rows) {
                values.push_back(std::fmax(table.numbers(chart_->values[curve.value])[own], 0));
            }
            const double value = median(values);
            if (!mark.empty() && rows.size() >= 3 && ys_.holds(value)) {
                // A short run lies on a climb, so its name goes to the side that is free.
                const bool is_short = xs_.at(table.numbers(chart_->x)[rows.back()]) -
                                          xs_.at(table.numbers(chart_->x)[rows.front()]) <
                                      24;
                canvas.text(xs_.at(table.numbers(chart_->x)[is_short ? rows.front() : row]) -
                                (is_short ? 6 : 0),
                            ys_.at(value) - (is_short ? 0 : 8),
                            clipped(mark, 16) + " " + number_text(value, 0),
                            (is_short ? "end halo" : "mid halo") + colour_class(colour));
            }
        }
    }

  private:
    static Scale scale_of_x(const Chart& chart, const Curves& curves) {
        Range range;
        for (const Curve& curve : curves.all) {
            std::ranges::for_each(curve.rows, [&](std::size_t row) {
                range.add(curve.layer->table->numbers(chart.x)[row]);
            });
        }
        const Scale::Kind even =
            is_in_bytes(curves, chart.x) ? Scale::Kind::bytes : Scale::Kind::counts;
        return {range, chart.log_x ? Scale::Kind::octaves : even, left + 6, right - 6};
    }

    static Scale scale_of_y(const Chart& chart, const Curves& curves, double top) {
        Range range;
        for (const Curve& curve : curves.all) {
            const Table& table = *curve.layer->table;
            for (const std::size_t row : curve.rows) {
                range.add(table.numbers(chart.values[curve.value])[row]);
                range.add(expected_of(chart, curve.value, table, row));
            }
        }
        const bool is_log = chart.log_y && range.least > 0;
        range = is_log ? Range{range.least / 1.3, range.most * 1.5}
                       : Range{std::fmin(1.08 * range.least, 0), std::fmax(1.08 * range.most, 0)};
        const Scale::Kind even =
            is_in_bytes(curves, chart.values.front()) ? Scale::Kind::bytes : Scale::Kind::linear;
        return {range, is_log ? Scale::Kind::decades : even, top + plot_height, top};
    }

    /// Broken where a figure is missing.
    template <class BaselineEntry>
    bool path(Canvas& canvas, const Curve& curve, const std::string& look,
              BaselineEntry figure) const {
        std::string steps;
        bool joined = false;
        for (const std::size_t row : curve.rows) {
            const double value = figure(row);
            if (ys_.holds(value)) {
                steps += (joined ? "L" : "M") +
                         px(xs_.at(curve.layer->table->numbers(chart_->x)[row])) + " " +
                         px(ys_.at(value));
            }
            joined = ys_.holds(value);
        }
        canvas.add(steps.empty() ? "" : "<path class=\"" + look + "\" d=\"" + steps + "\"/>");
        return !steps.empty();
    }

    const Chart* chart_;
    Scale xs_;
    Scale ys_;
};

}  // namespace

Canvas curves(const Panel& panel, Strings& known_names) {
    const Curves curves = curves_of(panel);
    Canvas canvas(panel.title);
    const Plotter plotter(*panel.chart, curves, canvas.height());
    plotter.axes(canvas, *panel.layers.front().table);
    // Colour tells the curves of a result apart, and markers the results; or both, what is left.
    const std::vector<std::size_t> places = colours_for(curves.names, known_names);
    const bool one_name = curves.names.size() == 1;
    const bool one_result = panel.layers.front().label.empty();
    const auto colour_of = [&](const Curve& curve) {
        return one_name ? curve.layer->place : places[curve.name];
    };
    for (const Curve& curve : curves.all) {
        plotter.measured(canvas, curve, colour_of(curve),
                         one_result ? places[curve.name] : curve.layer->place,
                         one_name ? "" : stroke_class(curve.layer->place));
    }
    bool has_expected = false;
    canvas.add("<g pointer-events=\"none\">");
    for (const Curve& curve : curves.all) {
        has_expected = plotter.expected(canvas, curve) || has_expected;
    }
    if (!curves.all.empty()) {
        plotter.marks(canvas, curves.all.front(), colour_of(curves.all.front()));
    }
    canvas.add("</g>");
    std::vector<Key> keys;
    for (std::size_t name = 0; !one_name && name < curves.names.size(); ++name) {
        keys.push_back({curves.names[name], places[name],
                        one_result ? Key::Look::marker : Key::Look::square, places[name]});
    }
    for (const Layer& layer : one_result ? std::span<const Layer>() : panel.layers) {
        keys.push_back({layer.label, one_name ? layer.place : ink, Key::Look::marker, layer.place});
    }
    if (has_expected) {
        keys.push_back({panel.expected_label(), ink, Key::Look::dashes});
    }
    canvas.legend(keys);
    if (curves.hidden > 0) {
        canvas.remark(counted(curves.hidden, "more curve") + " not shown.");
    }
    if (curves.thinned) {
        canvas.remark("Each point is the highest of its neighbours.");
    }
    return canvas;
}

}  // namespace gpuprobe::svg
