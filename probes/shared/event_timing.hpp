#pragma once

#include <span>
#include <vector>

#include "probes/shared/pattern_batch.hpp"

namespace gpuprobe {

/// Neighbouring patterns of a batch that are timed as one: every SM runs all of them, equally
/// often.
struct PatternGroup {
    std::size_t first = 0;
    std::size_t count = 1;
    double wavefronts = 1;  ///< the model's mean, which sizes the launches and does nothing else
};

/// Per warp instruction on one SM.
struct EventTiming {
    double cycles = 0;
    double spread_cycles = 0;
    double ns = 0;
    int samples = 0;
};

/// Times each group by CUDA events around full-grid launches of two lengths, which differ by about
/// `extra_cycles`, and converts with the clock that those launches ran at.
std::vector<EventTiming> time_by_events(const PatternBatch& batch,
                                        std::span<const PatternGroup> groups, double extra_cycles);

}  // namespace gpuprobe
