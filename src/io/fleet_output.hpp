#pragma once

#include <span>

#include "calibration/fleet.hpp"
#include "io/json_output.hpp"
#include "io/report.hpp"

/// What `compare --fleet` says.
namespace gpuprobe {

/// A section for each GPU, and for each of the `silent` hosts.
Report fleet_report(std::span<const Peers> fleet, const Words& silent);

Json::Members fleet_members(std::span<const Peers> fleet, const Words& silent);

}  // namespace gpuprobe
