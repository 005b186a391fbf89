#pragma once

#include <span>
#include <string>
#include <vector>

#include "compare/measurement.hpp"

namespace gpuprobe {

/// Two results to compare, or one that has no partner.
struct Pair {
    const Measurement* before = nullptr;
    const Measurement* after = nullptr;
    std::string why_alone{};
};

/// Puts every result into a pair, in the order of `before`. Partners are of one experiment and have
/// a row in common; the same sweep, GPU and name are preferred. A result may serve in several
/// pairs, but one GPU's new result never stands in for the old results of two.
std::vector<Pair> pair_up(std::span<const Measurement> before, std::span<const Measurement> after);

}  // namespace gpuprobe
