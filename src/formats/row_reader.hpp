#pragma once

#include <string_view>
#include <vector>

#include "formats/json_text.hpp"
#include "gpuprobe/table.hpp"

namespace gpuprobe {

/// The array of row objects at `rows` in strict JSON. Cells go straight into their columns, since a
/// tree of them would take ten times the memory. Throws `bad_input`.
Table read_rows(std::string_view text, const ArraySpan& rows, const std::vector<Column>& columns);

}  // namespace gpuprobe
