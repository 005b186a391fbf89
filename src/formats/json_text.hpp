#pragma once

#include <string>
#include <string_view>

namespace gpuprobe {

/// Turns comments and trailing commas, which the JSON library refuses, into spaces, so that every
/// place stays where it was.
std::string strict_json(std::string text);

/// "line 3, column 14".
std::string place_in(std::string_view text, std::size_t offset);

}  // namespace gpuprobe
