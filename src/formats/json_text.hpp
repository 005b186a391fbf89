#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace gpuprobe {

/// JSON as people write it, made strict: comments and trailing commas become spaces, so that every
/// place stays where it was. Throws `bad_input` for a repeated key, and past the limits on nesting,
/// keys and items.
std::string strict_json(std::string text);

/// Where an array stands in a text, its brackets included.
struct ArraySpan {
    std::size_t offset = 0;
    std::size_t size = 0;
    std::size_t items = 0;
};

/// The same in place. It also finds the outermost object's member `key`, if that is a whole array.
std::optional<ArraySpan> make_strict(std::string& text, std::string_view key);

/// "line 3, column 14".
std::string place_in(std::string_view text, std::size_t offset);

}  // namespace gpuprobe
