#pragma once

#include "advise/tile.hpp"

namespace gpuprobe {

/// The user's layout, which is a C expression or what CuTe prints, as an expression in
/// `variables_of` the tile and nothing else. Throws `bad_input`.
CurrentLayout current_layout(const TileField& given, const Tile& tile,
                             const Definitions& definitions);

}  // namespace gpuprobe
