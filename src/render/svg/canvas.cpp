#include "render/svg/canvas.hpp"

#include <algorithm>
#include <array>

#include "core/labels.hpp"
#include "gpuprobe/text.hpp"
#include "render/markup.hpp"
#include "render/terminal/screen.hpp"

namespace gpuprobe::svg {
namespace {

constexpr double line_height = 17;
constexpr auto line_letters = static_cast<std::size_t>((width - 16) / letter);

std::string tip_element(const std::string& tag, const std::string& tip) {
    return tip.empty() ? "/>" : "><title>" + xml_text(tip) + "</title></" + tag + ">";
}

}  // namespace

// The colours are Okabe and Ito's, lightened for the dark.
const char* const styles = R"css(
.chart{font:12px system-ui,sans-serif;color:#1b1f24}
.chart .paper{fill:#fff}.chart text{fill:currentColor}
.chart .mid{text-anchor:middle}.chart .end{text-anchor:end}.chart .bold{font-weight:600}
.chart .faint{color:#59636e}.chart .halo{paint-order:stroke;stroke:#fff;stroke-width:3px;stroke-linejoin:round}
.chart .grid{stroke:#e3e6ea}.chart .rule{stroke:currentColor;fill:none}
.chart .curve{fill:none;stroke:currentColor;stroke-width:1.5;stroke-linejoin:round}
.chart .dashes{fill:none;stroke:currentColor;stroke-width:1.2;stroke-dasharray:4 3;stroke-opacity:.65}
.chart .s1{stroke-dasharray:1.5 2.5}.chart .s2{stroke-dasharray:9 2}.chart .solid{fill:currentColor}.chart .pale{fill:currentColor;fill-opacity:.45}
.chart .dot{fill:currentColor;stroke:transparent;stroke-width:6}.chart .blank{fill:#eef0f3}
.chart .cells{stroke:currentColor;shape-rendering:crispEdges}.chart .hot{fill:transparent}
.chart .c0{color:#0072b2}.chart .c1{color:#d55e00}.chart .c2{color:#009e73}.chart .c3{color:#cc79a7}
.chart .c4{color:#e69f00}.chart .c5{color:#56b4e9}.chart .c6{color:#555}
@media (prefers-color-scheme:dark){
.chart{color:#e6e9ed}.chart .paper{fill:#14181d}.chart .faint{color:#9ba5b0}.chart .halo{stroke:#14181d}
.chart .grid{stroke:#2c333b}.chart .blank{fill:#232930}
.chart .c0{color:#3d9be0}.chart .c1{color:#f07a24}.chart .c2{color:#1fb98c}.chart .c3{color:#dd94bd}
.chart .c4{color:#f0e442}.chart .c5{color:#a5dcfa}.chart .c6{color:#bbb}}
)css";

bool is_drawable(double value) {
    return std::abs(value) < 1e18;
}

std::string figure_text(double value, const std::string& unit) {
    if (!is_drawable(value)) {
        return "-";
    }
    if (unit == "bytes" && value >= 0) {
        return size_text(value);
    }
    const double digits = value == 0 ? 1 : std::floor(std::log10(std::abs(value))) + 1;
    return number_text(value, static_cast<int>(std::clamp(4 - digits, 0.0, 6.0)));
}

double text_width(const std::string& text) {
    const auto broad = std::ranges::count_if(
        text, [](char c) { return c == 'm' || c == 'w' || c == 'M' || c == 'W'; });
    return letter * (static_cast<double>(width_of(text)) + 0.6 * static_cast<double>(broad));
}

std::string px(double pixels) {
    return number_text(pixels, 1);
}

std::string colour_class(std::size_t colour) {
    return colour == ink ? "" : " c" + std::to_string(colour % colours);
}

std::string stroke_class(std::size_t place) {
    return " s" + std::to_string(place % 3);
}

void Range::add(double value) {
    if (is_drawable(value)) {
        least = std::fmin(least, value);
        most = std::fmax(most, value);
    }
}

Scale::Scale(Range range, Kind kind, double from, double to)
    : range_(range),
      kind_(range.least > 0 || kind < Kind::octaves ? kind : Kind::linear),
      from_(from),
      to_(to) {
    if (is_missing(range.least)) {
        range_ = {0, 1};
    } else if (range.most - range.least <= 1e-9 * std::max(1.0, std::abs(range.most))) {
        const double half = range.least == 0 ? 1 : std::abs(range.least) / 2;
        range_ = {range.least == 0 ? 0 : range.least - half, range.least + half};
    }
}

double Scale::along(double value) const {
    return kind_ < Kind::octaves ? value : std::log2(value);
}

bool Scale::holds(double value) const {
    return is_drawable(value) && (kind_ < Kind::octaves || value > 0);
}

double Scale::at(double value) const {
    const double kept = std::clamp(value, range_.least, range_.most);
    return from_ + (to_ - from_) * (along(kept) - along(range_.least)) /
                       (along(range_.most) - along(range_.least));
}

std::vector<double> Scale::ticks() const {
    constexpr double most_ticks = 6;
    std::vector<double> ticks;
    const double span = along(range_.most) - along(range_.least);
    const auto take = [&](double step, auto value_of, double first, double last) {
        const double lowest = std::ceil(first / step - 1e-9);
        for (int i = 0; i < 40 && (lowest + i) * step <= last + 1e-9 * step; ++i) {
            ticks.push_back(value_of((lowest + i) * step));
        }
    };
    if (kind_ == Kind::octaves && span >= 2) {
        take(
            std::ceil(span / most_ticks), [](double power) { return std::exp2(power); },
            along(range_.least), along(range_.most));
    } else if (kind_ == Kind::decades && span >= 2) {
        // Thirds of a decade, as 1, 2 and 5.
        const auto rounded = [](double third) {
            const double decade = std::floor(third / 3);
            return std::array{1, 2, 5}.at(static_cast<std::size_t>(third - 3 * decade)) *
                   std::pow(10, decade);
        };
        take(span < 9 ? 1 : 3 * std::ceil(span / 24), rounded, 3 * std::log10(range_.least) - 1,
             3 * std::log10(range_.most) + 1);
        std::erase_if(ticks,
                      [&](double tick) { return tick < range_.least || tick > range_.most; });
    } else {
        const double rough = (range_.most - range_.least) / most_ticks;
        const double power = std::pow(10, std::floor(std::log10(rough)));
        const std::array steps{power, 2 * power, 5 * power, 10 * power};
        const double step = kind_ == Kind::bytes
                                ? std::exp2(std::ceil(std::log2(rough)))
                                : *std::ranges::lower_bound(std::span(steps).first(3), rough);
        take(
            std::max(step, kind_ == Kind::counts || kind_ == Kind::bytes ? 1.0 : 0.0),
            [](double value) { return value + 0.0; }, range_.least, range_.most);
    }
    return ticks;
}

Canvas::Canvas(std::string title) : title_(std::move(title)) {
    for (const std::string& part : wrapped(clipped(title_, 3 * line_letters), line_letters - 8)) {
        text(8, height_ += line_height, part, "bold");
    }
    height_ += 14;
}

void Canvas::subtitle(const std::string& line) {
    text(8, height_ + 2, clipped(line, line_letters), "faint");
    height_ += line_height;
}

void Canvas::text(double x, double y, const std::string& text, const std::string& look) {
    add("<text x=\"" + px(x) + "\" y=\"" + px(y) + "\" class=\"" + look + "\">" + xml_text(text) +
        "</text>");
}

void Canvas::line(double x1, double y1, double x2, double y2, const std::string& look) {
    add("<path class=\"" + look + "\" d=\"M" + px(x1) + " " + px(y1) + "L" + px(x2) + " " + px(y2) +
        "\"/>");
}

void Canvas::box(double x, double y, double wide, double high, const std::string& look,
                 const std::string& tip) {
    add("<rect class=\"" + look + "\" x=\"" + px(x) + "\" y=\"" + px(y) + "\" width=\"" + px(wide) +
        "\" height=\"" + px(high) + "\"" + tip_element("rect", tip));
}

void Canvas::marker(double x, double y, std::size_t shape, std::size_t colour, double radius,
                    const std::string& tip) {
    const std::string look = "class=\"dot" + colour_class(colour) + "\" ";
    if (shape == 0) {
        add("<circle " + look + "cx=\"" + px(x) + "\" cy=\"" + px(y) + "\" r=\"" + px(radius) +
            "\"" + tip_element("circle", tip));
        return;
    }
    // Triangles and squares, each turned four ways or two.
    constexpr std::array<std::pair<int, double>, 7> shapes{
        {{3, 0}, {4, 0.5}, {3, 0.5}, {4, 0}, {3, 0.25}, {3, 0.75}, {5, 0}}};
    const auto [corners, turn] = shapes.at((shape - 1) % shapes.size());
    std::string path;
    for (int corner = 0; corner < corners; ++corner) {
        const double angle = 6.2832 * (corner + turn) / corners;
        path += (corner == 0 ? "M" : "L") + px(x + 1.5 * radius * std::sin(angle)) + " " +
                px(y - 1.5 * radius * std::cos(angle));
    }
    add("<path " + look + "d=\"" + path + "z\"" + tip_element("path", tip));
}

void Canvas::x_axis(const Scale& scale, double top, double bottom, const std::string& name,
                    const std::string& unit) {
    for (const double tick : scale.ticks()) {
        const std::string label = figure_text(tick, unit);
        line(scale.at(tick), top, scale.at(tick), bottom + 4, "grid");
        text(std::min(scale.at(tick), width - letter * static_cast<double>(label.size()) / 2 - 2),
             bottom + line_height, label, "mid faint");
    }
    line(scale.from(), bottom, scale.to(), bottom, "rule faint");
    const std::string label = clipped(with_unit(name, unit), 56);
    text(std::min((scale.from() + scale.to()) / 2, width - text_width(label) / 2 - 8),
         bottom + 2 * line_height, label, "mid");
    height_ = bottom + 2 * line_height + 6;
}

void Canvas::y_axis(const Scale& scale, double left, double right, const std::string& name,
                    const std::string& unit) {
    for (const double tick : scale.ticks()) {
        line(left - 4, scale.at(tick), right, scale.at(tick), "grid");
        text(left - 7, scale.at(tick) + 4, figure_text(tick, unit), "end faint");
    }
    y_name((scale.from() + scale.to()) / 2, with_unit(name, unit));
}

void Canvas::y_name(double middle, const std::string& name) {
    add("<g transform=\"rotate(-90)\">");
    text(-middle, 14, clipped(name, 44), "mid");
    add("</g>");
}

void Canvas::legend(const std::vector<Key>& keys) {
    double x = width;
    for (const Key& key : keys) {
        const std::string shown = clipped(key.text, line_letters - 4);
        const double wide = 34 + text_width(shown);
        if (x + wide > width) {
            x = 8;
            height_ += line_height;
        }
        const double y = height_ - 4;
        if (key.look == Key::Look::square) {
            box(x + 4, y - 5, 10, 10, "solid" + colour_class(key.colour));
        } else if (key.look == Key::Look::dashes) {
            line(x, y, x + 18, y, "dashes" + colour_class(key.colour));
        } else {
            line(
                x, y, x + 18, y,
                "curve" + (key.colour == ink ? stroke_class(key.shape) : colour_class(key.colour)));
            marker(x + 9, y, key.shape, key.colour, 3);
        }
        text(x + 22, height_, shown);
        x += wide;
    }
    height_ += keys.empty() ? 0 : 6;
}

void Canvas::remark(const std::string& remark) {
    for (const std::string& part : wrapped(remark, line_letters)) {
        text(8, height_ += line_height, part, "faint");
    }
    height_ += 6;
}

}  // namespace gpuprobe::svg
