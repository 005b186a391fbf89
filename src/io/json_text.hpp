#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpuprobe {

/// JSON as people write it, made strict: comments and trailing commas become spaces, so that every
/// place stays where it was. Throws `bad_input` for a repeated key, and for nesting past 32 levels.
std::string strict_json(std::string text);

/// "line 3, column 14".
std::string place_in(std::string_view text, std::size_t offset);

}  // namespace gpuprobe
