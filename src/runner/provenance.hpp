#pragma once

#include <string>
#include <string_view>

#include "gpuprobe/result.hpp"

namespace gpuprobe {

/// This host and this build, now. It names no device.
Environment current_environment();

/// Whether the GPU, its driver and the build of gpuprobe are the same.
bool same_setup(const Environment& a, const Environment& b);

/// Twelve hexadecimal digits. Files are named by them, so the function must never change.
std::string digest(std::string_view text);

}  // namespace gpuprobe
