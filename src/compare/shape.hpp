#pragma once

#include <span>

#include "compare/difference.hpp"

namespace gpuprobe {

/// Holds the curves of one metric against each other, each scaled to run from 0 to 1, so that a
/// GPU's own constants drop out. A curve runs along the last key that varies.
ColumnChange by_shape(const Measurement& before, const Measurement& after, std::size_t metric,
                      std::span<const JoinedRow> rows);

}  // namespace gpuprobe
