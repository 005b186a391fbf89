#pragma once

#include "render/sheet/sheet.hpp"

namespace gpuprobe::page {

/// Each figure links to the section of the probe that measured it.
std::string sheet_html(const Sheet& sheet);

}  // namespace gpuprobe::page
