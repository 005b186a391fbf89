#pragma once

#include <string>
#include <vector>

#include "gpuprobe/error.hpp"
#include "gpuprobe/model/banks.hpp"
#include "gpuprobe/model/expression.hpp"

/// Expressions in a thread's place and `i`, worked out lane by lane. Every error names the lane and
/// the step.
namespace gpuprobe {

/// The threads of a block along x, y and z.
struct Block {
    std::array<int, 3> sides{warp_lanes, 1, 1};

    [[nodiscard]] int threads() const { return sides[0] * sides[1] * sides[2]; }
    [[nodiscard]] int warps() const { return (threads() + warp_lanes - 1) / warp_lanes; }
};

struct LaneAtStep {
    int lane = 0;
    std::int64_t step = 0;
    int warp = 0;
    Block block{};

    [[nodiscard]] Error fault(const std::string& message) const;
    /// Of an expression in `lane_and_step` or `thread_and_step`. An error begins with `name`.
    [[nodiscard]] std::int64_t value_of(const Expression& expression,
                                        const std::string& name) const;
};

/// The lanes of that one's warp that give an address, and for which `active` is not 0. For ldmatrix
/// and stmatrix that must be all or none.
std::vector<LaneAtStep> active_lanes(Op op, const Expression& active, const std::string& name,
                                     LaneAtStep first);

}  // namespace gpuprobe
