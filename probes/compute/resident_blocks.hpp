#pragma once

#include "kernels/compute/resident.hpp"
#include "probes/compute/compute.hpp"

/// The host's side of kernels/compute/resident.hpp.
namespace gpuprobe::compute {

/// What the blocks of one launch show, for the median SM.
struct Residence {
    double blocks = missing;  ///< the most that were there at once
    /// While the SM was kept full: from its first block's start to its last one's.
    double cycles_per_block = missing;
};

Residence residence_of(std::span<const kernels::Span> spans);

std::vector<std::uint32_t> ring_words();
/// Checks threads from all over the grid, the last one included.
void verify_resident(const kernels::Resident& resident, std::span<const std::uint32_t> ring);

/// The resources that have no room for one block more.
std::string limits_of(Bench& bench, const kernels::TimedLoop& loop,
                      const kernels::ResidentFacts& facts);

}  // namespace gpuprobe::compute
