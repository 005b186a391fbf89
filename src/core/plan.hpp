#pragma once

#include <functional>

#include "gpuprobe/probe.hpp"

namespace gpuprobe {

/// Gives the GPU to a plan whose rows depend on it; or nothing, for a typical one.
using FindDevice = std::function<std::optional<Device>()>;

/// The probe's rows with their axes alone. Throws `bad_input`.
Table planned_axes(const Probe& probe, const Params& params, const FindDevice& find_device);
/// With every other column too, still empty.
Table planned_table(const Probe& probe, const Params& params, const FindDevice& find_device);

inline FindDevice given_device(const std::optional<Device>& device = std::nullopt) {
    return [device] { return device; };
}

/// Fills the predicted columns.
void predict(const Probe& probe, const Params& params, Table& table);

}  // namespace gpuprobe
