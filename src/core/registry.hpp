#pragma once

#include <string_view>
#include <vector>

#include "gpuprobe/probe.hpp"

namespace gpuprobe {

/// Sorted by name.
const std::vector<Probe>& all_probes();

Strings probe_names();

/// The probe of that name in any spelling, or null.
const Probe* find_probe(std::string_view name);

/// Throws `bad_input`, with the nearest name.
const Probe& probe_named(std::string_view name);

}  // namespace gpuprobe
