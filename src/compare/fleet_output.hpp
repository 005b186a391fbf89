#pragma once

#include <span>

#include "compare/fleet.hpp"
#include "formats/json_output.hpp"
#include "render/ci/job_summary.hpp"

/// What `compare --fleet` says.
namespace gpuprobe {

/// A section for each GPU, and for each of the `silent` hosts.
Report fleet_report(std::span<const Peers> fleet, const Strings& silent);

Json::Members fleet_members(std::span<const Peers> fleet, const Strings& silent);

}  // namespace gpuprobe
