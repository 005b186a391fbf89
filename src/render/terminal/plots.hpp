#pragma once

#include "gpuprobe/result.hpp"
#include "model/bank_picture.hpp"
#include "render/terminal/screen.hpp"

namespace gpuprobe {

/// The least room in which every plot can be drawn.
inline constexpr std::size_t least_plot_lines = 4;

/// The plot in at most `lines` lines of the screen's width. Where several rows fall on one
/// character, it shows the highest, so that no spike is lost.
Lines plot_lines(const Result& result, const Screen& screen, std::size_t lines);

/// With the stacks cut down so that it takes `lines` lines, or as few more as it can.
Lines stack_lines(const Stacks& stacks, const Screen& screen, std::size_t lines);

}  // namespace gpuprobe
