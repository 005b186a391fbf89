#pragma once

#include "advise/tile.hpp"

namespace gpuprobe {

/// Works out its steps, and adds it to the task's. One by TMA or wgmma has no lanes, and constrains
/// the task instead. Throws `bad_input`.
void add_access(LayoutTask& task, const TileFields& fields, const Definitions& definitions,
                std::int64_t& steps_so_far);

}  // namespace gpuprobe
