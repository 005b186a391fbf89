#pragma once

#include <string>

#include "gpuprobe/probe.hpp"

/// What a result says of itself, so that it can be shown and compared without its probe.
namespace gpuprobe {

/// All but the shares for each row, which need an analysed table.
Description description_of(const Probe& probe, const Params& params);
/// Adds those.
void describe_rows(const Probe& probe, Result& result);
/// Of a result that has none, by a probe that this build lacks.
Description plain_description(const Table& table);

Part part_of(const Description& description, const Setting& setting);

/// "pad=1".
std::string assignment_text(const Setting& setting);
Strings assignments_of(const Description& description, const Params& params, Part part);
/// Those of the parameters that are neither swept nor mere sampling.
Strings experiment_settings(const Result& result);

}  // namespace gpuprobe
