#pragma once

#include "kernels/compute/pipeline.hpp"
#include "probes/compute/compute.hpp"

/// The data of the chains in kernels/compute/pipeline.hpp, and what the host makes of them.
namespace gpuprobe::compute {

/// None is zero, and no two are alike.
std::vector<std::uint64_t> pipeline_starts(kernels::Operation operation);
std::uint64_t pipeline_operand(kernels::Operation operation);
/// What each lane must store after that many iterations.
std::vector<std::uint64_t> pipeline_results(kernels::Operation operation, kernels::Body body,
                                            int iterations);

}  // namespace gpuprobe::compute
