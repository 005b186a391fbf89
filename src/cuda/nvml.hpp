#pragma once

#include <optional>
#include <string>

#include "gpuprobe/params.hpp"

/// What only NVML knows. It is loaded on first use, and every answer may be missing.
namespace gpuprobe::nvml {

/// Loading takes some milliseconds: a thread may do it ahead of the first question.
void load();

std::string driver_version();
std::optional<Strings> throttle_reasons(const std::string& pci_address);
double power_limit_w(const std::string& pci_address);

}  // namespace gpuprobe::nvml
