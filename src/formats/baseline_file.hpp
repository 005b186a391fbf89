#pragma once

#include <string>
#include <vector>

#include "checks/baseline.hpp"

namespace gpuprobe {

/// The text of a baseline file.
std::string baselines_text(const std::vector<Baseline>& baselines);

/// Throws `bad_input`.
std::vector<Baseline> parse_baselines(std::string text);

/// Those of the file, or the built-in ones if `path` is empty.
std::vector<Baseline> load_baselines(const std::string& path);

}  // namespace gpuprobe
