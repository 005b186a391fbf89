#include "core/experiment.hpp"

#include <algorithm>

#include "core/params.hpp"

namespace gpuprobe {

Part part_of(const Probe& probe, const Setting& setting) {
    const auto column = std::ranges::find(probe.columns, setting.name, &Column::name);
    const Parameter& parameter = *find_parameter(probe.parameters, setting.name);
    if ((column != probe.columns.end() && column->role == Role::axis) || parameter.chooses_rows) {
        return Part::sweep;
    }
    return parameter.sampling_only ? Part::sampling : Part::experiment;
}

std::string assignment_text(const Setting& setting) {
    return setting.name + "=" + setting_text(setting);
}

Strings assignments_of(const Probe& probe, const Params& params, Part part) {
    Strings texts;
    for (const Setting& setting : params.settings) {
        if (part_of(probe, setting) == part) {
            texts.push_back(assignment_text(setting));
        }
    }
    return texts;
}

Strings experiment_settings(const Probe& probe, const Params& params) {
    return assignments_of(probe, params, Part::experiment);
}

}  // namespace gpuprobe
