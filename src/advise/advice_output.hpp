#pragma once

#include <string>

#include "advise/verification.hpp"
#include "render/terminal/screen.hpp"

namespace gpuprobe {

/// What to do, a sentence each: the advice, and what falls short.
Strings verdict_texts(const Advice& advice);

/// Whether any layout has a measured total.
bool was_measured(const Advice& advice);

/// C++ that defines `tile_index`.
Lines function_lines(const Layout& layout);

/// That function, the size and the alignment to declare, and what TMA and CuTe call the layout.
Lines code_lines(const Advice& advice, const Candidate& candidate);

Lines advice_lines(const Advice& advice, const Verification& verification, const Screen& screen);

std::string advice_document(const Advice& advice, const Verification& verification, Exit code);

}  // namespace gpuprobe
