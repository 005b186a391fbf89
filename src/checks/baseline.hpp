#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gpuprobe/result.hpp"

namespace gpuprobe {

inline constexpr const char* no_baseline_reason = "no baseline matches this GPU";
inline constexpr const char* unshown_reason = "these rows do not show the figure";

/// A later run may lie this many times as far out as the furthest of the trusted ones.
inline constexpr double baseline_margin = 2;

/// The values of a term for which a law is known to hold.
struct TermRange {
    std::string term;
    double least = 0;
    double most = 0;
};

/// What one curve should be, as a coefficient for each of its terms; or one cell, as a constant.
struct BaselineEntry {
    std::string id;
    std::vector<std::pair<std::string, double>> law;
    Tolerance tolerance;
    std::vector<TermRange> ranges{};  ///< a term with none may have any value
    std::string row{};                ///< of a cell, whose id is PROBE.COLUMN
};

/// Absolute figures for an architecture or for a model. It matches if all that it states does.
struct Baseline {
    std::string name;
    std::string origin;
    std::optional<std::string> compute_capability;
    std::optional<std::string> gpu_name;
    std::optional<int> sms;
    std::vector<BaselineEntry> figures;

    [[nodiscard]] bool matches(const Device& device) const {
        return compute_capability.value_or(device.compute_capability) ==
                   device.compute_capability &&
               gpu_name.value_or(device.name) == device.name &&
               sms.value_or(device.sms) == device.sms;
    }
};

}  // namespace gpuprobe
