#pragma once

#include <span>
#include <vector>

#include "calibration/baseline.hpp"
#include "io/files.hpp"
#include "runner/outcome.hpp"

/// Judges stored results afresh.
namespace gpuprobe {

/// Throws `bad_input`, and `Exit::inconclusive` for a prediction.
Result recheck_file(const fs::path& path, std::span<const Baseline> baselines);

struct Rechecked {
    std::vector<Outcome> outcomes;
    /// Files in a folder that were not judged, each with the reason.
    std::vector<std::pair<std::string, std::string>> passed_over;
};

/// Files, and folders with all that is below them.
Rechecked recheck_paths(const Words& paths, std::span<const Baseline> baselines, bool strict);

}  // namespace gpuprobe
