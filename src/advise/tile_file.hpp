#pragma once

#include <string>
#include <string_view>

#include "advise/tile_text.hpp"

/// Both throw `bad_input`. They check the keys, and leave the values to the model.
namespace gpuprobe {

/// `source` begins every place.
TileText parse_tile(std::string text, const std::string& source);

/// `load,row=lane,col=i,steps=32`.
TileFields parse_access(std::string_view text, const std::string& place);

}  // namespace gpuprobe
