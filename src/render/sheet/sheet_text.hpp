#pragma once

#include "render/sheet/sheet.hpp"
#include "render/terminal/screen.hpp"

/// A data sheet at the terminal, as Markdown and as CSV.
namespace gpuprobe {

Lines sheet_lines(const Sheet& sheet, const Screen& screen);

std::string sheet_markdown(const Sheet& sheet);

/// A row for each line, with unrounded numbers in its unit, and then one for each rule.
std::string sheet_csv(const Sheet& sheet);

/// Whether the text starts as one of those two does.
bool is_sheet(std::string_view text);

}  // namespace gpuprobe
