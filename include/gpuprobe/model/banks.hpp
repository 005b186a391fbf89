#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "gpuprobe/names.hpp"
#include "gpuprobe/params.hpp"

/// What one warp's access costs in a shared memory of 32 banks, each 4 bytes wide.
namespace gpuprobe {

enum class Op : std::uint8_t { load, store, ldmatrix, stmatrix };

template <>
inline constexpr std::array names_of<Op>{"load", "store", "ldmatrix", "stmatrix"};

inline bool is_store(Op op) {
    return op == Op::store || op == Op::stmatrix;
}

/// These are .x4: every lane takes part, with the address of a row of 16 bytes.
inline bool moves_matrices(Op op) {
    return op == Op::ldmatrix || op == Op::stmatrix;
}

inline constexpr int bank_count = 32;
inline constexpr int word_bytes = 4;

struct Access {
    Op op = Op::load;
    int width_bytes = 4;  ///< a lane: 1, 2, 4, 8 or 16
};

/// Throws `bad_input` for an instruction that does not exist.
void require_instruction(Access access);

/// "load 4 B".
std::string access_text(Access access);

/// An instruction is served in groups of consecutive lanes, 128 bytes to a group at most.
struct BankCost {
    /// W: for each group, the most distinct words that it touches in one bank; summed.
    int passes = 0;
    /// G: a group of idle lanes needs no pass but counts here.
    int groups = 0;

    [[nodiscard]] int wavefronts() const { return std::max(passes, groups); }
};

/// G, unless the access is a wide load whose neighbouring lanes read alike: that has half as many.
inline int unmerged_groups(Access access) {
    return std::max(access.width_bytes / word_bytes, 1);
}

/// Offsets are multiples of the width.
BankCost bank_cost(Access access, const Lanes& lanes);

}  // namespace gpuprobe
