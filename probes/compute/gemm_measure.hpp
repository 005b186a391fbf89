#pragma once

#include "gpuprobe/probe.hpp"

namespace gpuprobe {

void measure_gemms(const Params& params, Gpu& gpu, Table& table);

}  // namespace gpuprobe
