#pragma once

#include <string>
#include <vector>

#include "calibration/baseline.hpp"

namespace gpuprobe {

/// Throws `bad_input`.
std::vector<Baseline> parse_baselines(std::string text);

/// Those of the file, or the built-in ones if `path` is empty.
std::vector<Baseline> load_baselines(const std::string& path);

}  // namespace gpuprobe
