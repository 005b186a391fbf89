#pragma once

#include <string>

namespace gpuprobe {

/// The bytes of a JSON file as UTF-8 without a byte-order mark. UTF-16 and UTF-32 are known by
/// their mark, or by the zero bytes of the first character.
std::string to_utf8(std::string bytes);

/// Bytes that are not UTF-8 become U+FFFD.
std::string valid_utf8(const std::string& bytes);

}  // namespace gpuprobe
