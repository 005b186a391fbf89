#pragma once

#include <string>
#include <vector>

#include "compare/measurement.hpp"

namespace gpuprobe {

/// A field of "environment" or "health". A value that is not known is empty.
struct EnvironmentChange {
    std::string field;
    std::string before;
    std::string after;

    /// "driver 570.86 -> 580.95".
    [[nodiscard]] std::string text() const;
};

/// What might explain a difference. The time and the device's index cannot, and are left out.
std::vector<EnvironmentChange> environment_changes(const Measurement& before,
                                                   const Measurement& after);

}  // namespace gpuprobe
