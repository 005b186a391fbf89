#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <vector>

#include "advise/layouts.hpp"
#include "advise/workload.hpp"

/// A general XOR swizzle moves a word from bank b to b ^ M x, where x is the word's row or its line
/// of 128 bytes, and M is a matrix of bits. This is the cost of each M.
namespace gpuprobe {

enum class XorKind : std::uint8_t {
    lines,              ///< with no extra bytes
    lines_overhanging,  ///< the last line, which the tile ends in, may grow
    rows,               ///< into the bits of the column that cannot carry it out of its row
};

/// Those that differ for this tile.
std::vector<XorKind> xor_kinds(const Tile& tile);

/// M: for each bit of x, the bits of the bank that it flips.
using XorMatrix = std::array<std::uint8_t, 24>;

class XorProblem {
  public:
    /// For each value of one column of M.
    using Costs = std::array<double, bank_count>;

    /// `room_bytes` is how far the last line may overhang the tile.
    XorProblem(const Workload& workload, XorKind kind, std::int64_t room_bytes);

    /// The bits of x that matter, rising.
    [[nodiscard]] const std::vector<int>& sources() const { return sources_; }
    /// Its costs only come near the true ones, as when there were too many groups to keep them all.
    [[nodiscard]] bool is_sample() const { return is_sample_; }

    /// The weighted wavefronts above the bound with each value in the column `source`; infinite if
    /// it would break an access. With `open_above`, the least that any higher columns could give.
    /// Adds the effort to `work`.
    Costs costs(const XorMatrix& matrix, int source, bool open_above, std::size_t& work) const;

    /// A term for each distance between a source and a target.
    [[nodiscard]] Swizzled swizzle_of(const XorMatrix& matrix) const;

    /// Groups that together cost their passes above `floor`. A word is x << 5 | b.
    struct Item {
        std::vector<std::vector<std::uint32_t>> groups;
        int floor = 1;
        auto operator<=>(const Item&) const = default;
    };

  private:
    struct Rule {
        std::uint32_t x = 0;
        std::bitset<bank_count> allowed{};  ///< values of M x
    };

    [[nodiscard]] std::uint32_t x_of(std::int32_t offset) const;
    [[nodiscard]] std::vector<std::uint32_t> words_of(std::span<const std::int32_t> group,
                                                      bool takes_turns) const;
    void gather_items(const Workload& workload);
    void gather_rules(const Workload& workload, std::int64_t room_bytes);

    Tile tile_;
    XorKind kind_;
    std::vector<std::pair<Item, double>> items_;
    std::vector<Rule> rules_;
    std::uint32_t targets_ = 0;
    std::vector<int> sources_;
    bool is_sample_ = false;
};

}  // namespace gpuprobe
