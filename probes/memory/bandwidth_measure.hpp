#pragma once

#include "gpuprobe/probe.hpp"

namespace gpuprobe {

/// An SM takes a line each cycle at most, from any level.
inline constexpr double most_bytes_per_cycle = 128;

/// The measurement of `global_bandwidth`: each row is the fastest of a few shapes of launch.
void measure_bandwidth(const Params& params, Gpu& gpu, Table& table);

/// What a DRAM row's buffers are, given the memory for them.
std::int64_t full_buffer_bytes(const Device& device);

}  // namespace gpuprobe
