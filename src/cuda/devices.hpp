#pragma once

#include <vector>

#include "gpuprobe/result.hpp"

namespace gpuprobe {

/// These two throw an Error with `Exit::no_gpu` that says what is missing.
Device describe_device(int index);
std::vector<Device> describe_devices();

/// The first call into the driver takes a tenth of a second. This makes it, and ignores a failure.
void start_driver();

}  // namespace gpuprobe
