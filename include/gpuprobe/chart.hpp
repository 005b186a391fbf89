#pragma once

#include <cstdint>
#include <string>

#include "gpuprobe/params.hpp"

namespace gpuprobe {

/// A drawing in the report. Every name is a column's; a chart whose figures are all null is left
/// out.
struct Chart {
    enum class Kind : std::uint8_t {
        curves,     ///< each of `values` against `x`, once for every combination of the other axes
        bars,       ///< the first of `values`, row by row
        heat_map,   ///< the first of `values`, a number or a text, over the axes `x` and `y`
        timelines,  ///< the series in the first of `values`, row by row, as a share of `y`
    };
    Kind kind = Kind::curves;
    Strings values;
    std::string x{};
    std::string y{};
    /// The axis that `x` follows, if it is none itself.
    std::string along{};
    /// Axes whose values each get a panel.
    Strings panels{};
    /// For each of `values`, what the model expects; or else the value's distance from that.
    Strings expected{};
    Strings residuals{};
    /// Text that names rows: the levels of a curve, the ridges of a map, or a bar.
    std::string marks{};
    bool log_x = false;
    bool log_y = false;  ///< for a heat map, of its colours
    /// A heat map about zero, whose colours reach at least this far, so that noise stays pale.
    double least_reach = 0;
    /// Only the rows with this cell, as "sweep=spills".
    std::string only{};
    std::string title{};
};

}  // namespace gpuprobe
