#pragma once

#include "formats/json_input.hpp"
#include "formats/json_output.hpp"
#include "gpuprobe/result.hpp"

/// What a result file says of its own probe.
namespace gpuprobe {

Json description_json(const Description& description);

/// For a result whose probe this build lacks, so that nothing in it can be taken for granted.
/// Both throw `bad_input`.
Description description_from(const JsonNode& document, const Table& table);
Params undeclared_params(const JsonNode& document);

}  // namespace gpuprobe
