#pragma once

#include <string>

#include "advise/verification.hpp"
#include "render/terminal/screen.hpp"

namespace gpuprobe {

/// What to do, a sentence each: the advice, and what falls short.
Strings verdict_texts(const Advice& advice);

/// Whether any layout has a measured total.
bool was_measured(const Advice& advice);

/// "32 x 32 elements of 4 B", "3 stages of 512 elements of 4 B".
std::string shape_text(const Tile& tile);

/// "992 wavefronts more than the ideal of 64 (16.5 times as many)".
std::string excess_text(double wavefronts, double ideal);

/// C++ that defines `NAME_elements` and `NAME_alignment`.
std::string sizes_line(const std::string& name, std::int32_t elements, int alignment_bytes);

/// C++ that defines `NAME_index`.
Lines function_lines(const Tile& tile, const Layout& layout, const std::string& name = "tile");

/// That function, the size and the alignment to declare, and what TMA and CuTe call the layout.
Lines code_lines(const Advice& advice, const Candidate& candidate,
                 const std::string& name = "tile");

Lines advice_lines(const Advice& advice, const Verification& verification, const Screen& screen);

std::string advice_document(const Advice& advice, const Verification& verification, Exit code);

}  // namespace gpuprobe
