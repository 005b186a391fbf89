#pragma once

#include <string>
#include <vector>

#include "gpuprobe/error.hpp"
#include "gpuprobe/model/banks.hpp"
#include "gpuprobe/model/expression.hpp"

/// Expressions in `lane` and `i`, worked out lane by lane. Every error names the lane and the step.
namespace gpuprobe {

struct LaneAtStep {
    int lane = 0;
    std::int64_t step = 0;

    [[nodiscard]] Error fault(const std::string& message) const;
    /// An error begins with `name`.
    [[nodiscard]] std::int64_t value_of(const Expression& expression,
                                        const std::string& name) const;
};

/// The lanes for which `active` is not 0. For ldmatrix and stmatrix that must be all or none.
std::vector<LaneAtStep> active_lanes(Op op, const Expression& active, const std::string& name,
                                     std::int64_t step);

}  // namespace gpuprobe
