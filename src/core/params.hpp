#pragma once

#include <span>
#include <string>
#include <string_view>

#include "gpuprobe/params.hpp"

namespace gpuprobe {

/// A parameter as the user gave it, in the syntax of --set.
struct Assignment {
    std::string name;
    std::string text;
};

/// `NAME=VALUES`.
Assignment parse_assignment(std::string_view text);

/// The parameter of that name in any spelling, or null.
const Parameter* find_parameter(std::span<const Parameter> parameters, std::string_view name);

/// Later assignments override earlier ones, and those the defaults. Throws `bad_input`.
Params resolve_params(std::span<const Parameter> parameters,
                      std::span<const Assignment> assignments);

/// The values in the syntax of --set.
std::string setting_text(const Setting& setting);

/// What a parameter accepts, for people.
std::string accepted_text(const Parameter& parameter);

}  // namespace gpuprobe
