#pragma once

#include <vector>

#include "advise/xor_problem.hpp"

namespace gpuprobe {

struct XorFinds {
    /// Equally good in wavefronts, and of as few extra bytes and terms as were found.
    /// None if no XOR helps.
    std::vector<Swizzled> swizzles;
    /// No swizzle of that kind has fewer wavefronts.
    bool exhaustive = true;
};

XorFinds search_xors(const Workload& workload, XorKind kind, std::int64_t most_extra_bytes);

}  // namespace gpuprobe
