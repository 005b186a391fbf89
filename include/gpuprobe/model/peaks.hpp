#pragma once

#include <string_view>

#include "gpuprobe/result.hpp"

/// What NVIDIA's data sheets allow an SM in a cycle. These are the architecture's: a GeForce
/// card or an export model may have less. For an architecture that is not listed they are missing.
namespace gpuprobe {

/// 90 for compute capability 9.0; 0 if it is not known.
int sm_version(const Device& device);

/// Four schedulers, each of which issues one instruction a cycle.
inline constexpr double most_lanes_per_cycle = 128;

/// `dtype` is f32 or f64, on the ordinary cores.
double peak_fma_flops_per_cycle(const Device& device, std::string_view dtype);

/// Dense. `dtype` is f16, bf16, tf32, s8 or e4m3.
double peak_tensor_flops_per_cycle(const Device& device, std::string_view dtype);

}  // namespace gpuprobe
