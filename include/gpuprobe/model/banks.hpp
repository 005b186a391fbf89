#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "gpuprobe/names.hpp"
#include "gpuprobe/params.hpp"

/// What one warp's access costs in a shared memory of 32 banks, each 4 bytes wide.
namespace gpuprobe {

/// A matrix instruction without a count is .x4. Its .trans meets the banks as it does itself.
enum class Op : std::uint8_t {
    load,
    store,
    ldmatrix,
    stmatrix,
    atomic,
    cp_async,
    // clang-format off
    ldmatrix_x1, ldmatrix_x2, ldmatrix_x4, ldmatrix_x1_trans, ldmatrix_x2_trans, ldmatrix_x4_trans,
    stmatrix_x1, stmatrix_x2, stmatrix_x4, stmatrix_x1_trans, stmatrix_x2_trans, stmatrix_x4_trans,
};

template <>
inline constexpr std::array names_of<Op>{
    "load", "store", "ldmatrix", "stmatrix", "atomic", "cp.async",
    "ldmatrix.x1", "ldmatrix.x2", "ldmatrix.x4",
    "ldmatrix.x1.trans", "ldmatrix.x2.trans", "ldmatrix.x4.trans",
    "stmatrix.x1", "stmatrix.x2", "stmatrix.x4",
    "stmatrix.x1.trans", "stmatrix.x2.trans", "stmatrix.x4.trans"};
// clang-format on

/// Whether it writes shared memory.
inline bool is_store(Op op) {
    return op != Op::load && op != Op::ldmatrix && (op < Op::ldmatrix_x1 || op >= Op::stmatrix_x1);
}

/// Of 8 rows of 16 bytes, each of whose addresses a lane gives; 0 for another instruction.
inline int matrix_count(Op op) {
    if (op < Op::ldmatrix_x1) {
        return op == Op::ldmatrix || op == Op::stmatrix ? 4 : 0;
    }
    return 1 << (static_cast<int>(op) - static_cast<int>(Op::ldmatrix_x1)) % 3;
}

inline bool moves_matrices(Op op) {
    return matrix_count(op) > 0;
}

inline bool transposes(Op op) {
    return name_of(op).ends_with(".trans");
}

/// The first lanes, whose addresses it reads. In a pattern the others are idle.
inline int address_lanes(Op op) {
    return moves_matrices(op) ? 8 * matrix_count(op) : warp_lanes;
}

/// Whether even lanes on one word are served one after another.
inline bool takes_turns(Op op) {
    return op == Op::atomic || op == Op::cp_async;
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
/// As the subject of a sentence: "4-byte loads".
std::string accesses_text(Access access);

/// An instruction is served in groups of consecutive lanes, 128 bytes to a group at most.
struct BankCost {
    /// W: for each group, the most distinct words that it touches in one bank; summed. Where lanes
    /// take turns, each counts as a word.
    int passes = 0;
    /// G: a group of idle lanes needs no pass but counts here.
    int groups = 0;

    [[nodiscard]] int wavefronts() const { return std::max(passes, groups); }
};

/// G, unless the access is a wide load whose neighbouring lanes read alike: that has half as many.
inline int unmerged_groups(Access access) {
    return moves_matrices(access.op) ? matrix_count(access.op)
                                     : std::max(access.width_bytes / word_bytes, 1);
}

inline int lanes_per_group(Access access, const BankCost& cost) {
    return address_lanes(access.op) / cost.groups;
}

/// Offsets are multiples of the width.
BankCost bank_cost(Access access, const Lanes& lanes);

/// The W of the same lanes without a conflict: a pass for each group with an active lane, or as
/// many as take turns on one address in it.
int least_passes(Access access, const Lanes& lanes);

/// Lanes on one word count each.
int most_lanes_in_a_bank(std::span<const std::int32_t> group);

}  // namespace gpuprobe
