#pragma once

#include "gpuprobe/probe.hpp"

namespace gpuprobe {

/// In the order of `kernels::Method`, whose last comes with two kinds of box.
Strings method_names();

void measure_staging(const Params& params, Gpu& gpu, Table& table);

}  // namespace gpuprobe
