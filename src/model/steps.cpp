#include "gpuprobe/model/steps.hpp"

namespace gpuprobe {

Error LaneAtStep::fault(const std::string& message) const {
    return bad_input(message + ", at lane " + std::to_string(lane) +
                     (block.warps() > 1 ? " of warp " + std::to_string(warp) : "") + ", step " +
                     std::to_string(step));
}

std::int64_t LaneAtStep::value_of(const Expression& expression, const std::string& name) const {
    try {
        const int tid = warp * warp_lanes + lane;
        const auto [x, y, z] = block.sides;
        return expression.at({lane, step, warp, tid, tid % x, tid / x % y, tid / (x * y), x, y, z});
    } catch (const Error& error) {
        throw fault(error.within(name).what());
    }
}

std::vector<LaneAtStep> active_lanes(Op op, const Expression& active, const std::string& name,
                                     LaneAtStep first) {
    std::vector<LaneAtStep> lanes;
    lanes.reserve(warp_lanes);
    const int threads = std::min(first.block.threads() - first.warp * warp_lanes, warp_lanes);
    LaneAtStep idle = first;
    idle.lane = threads;
    for (LaneAtStep at = first; at.lane < std::min(threads, address_lanes(op)); ++at.lane) {
        if (at.value_of(active, name) != 0) {
            lanes.push_back(at);
        } else {
            idle.lane = std::min(idle.lane, at.lane);
        }
    }
    if (moves_matrices(op) && !lanes.empty() && idle.lane < warp_lanes) {
        throw idle.fault(
            name + ": every lane takes part in " + name_of(op) +
            (op < Op::ldmatrix_x1 ? " (.x4)" : "") +
            (idle.lane == threads ? ", but the block ends within this warp" : ", but one is idle"));
    }
    return lanes;
}

}  // namespace gpuprobe
