#pragma once

#include <list>
#include <string_view>

#include "gpuprobe/probe.hpp"

namespace gpuprobe {

/// Whether a probe may have that name.
bool is_identifier(std::string_view name);

/// Sorted by name.
const std::list<Probe>& all_probes();

Strings probe_names();

/// The probe of that name in any spelling, or null.
const Probe* find_probe(std::string_view name);

/// Throws `bad_input`, with the nearest name.
const Probe& probe_named(std::string_view name);

}  // namespace gpuprobe
