#pragma once

#include <string>

#include "gpuprobe/probe.hpp"

/// Which of a run's parameters make it the experiment that it is.
namespace gpuprobe {

enum class Part : std::uint8_t { experiment, sweep, sampling };

Part part_of(const Probe& probe, const Setting& setting);

/// "pad=1".
std::string assignment_text(const Setting& setting);
Strings assignments_of(const Probe& probe, const Params& params, Part part);
/// Those of the parameters that are neither swept nor mere sampling.
Strings experiment_settings(const Probe& probe, const Params& params);

}  // namespace gpuprobe
