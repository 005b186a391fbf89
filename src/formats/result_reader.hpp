#pragma once

#include <optional>
#include <string>

#include "formats/files.hpp"
#include "formats/json_input.hpp"
#include "gpuprobe/result.hpp"

namespace gpuprobe {

/// Findings come back as sentences, without their values. Throws `bad_input`.
Result parse_result(std::string text);

/// Whether the text is meant as a result, be it whole or damaged.
bool looks_like_result(std::string_view text);

/// The probe, source, parameters and environment alone, without the cost of reading the rows.
/// Nothing, if the file is not a readable result.
std::optional<Result> read_result_head(const fs::path& path);

Device device_from(const JsonNode& node);
Health health_from(const JsonNode& node);

}  // namespace gpuprobe
