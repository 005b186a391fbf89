#pragma once

#include <span>

#include "calibration/difference.hpp"

namespace gpuprobe {

/// Holds the curves of one track against each other, each scaled to run from 0 to 1, so that a
/// GPU's own constants drop out. A curve runs along the last key that varies.
ColumnChange by_shape(const Sheet& before, const Sheet& after, std::size_t track,
                      std::span<const JoinedRow> rows);

}  // namespace gpuprobe
