#include <array>
#include <cmath>

#include "render/main_chart.hpp"
#include "render/terminal/plot_kinds.hpp"

namespace gpuprobe {
namespace {

constexpr std::string_view ramp = " .:-=+*#%@";
/// Of the 256 terminal colours; each is lighter than the last, so the order needs no colour vision.
constexpr std::array<int, ramp.size()> palette{233, 17, 54, 90, 126, 162, 203, 209, 221, 230};
constexpr int unmeasured_colour = 243;

class Shades {
  public:
    explicit Shades(std::span<const double> values) {
        for (const double value : values) {
            low_ = std::fmin(low_, value);
            high_ = std::fmax(high_, value);
        }
    }

    [[nodiscard]] char character(double value) const {
        return is_missing(value) ? '?' : ramp[level(value)];
    }
    [[nodiscard]] int colour(double value) const {
        return is_missing(value) ? unmeasured_colour : palette[level(value)];
    }

    [[nodiscard]] std::string legend(const Screen& screen) const {
        std::string scale;
        for (const int shade : palette) {
            scale += "\x1b[48;5;" + std::to_string(shade) + "m ";
        }
        scale = screen.colour ? scale + "\x1b[0m" : "[" + std::string(ramp) + "]";
        return number_text(low_, 1) + " " + scale + " " + number_text(high_, 1);
    }

  private:
    [[nodiscard]] std::size_t level(double value) const {
        // A range of mere noise is not stretched over the scale.
        const double range = std::max({high_ - low_, 0.2 * std::abs(high_), 1e-9});
        const double share = (value - low_) / range;
        return share > 0 && share <= 1
                   ? static_cast<std::size_t>(std::lround(share * (ramp.size() - 1)))
                   : 0;
    }

    double low_ = missing;
    double high_ = missing;
};

/// One line, whose characters may each show two cells, one above the other.
std::string shaded_line(std::span<const double> upper, std::span<const double> lower,
                        const Shades& shades, const Screen& screen, std::size_t width) {
    std::string line;
    for (std::size_t x = 0; x < upper.size(); ++x) {
        if (!screen.colour) {
            line.append(width, shades.character(upper[x]));
            continue;
        }
        const std::string below =
            lower.empty() ? "49" : "48;5;" + std::to_string(shades.colour(lower[x]));
        line += "\x1b[38;5;" + std::to_string(shades.colour(upper[x])) + ";" + below + "m";
        line += repeated(screen.unicode ? "▀" : " ", width);
    }
    return screen.colour ? line + "\x1b[0m" : line;
}

}  // namespace

Lines heat_map_lines(const Table& table, const Chart& plot, const Screen& screen,
                     std::size_t lines) {
    constexpr std::size_t gutter = 7;
    const std::size_t stacked = screen.colour && screen.unicode ? 2 : 1;
    const Bins xs(table, plot.x, screen.columns - gutter - 1, 3, plot.corner);
    const Bins ys(table, plot.y, (lines - 2) * stacked, 1, plot.corner);
    const auto values = table.numbers(plot.values.front());
    std::vector<std::vector<double>> grid(ys.count(), std::vector<double>(xs.count(), missing));
    bool cut = false;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const std::size_t x = xs.of_row(row);
        const std::size_t y = ys.of_row(row);
        if (x < xs.count() && y < ys.count()) {
            grid[y][x] = std::fmax(grid[y][x], values[row]);
        } else {
            cut = true;
        }
    }

    const Shades shades(values);
    const std::size_t merged = xs.per_bin() * ys.per_bin();
    const std::string title =
        label_of(table.column(plot.values.front())) + " by " + nouns_of(table, {plot.y}) +
        " (down) and " + nouns_of(table, {plot.x}) +
        (merged > 1 ? "; highest of " + std::to_string(merged) : "") + (cut ? "; a corner" : "");
    constexpr std::size_t legend_width = 24;
    Lines map{clipped(title, screen.columns - legend_width) + "  " + shades.legend(screen)};
    for (std::size_t y = 0; y < ys.count(); y += stacked) {
        const std::size_t under = y + stacked - 1;
        const auto lower = under < ys.count() ? std::span(grid[under]) : std::span<double>();
        map.push_back(padded_left(clipped(ys.label(y), gutter - 2), gutter - 2) + " |" +
                      shaded_line(grid[y], lower, shades, screen, xs.width()) + "|");
    }
    map.push_back(std::string(gutter, ' ') + clipped(xs.ruler(), screen.columns - gutter));
    return map;
}

}  // namespace gpuprobe
