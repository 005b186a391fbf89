#pragma once

#include <span>

#include "calibration/comparison.hpp"
#include "io/json_output.hpp"
#include "io/report.hpp"

/// What `compare OLD NEW` says of each pair.
namespace gpuprobe {

ReportSection pair_section(const ComparedPair& compared);
Json pair_json(const ComparedPair& compared);

/// What differs in the environment, over all pairs.
Words environment_notes(std::span<const ComparedPair> pairs);

}  // namespace gpuprobe
