#include "gpuprobe/model/steps.hpp"

namespace gpuprobe {

Error LaneAtStep::fault(const std::string& message) const {
    return bad_input(message + ", at lane " + std::to_string(lane) + ", step " +
                     std::to_string(step));
}

std::int64_t LaneAtStep::value_of(const Expression& expression, const std::string& name) const {
    try {
        return expression.at({lane, step});
    } catch (const Error& error) {
        throw fault(error.within(name).what());
    }
}

std::vector<LaneAtStep> active_lanes(Op op, const Expression& active, const std::string& name,
                                     std::int64_t step) {
    std::vector<LaneAtStep> lanes;
    lanes.reserve(warp_lanes);
    int first_idle = warp_lanes;
    for (LaneAtStep at{0, step}; at.lane < warp_lanes; ++at.lane) {
        if (at.value_of(active, name) != 0) {
            lanes.push_back(at);
        } else {
            first_idle = std::min(first_idle, at.lane);
        }
    }
    if (moves_matrices(op) && !lanes.empty() && first_idle < warp_lanes) {
        throw LaneAtStep{first_idle, step}.fault(name + ": every lane takes part in " +
                                                 name_of(op) + " (.x4), but one is idle");
    }
    return lanes;
}

}  // namespace gpuprobe
