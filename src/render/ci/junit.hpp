#pragma once

#include <string>

#include "render/ci/job_summary.hpp"

namespace gpuprobe {

/// A test suite for each section. What is inconclusive is an error, since CI pages show a skip as
/// green; and the file shows a failure or an error whenever the exit code is not 0.
std::string junit_text(const Report& report);

}  // namespace gpuprobe
