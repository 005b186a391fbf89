#pragma once

#include <string>

#include "gpuprobe/params.hpp"
#include "gpuprobe/table.hpp"

/// Columns and cells in words, for charts and sentences.
namespace gpuprobe {

/// Its own label, or else its name without the unit: "Latency" for latency_cycles.
std::string label_of(const Column& column);

/// That within a sentence: "latency", but "SM".
std::string noun_of(const Column& column);

/// "Latency (cycles)".
std::string with_unit(const std::string& label, const std::string& unit);

/// Those cells of a row: "load, width 4 B, 2 stages". A text stands alone, unless its column
/// has a label of its own.
std::string cells_in_words(const Table& table, const Strings& columns, std::size_t row);

}  // namespace gpuprobe
