#pragma once

#include <cstdint>
#include <string>

#include "gpuprobe/result.hpp"

namespace gpuprobe {

/// The parts of a profile, in order.
enum class Topic : std::uint8_t {
    banks,
    schedulers,
    instructions,
    caches,
    bandwidth,
    hiding,
    tensor,
    ridge,
    rules
};

/// One entry of a hardware profile. It is left out if its value is missing.
struct Fact {
    Topic topic = Topic::banks;
    std::string id;
    /// What it holds for. With the id, it tells one entry from another.
    Record conditions;
    double value = missing;
    std::string unit;
    /// In the same unit: the spread between repeats, or how far off an inferred value may be.
    double uncertainty = missing;
    /// A few words for the summary, which shows only entries that have some; for a rule, its
    /// sentence.
    std::string text{};
};

}  // namespace gpuprobe
