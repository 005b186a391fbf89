#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "gpuprobe/error.hpp"

/// The JSON library's parser, with limits, and with a result's rows streamed past the document.
namespace gpuprobe {

/// Takes the items of the outermost object's "rows", since a tree of them would take ten times the
/// memory of a table. The document then holds an empty array in their place.
struct RowReceiver {
    /// Given the members before them. False ends the parsing there.
    std::function<bool(const nlohmann::json& head)> begin;
    std::function<void(const std::string& key, const nlohmann::json& value)> cell;
    /// Given an empty object, or whatever stands in the row's place.
    std::function<void(const nlohmann::json& row)> end_row;
};

struct ParsedJson {
    nlohmann::json document;  ///< after an error, all that was read before it
    std::optional<Error> error;
};

/// Takes comments and trailing commas. A repeated key is an error, and so is passing the limits on
/// nesting, keys and items; each has its line and column.
ParsedJson parse_json(std::string text, const RowReceiver* rows = nullptr);

}  // namespace gpuprobe
