#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpuprobe/params.hpp"

namespace gpuprobe {

/// A picture of some columns, at the terminal and on the page. A probe names them by their typed
/// objects. A chart whose figures are all null is left out.
struct Chart {
    enum class Kind : std::uint8_t {
        curves,     ///< each of `values` against `x`, once for every combination of the other axes
        bars,       ///< the first of `values`, row by row
        heat_map,   ///< the first of `values`, a number or a text, over the axes `x` and `y`
        timelines,  ///< the series in the first of `values`, row by row, as a share of `y`
    };
    Kind kind = Kind::curves;
    Strings values{};
    std::string x{};
    std::string y{};
    /// The axis that `x` follows, if it is none itself.
    std::string along{};
    /// Axes whose values each get a panel.
    Strings panels{};
    /// For each of `values`, what the model expects; or else the value's distance from that.
    Strings expected{};
    Strings residuals{};
    /// What a prediction shows in place of `values`.
    Strings model{};
    /// What the terminal shows in place of `values`, since all its curves have one scale.
    Strings terminal{};
    /// Text that names rows: the levels of a curve, the ridges of a map, or a bar.
    std::string marks{};
    bool log_x = false;
    bool log_y = false;  ///< for a heat map, of its colours
    /// A heat map too large for the window shows its corner, where merging would hide its pattern.
    bool corner = false;
    /// A heat map about zero, whose colours reach at least this far, so that noise stays pale.
    double least_reach = 0;
    /// Only the rows with this cell, as "sweep=spills".
    std::string only{};
    std::string title{};
};

/// How a result is shown. The page has every chart. The terminal has the first, or lists the rows
/// if they are few or the chart is of bars or timelines.
struct View {
    std::vector<Chart> charts{};
    Strings listed{};  ///< by default the axes and the metrics
    int decimals = 2;  ///< of the listed numbers
    /// If it is given, the terminal always lists the rows, with a bar for this column.
    std::string barred{};
    /// Under the listing, the worst row's `lanes` over the banks of shared memory.
    bool shows_banks = false;
};

}  // namespace gpuprobe
