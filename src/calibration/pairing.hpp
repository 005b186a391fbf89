#pragma once

#include <span>
#include <string>
#include <vector>

#include "calibration/sheet.hpp"

namespace gpuprobe {

/// Two results to compare, or one that has no partner.
struct Pair {
    const Sheet* before = nullptr;
    const Sheet* after = nullptr;
    std::string why_alone{};
};

/// Puts every result into a pair, in the order of `before`. Partners are of one experiment and have
/// a row in common; the same sweep, GPU and name are preferred. A result may serve in several
/// pairs, but one GPU's new result never stands in for the old results of two.
std::vector<Pair> pair_up(std::span<const Sheet> before, std::span<const Sheet> after);

}  // namespace gpuprobe
