#pragma once

#include <span>
#include <vector>

#include "kernels/compute/pipeline.hpp"

/// The data of the chains in kernels/compute/pipeline.hpp, and what the host makes of them.
namespace gpuprobe {

/// x x + this wanders over -2 to 2 for ever, so that a result depends on every step before it.
inline constexpr double chaotic_addend = -1.9;

/// None is zero, and no two are alike.
std::vector<std::uint64_t> pipeline_starts(kernels::Operation operation);
std::uint64_t pipeline_operand(kernels::Operation operation);

/// What each lane must hand in after that many timed laps.
std::vector<std::uint64_t> pipeline_results(kernels::Operation operation, kernels::Body body,
                                            int laps);

/// Exactly, but for an approximate instruction.
bool pipeline_agrees(kernels::Operation operation, std::span<const std::uint64_t> lanes,
                     std::span<const std::uint64_t> threads);

}  // namespace gpuprobe
