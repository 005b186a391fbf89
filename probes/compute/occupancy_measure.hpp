#pragma once

#include <span>

#include "gpuprobe/probe.hpp"
#include "kernels/common/timed_loop.hpp"

namespace gpuprobe {

/// What the blocks of one launch show, for the median SM.
struct Residence {
    double blocks = missing;  ///< the most that were there at once
    /// While the SM was kept full: from its first block's start to its last one's.
    double cycles_per_block = missing;
};

Residence residence_of(std::span<const kernels::Span> spans);

void measure_occupancy(const Params& params, Gpu& gpu, Table& table);

}  // namespace gpuprobe
