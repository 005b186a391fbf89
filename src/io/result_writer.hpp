#pragma once

#include <string>

#include "gpuprobe/result.hpp"
#include "io/json_output.hpp"

namespace gpuprobe {

/// The text of a result file.
std::string result_text(const Result& result);

// Its parts, which other documents share.
Json params_json(const Params& params);
Json device_json(const Device& device);
Json health_json(const Health& health);
Json column_json(const Column& column);
Json findings_json(const std::vector<Finding>& findings);
Json calibration_json(const Calibration& calibration);

}  // namespace gpuprobe
