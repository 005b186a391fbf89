#pragma once

#include <span>

#include "compare/comparison.hpp"
#include "formats/json_output.hpp"
#include "render/ci/job_summary.hpp"

/// What `compare OLD NEW` says of each pair.
namespace gpuprobe {

ReportSection pair_section(const ComparedPair& compared);
Json pair_json(const ComparedPair& compared);

/// What differs in the environment, over all pairs.
Strings environment_notes(std::span<const ComparedPair> pairs);

}  // namespace gpuprobe
