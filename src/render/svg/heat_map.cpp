#include <algorithm>
#include <array>
#include <map>

#include "formats/json_output.hpp"
#include "gpuprobe/text.hpp"
#include "render/markup.hpp"
#include "render/svg/panel.hpp"

namespace gpuprobe::svg {
namespace {

constexpr double map_left = 58;
constexpr double side = 350;
constexpr std::size_t most_bins = 160;
constexpr int shades = 33;
constexpr std::size_t no_row = SIZE_MAX;

using Rgb = std::array<double, 3>;
/// From dark to light, through the hues of van der Walt and Smith's viridis.
constexpr std::array<Rgb, 5> rising{
    {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
constexpr std::array<Rgb, 5> about_zero{
    {{8, 69, 148}, {107, 174, 214}, {205, 205, 205}, {253, 160, 80}, {166, 54, 3}}};

std::string shade_colour(const std::array<Rgb, 5>& ramp, int shade) {
    const double place = 4.0 * shade / (shades - 1);
    const auto low = std::min<std::size_t>(static_cast<std::size_t>(place), 3);
    Strings parts;
    for (std::size_t part = 0; part < 3; ++part) {
        parts.push_back(number_text(std::lerp(ramp.at(low).at(part), ramp.at(low + 1).at(part),
                                              place - static_cast<double>(low)),
                                    0));
    }
    return "rgb(" + join(parts, ",") + ")";
}

/// An axis's values, each in a bin of its own unless there are too many.
class Bins {
  public:
    Bins(const Layer& layer, const std::string& axis) : cells_(layer.table->numbers(axis)) {
        RowIndices rows = layer.rows;
        std::erase_if(rows, [&](std::size_t row) { return !is_drawable(cells_[row]); });
        values_ = distinct_values(cells_, rows);
        each_ = std::max<std::size_t>((values_.size() + most_bins - 1) / most_bins, 1);
    }

    [[nodiscard]] std::size_t count() const {
        return std::max<std::size_t>((values_.size() + each_ - 1) / each_, 1);
    }
    [[nodiscard]] bool merges() const { return each_ > 1; }
    [[nodiscard]] bool is_even() const {
        return std::ranges::adjacent_find(values_, [&](double a, double b) {
                   return b - a != values_[1] - values_[0];
               }) == values_.end();
    }
    [[nodiscard]] std::size_t of_row(std::size_t row) const {
        return std::min<std::size_t>(
            (std::ranges::lower_bound(values_, cells_[row]) - values_.begin()) / each_,
            count() - 1);
    }
    [[nodiscard]] double middle(std::size_t bin) const {
        return side * (static_cast<double>(bin) + 0.5) / static_cast<double>(count());
    }
    [[nodiscard]] Strings names() const {
        Strings names;
        for (std::size_t i = 0; i < values_.size(); i += each_) {
            names.push_back(
                figure_text(values_[i]) +
                (merges() ? ".." + figure_text(values_[std::min(i + each_, values_.size()) - 1])
                          : ""));
        }
        return names;
    }
    /// About eight, on round values where the axis has them, and up to the last where it is uneven.
    [[nodiscard]] std::vector<std::pair<double, std::string>> ticks() const {
        std::size_t step = 1;
        while (values_.size() > 8 * step) {
            step *= 2;
        }
        std::vector<std::pair<double, std::string>> ticks;
        const std::size_t round = !values_.empty() && values_[0] == 1 ? step - 1 : 0;
        for (std::size_t i = is_even() ? round : (values_.size() - 1) % step; i < values_.size();
             i += step) {
            ticks.emplace_back(middle(i / each_), figure_text(values_[i]));
        }
        return ticks;
    }

  private:
    std::span<const double> cells_;
    std::vector<double> values_;
    std::size_t each_ = 1;
};

/// What all the layers of a panel are coloured by.
struct Palette {
    Range range;
    Scale::Kind kind = Scale::Kind::linear;
    const std::array<Rgb, 5>* ramp = &rising;
    Strings names;  ///< of a text's values, or else of the marks
};

class Mapper {
  public:
    Mapper(const Chart& chart, const Layer& layer, const Palette& palette, const std::string& title)
        : chart_(&chart),
          table_(layer.table),
          palette_(&palette),
          xs_(layer, chart.x),
          ys_(layer, chart.y),
          canvas_(title),
          top_(canvas_.height()),
          cells_(xs_.count() * ys_.count(), no_row) {
        for (const std::size_t row : layer.rows) {
            std::size_t& held = cells_[ys_.of_row(row) * xs_.count() + xs_.of_row(row)];
            held = held == no_row || weight(row) > weight(held) ? row : held;
        }
    }

    Canvas draw() {
        canvas_.box(map_left, top_, side, side, "blank");
        paint();
        for (const auto& [at, text] : xs_.ticks()) {
            canvas_.text(map_left + at, top_ + side + 16, text, "mid faint");
        }
        for (const auto& [at, text] : ys_.ticks()) {
            canvas_.text(map_left - 6, top_ + side - at + 4, text, "end faint");
        }
        canvas_.text(map_left + side / 2, top_ + side + 34, axis_label(chart_->x), "mid");
        canvas_.y_name(top_ + side / 2, axis_label(chart_->y));
        canvas_.grow_to(top_ + side + 40);
        if (is_text()) {
            std::vector<Key> keys;
            for (const std::string& name : palette_->names) {
                keys.push_back({name, keys.size(), Key::Look::square});
            }
            canvas_.legend(keys);
        } else {
            colour_bar();
            name_marks();
        }
        offer_values();
        if (!xs_.is_even() || !ys_.is_even()) {
            canvas_.remark("Not to scale: the values that were tried are unevenly spaced.");
        }
        if (xs_.merges() || ys_.merges()) {
            canvas_.remark("Each cell is the largest of its neighbours.");
        }
        return canvas_;
    }

  private:
    [[nodiscard]] const std::string& value() const { return chart_->values.front(); }
    [[nodiscard]] bool is_text() const { return table_->column(value()).type == CellType::text; }

    [[nodiscard]] std::string axis_label(const std::string& name) const {
        return with_unit(label_of(table_->column(name)), table_->column(name).unit);
    }

    [[nodiscard]] double weight(std::size_t row) const {
        return is_text() ? static_cast<double>(!table_->texts(value())[row].empty())
                         : std::fmax(std::abs(number_or_missing(*table_, value(), row)), -1);
    }

    /// Below 0 for none.
    [[nodiscard]] int shade_of(std::size_t row) const {
        if (row == no_row || (is_text() ? weight(row) == 0 : weight(row) < 0)) {
            return -1;
        }
        if (is_text()) {
            return static_cast<int>(
                std::ranges::find(palette_->names, table_->texts(value())[row]) -
                palette_->names.begin());
        }
        return static_cast<int>(std::lround(Scale(palette_->range, palette_->kind, 0, shades - 1)
                                                .at(table_->numbers(value())[row])));
    }

    /// One path for each shade, of a stroke for each run of cells.
    void paint() {
        std::vector<int> shown;
        std::ranges::transform(cells_, std::back_inserter(shown),
                               [&](std::size_t row) { return shade_of(row); });
        std::map<int, std::string> paths;
        for (std::size_t cell = 0, end = 0; cell < shown.size(); cell = end) {
            for (end = cell + 1; end % xs_.count() != 0 && shown[end] == shown[cell];) {
                ++end;
            }
            paths[shown[cell]] += "M" + std::to_string(cell % xs_.count()) + " " +
                                  std::to_string(cell / xs_.count()) + "h" +
                                  std::to_string(end - cell);
        }
        paths.erase(-1);
        const auto scale = [](const Bins& bins) {
            return number_text(side / static_cast<double>(bins.count()));
        };
        canvas_.add("<g transform=\"translate(" + px(map_left) + " " + px(top_ + side) + ")scale(" +
                    scale(xs_) + " -" + scale(ys_) + ")translate(0 .5)\">");
        for (const auto& [shade, steps] : paths) {
            const std::string colour = is_text()
                                           ? colour_class(shade)
                                           : "\" color=\"" + shade_colour(*palette_->ramp, shade);
            canvas_.add(join(Strings{"<path class=\"cells", colour, "\" d=\"", steps, "\"/>"}, ""));
        }
        canvas_.add("</g>");
    }

    void colour_bar() {
        constexpr double x = map_left + side + 10;
        const Scale scale(palette_->range, palette_->kind, top_ + side, top_);
        for (int shade = 0; shade < shades; ++shade) {
            const double low = top_ + side * (1 - std::max(shade - 0.5, 0.0) / (shades - 1));
            const double high =
                top_ + side * (1 - std::min(shade + 0.5, shades - 1.0) / (shades - 1));
            canvas_.add("<g color=\"" + shade_colour(*palette_->ramp, shade) + "\">");
            canvas_.box(x, high, 12, low - high + 0.3, "solid");
            canvas_.add("</g>");
        }
        for (const double tick : scale.ticks()) {
            canvas_.text(x + 16, scale.at(tick) + 4, figure_text(tick), "faint");
        }
    }

    /// Rings and numbers one of each mark's highest cells, away from the edges and the other rings.
    void name_marks() {
        Strings legend;
        std::vector<std::pair<double, double>> rings;
        for (const std::string& name : palette_->names) {
            std::vector<std::size_t> own;
            for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
                if (cells_[cell] != no_row && table_->texts(chart_->marks)[cells_[cell]] == name) {
                    own.push_back(cell);
                }
            }
            if (own.empty()) {
                continue;
            }
            const auto height = [&](std::size_t cell) { return weight(cells_[cell]); };
            const double highest = height(std::ranges::max(own, {}, height));
            std::erase_if(own, [&](std::size_t cell) { return height(cell) < 0.8 * highest; });
            const auto place = [&](std::size_t cell) {
                return std::pair(xs_.middle(cell % xs_.count()), ys_.middle(cell / xs_.count()));
            };
            const auto room = [&](std::size_t cell) {
                const auto [across, up] = place(cell);
                double least = 3 * std::min({across, up, side - across, side - up});
                for (const auto& [other_across, other_up] : rings) {
                    const double wide = across - other_across;
                    const double high = up - other_up;
                    // std::hypot would need glibc 2.35.
                    least = std::min(least, std::sqrt((wide * wide) + (high * high)));
                }
                return least;
            };
            rings.push_back(place(std::ranges::max(own, {}, room)));
            const double x = map_left + rings.back().first;
            const double y = top_ + side - rings.back().second;
            const std::string number = std::to_string(legend.size() + 1);
            canvas_.add(R"(<circle fill="none" stroke="#fff" r="5.5" cx=")" + px(x) + "\" cy=\"" +
                        px(y) + "\"/>");
            canvas_.text(x + (x < map_left + 24 ? 12 : -12), std::max(y - 4, top_ + 12), number,
                         "mid bold halo");
            legend.push_back(join(Strings{number, name}, "\u00A0"));
        }
        if (!legend.empty()) {
            canvas_.remark(axis_label(chart_->marks) + ": " + join(legend, ", "));
        }
    }

    /// For the page's script: a tip on each of so many cells would take megabytes.
    void offer_values() {
        const auto cell_json = [&](std::size_t row) {
            if (row == no_row || is_text()) {
                return row == no_row ? Json() : Json(table_->texts(value())[row]);
            }
            const std::string figure = figure_text(number_or_missing(*table_, value(), row));
            const std::string mark = mark_of(*chart_, *table_, row);
            return figure == "-" || !mark.empty()
                       ? Json(mark.empty() ? "not measured" : figure + " (" + mark + ")")
                       : Json::verbatim(figure);
        };
        const Json cells =
            Json::object({{"names", Json::array_of(Strings{chart_->x, chart_->y, value()})},
                          {"x", Json::array_of(xs_.names())},
                          {"y", Json::array_of(ys_.names())},
                          {"cells", Json::array_of(cells_, cell_json)}});
        canvas_.add("<g data-cells=\"" + xml_text(cells.text()) + "\">");
        canvas_.box(map_left, top_, side, side, "hot");
        canvas_.add("</g>");
    }

    const Chart* chart_;
    const Table* table_;
    const Palette* palette_;
    Bins xs_;
    Bins ys_;
    Canvas canvas_;
    double top_;
    RowIndices cells_;  ///< from the bottom left, the row that each shows
};

Palette palette_of(const Panel& panel) {
    const Chart& chart = *panel.chart;
    Palette palette;
    for (const Layer& layer : panel.layers) {
        const Table& table = *layer.table;
        const bool is_text = table.column(chart.values.front()).type == CellType::text;
        const Column* const named = table.find(is_text ? chart.values.front() : chart.marks);
        for (const std::size_t row : layer.rows) {
            palette.range.add(number_or_missing(table, chart.values.front(), row));
            const std::string name = named != nullptr ? table.texts(named->name)[row] : "";
            if (!name.empty() && palette.names.size() < colours &&
                std::ranges::count(palette.names, name) == 0) {
                palette.names.push_back(name);
            }
        }
    }
    std::ranges::sort(palette.names);
    palette.kind = chart.log_y ? Scale::Kind::decades : Scale::Kind::linear;
    if (chart.least_reach > 0) {
        const double reach =
            std::fmax(chart.least_reach, std::fmax(-palette.range.least, palette.range.most));
        palette.range = {-reach, reach};
        palette.ramp = &about_zero;
    }
    return palette;
}

}  // namespace

std::vector<Canvas> heat_maps(const Panel& panel) {
    const Palette palette = palette_of(panel);
    std::vector<Canvas> maps;
    maps.reserve(panel.layers.size());
    for (const Layer& layer : panel.layers) {
        maps.push_back(Mapper(*panel.chart, layer, palette,
                              layer.label.empty() ? panel.title : panel.title + "; " + layer.label)
                           .draw());
    }
    return maps;
}

}  // namespace gpuprobe::svg
