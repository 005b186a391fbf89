#pragma once

#include <vector>

#include "gpuprobe/result.hpp"

/// Both throw an Error with `Exit::no_gpu` that says what is missing.
namespace gpuprobe {

Device describe_device(int index);
std::vector<Device> describe_devices();

}  // namespace gpuprobe
