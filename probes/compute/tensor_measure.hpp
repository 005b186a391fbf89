#pragma once

#include "probes/compute/tensor_shapes.hpp"

namespace gpuprobe {

class Gpu;

/// Throws `bad_input` if a stored row names an instruction that does not exist.
TensorShape shape_at(const Table& table, std::size_t row);

void measure_tensor_cores(const Params& params, Gpu& gpu, Table& table);

}  // namespace gpuprobe
