#pragma once

#include <algorithm>
#include <cstdint>

#include "core/names.hpp"
#include "gpuprobe/params.hpp"

/// What one warp's access costs in a shared memory of 32 banks, each 4 bytes wide.
namespace gpuprobe {

enum class Op : std::uint8_t { load, store, ldmatrix };

template <>
inline constexpr std::array names_of<Op>{"load", "store", "ldmatrix"};

struct Access {
    Op op = Op::load;
    int width_bytes = 4;  ///< a lane: 4, 8 or 16, and 16 for ldmatrix
};

/// An instruction is served in groups of consecutive lanes, 128 bytes to a group.
struct BankCost {
    /// W: for each group, the most distinct words that it touches in one bank; summed.
    int passes = 0;
    /// G: a group of idle lanes needs no pass but counts here.
    int groups = 0;

    [[nodiscard]] int wavefronts() const { return std::max(passes, groups); }
};

/// G, unless the access is a wide load whose neighbouring lanes read alike: that has half as many.
inline int unmerged_groups(Access access) {
    return access.width_bytes / 4;
}

/// Offsets are multiples of the width.
BankCost bank_cost(Access access, const Lanes& lanes);

}  // namespace gpuprobe
