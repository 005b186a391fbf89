#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpuprobe/params.hpp"

/// A tile and its accesses as the user wrote them, in a file or in flags.
namespace gpuprobe {

struct TileField {
    std::string text;
    std::string place;  ///< for errors
};

struct TileFields {
    std::string place;
    std::map<std::string, TileField> by_name{};
};

struct TileText {
    /// The sizes, block, current, constraint and the bounds.
    TileFields tile;
    std::vector<TileFields> accesses{};
    std::map<std::string, TileField> definitions{};
};

inline Strings access_field_names() {
    return {"op", "width", "row", "col", "index", "stage", "steps", "weight", "active", "name"};
}

}  // namespace gpuprobe
