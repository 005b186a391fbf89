#include "advise/xor_problem.hpp"

#include <bit>
#include <cmath>
#include <map>
#include <numeric>

namespace gpuprobe {
namespace {

constexpr int bank_bits = 5;
constexpr int line_bits = 7;
constexpr std::uint32_t all_banks = bank_count - 1;
/// Past this many, the heavier half stays and the other half stands for the rest.
constexpr std::size_t most_items = 512;

using Passes = std::array<std::uint8_t, bank_count>;

/// The bits of a bank that lie within an aligned block of the largest power of two in `bytes`.
std::uint32_t bank_bits_within(std::int32_t bytes) {
    return static_cast<std::uint32_t>((bytes & -bytes) - 1) / word_bytes & all_banks;
}

std::uint32_t times(const XorMatrix& matrix, std::uint32_t x) {
    std::uint32_t product = 0;
    for (; x != 0; x &= x - 1) {
        product ^= matrix[std::countr_zero(x)];
    }
    return product;
}

/// The words in each bank, and the banks that have some.
struct Tally {
    Passes words{};
    std::uint32_t banks = 0;
};

/// The words of `moved` all go by the same value, so they meet one bank of `fixed` each.
void raise_to_sums(const Tally& fixed, const Tally& moved, Passes& passes, std::size_t& work) {
    for (std::uint32_t ours = fixed.banks; ours != 0; ours &= ours - 1) {
        const int a = std::countr_zero(ours);
        for (std::uint32_t theirs = moved.banks; theirs != 0; theirs &= theirs - 1) {
            const int b = std::countr_zero(theirs);
            const auto sum = static_cast<std::uint8_t>(fixed.words[a] + moved.words[b]);
            passes[a ^ b] = std::max(passes[a ^ b], sum);
            ++work;
        }
    }
}

/// Strings that differ in the bits `open` may yet be parted, so only the others count together.
/// `matrix` is 0 in the column `source`.
Passes passes_of(const std::vector<std::uint32_t>& words, const XorMatrix& matrix, int source,
                 std::uint32_t open, std::size_t& work) {
    Passes passes{};
    std::uint8_t least = 0;
    std::array<Tally, 2> halves{};
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::uint32_t x = words[i] >> bank_bits;
        const std::uint32_t bank = (words[i] & all_banks) ^ times(matrix, x & ~open);
        Tally& half = halves[x >> source & 1];
        least = std::max(least, ++half.words[bank]);
        half.banks |= 1U << bank;
        if (i + 1 == words.size() || ((words[i + 1] >> bank_bits ^ x) & open) != 0) {
            raise_to_sums(halves[0], halves[1], passes, work);
            halves = {};
        }
    }
    for (std::uint8_t& value : passes) {
        value = std::max(value, least);
    }
    work += 4 * words.size() + bank_count;
    return passes;
}

/// Adds `x` to a basis of which no member has another's highest bit.
void add_to_basis(std::vector<std::uint32_t>& basis, std::uint32_t x) {
    for (const std::uint32_t member : basis) {
        x = std::min(x, x ^ member);
    }
    if (x != 0) {
        for (std::uint32_t& member : basis) {
            member = std::min(member, member ^ x);
        }
        basis.push_back(x);
    }
}

/// One whose elements meet the banks alike, and have a power of two as their size.
Tile in_units(Tile tile) {
    tile.element_bytes = tile.unit_bytes();
    return tile;
}

/// The most that are alike, of rising offsets.
int most_alike(std::span<const std::int32_t> offsets) {
    std::ptrdiff_t most = 0;
    for (auto next = offsets.begin(); next != offsets.end();) {
        const auto first = std::exchange(next, std::upper_bound(next, offsets.end(), *next));
        most = std::max(most, next - first);
    }
    return static_cast<int>(most);
}

}  // namespace

std::vector<XorKind> xor_kinds(const Tile& tile) {
    std::vector<XorKind> kinds;
    // With a power of two, a row's bits are those of the lines, or else only rename the banks.
    if (!std::has_single_bit(static_cast<unsigned>(tile.cols)) && tile.rows > 1) {
        kinds.push_back(XorKind::rows);
    }
    kinds.push_back(XorKind::lines);
    if (bank_bits_within(tile.elements() * tile.unit_bytes()) != all_banks) {
        kinds.push_back(XorKind::lines_overhanging);
    }
    return kinds;
}

XorProblem::XorProblem(const Workload& workload, XorKind kind, std::int64_t room_bytes)
    : tile_(in_units(workload.tile())),
      kind_(kind),
      targets_((kind == XorKind::rows ? bank_bits_within(tile_.row_bytes()) : all_banks) &
               ~bank_bits_within(tile_.element_bytes)) {
    if (targets_ == 0) {
        return;
    }
    gather_items(workload);
    gather_rules(workload,
                 room_bytes / tile_.stages / (workload.tile().element_bytes / tile_.element_bytes));
    // Elements of 3 or 6 bytes share words otherwise than their units do.
    is_sample_ = is_sample_ || (tile_.element_bytes < word_bytes &&
                                tile_.element_bytes != workload.tile().element_bytes);
    std::uint32_t bits = 0;
    for (const auto& [item, weight] : items_) {
        for (const auto& group : item.groups) {
            std::ranges::for_each(group, [&](std::uint32_t word) { bits |= word >> bank_bits; });
        }
    }
    for (const Rule rule : rules_) {
        bits |= std::has_single_bit(rule.x) ? 0 : rule.x;  // one column may make up for another
    }
    for (; bits != 0; bits &= bits - 1) {
        sources_.push_back(std::countr_zero(bits));
    }
}

std::uint32_t XorProblem::x_of(std::int32_t offset) const {
    offset %= tile_.elements();
    return static_cast<std::uint32_t>(
        kind_ == XorKind::rows ? offset / tile_.cols : offset * tile_.element_bytes >> line_bits);
}

/// XOR with any one word changes no cost, and doing so with the first makes most groups alike.
std::vector<std::uint32_t> XorProblem::words_of(std::span<const std::int32_t> group,
                                                bool takes_turns) const {
    std::vector<std::uint32_t> words;
    words.reserve(group.size());
    std::int32_t previous = -1;
    for (const std::int32_t offset : group) {
        const std::int32_t word = offset * tile_.element_bytes / word_bytes;
        if (std::exchange(previous, word) != word || takes_turns) {
            const auto in_stage = static_cast<std::uint32_t>(offset % tile_.elements() *
                                                             tile_.element_bytes / word_bytes);
            words.push_back(x_of(offset) << bank_bits | (in_stage & all_banks));
        }
    }
    const std::uint32_t first = words.front();
    std::ranges::for_each(words, [&](std::uint32_t& word) { word ^= first; });
    std::ranges::sort(words);
    return words;
}

void XorProblem::gather_items(const Workload& workload) {
    std::map<Item, std::size_t> places;
    const auto add = [&](Item item, double weight) {
        const auto [place, is_new] = places.try_emplace(item, places.size());
        (is_new ? items_.emplace_back(std::move(item), 0) : items_[place->second]).second += weight;
    };
    for (const Workload::Instruction& instruction : workload.instructions()) {
        Item whole{{}, instruction.ideal};
        std::vector<int> floors;
        for (int group = 0; group < instruction.groups; ++group) {
            if (const auto offsets = instruction.group(group); !offsets.empty()) {
                whole.groups.push_back(words_of(offsets, instruction.takes_turns));
                floors.push_back(most_alike(offsets));
                // The words are taken as if every stage began in bank 0.
                is_sample_ = is_sample_ || (offsets.front() / tile_.elements() !=
                                                offsets.back() / tile_.elements() &&
                                            tile_.elements() % tile_.bank_period() != 0);
            }
        }
        // An idle group's turn can serve another's conflict. With none, each stands alone.
        if (std::reduce(floors.begin(), floors.end()) < whole.floor) {
            add(std::move(whole), instruction.weight);
            continue;
        }
        for (std::size_t group = 0; group < floors.size(); ++group) {
            add({{std::move(whole.groups[group])}, floors[group]}, instruction.weight);
        }
    }
    if (items_.size() > most_items) {
        is_sample_ = true;
        std::ranges::stable_sort(items_, std::greater{}, &std::pair<Item, double>::second);
        constexpr std::size_t half = most_items / 2;
        const std::size_t rest = items_.size() - half;
        for (std::size_t i = 0; i < half; ++i) {
            std::swap(items_[half + i], items_[half + i * rest / half]);
            items_[half + i].second *= static_cast<double>(rest) / half;
        }
        items_.resize(most_items);
    }
}

void XorProblem::gather_rules(const Workload& workload, std::int64_t room_bytes) {
    const auto add = [&](std::uint32_t x, auto allows) {
        Rule rule{x};
        for (std::uint32_t value = 0; value < bank_count; ++value) {
            rule.allowed[value] = allows(value & targets_);
        }
        if (x != 0 && !rule.allowed.all()) {
            rules_.push_back(rule);
        }
    };
    std::map<std::uint32_t, std::vector<std::uint32_t>> bases;  // by the bits within a run
    for (const auto [offset, length] : workload.runs()) {
        add_to_basis(bases[bank_bits_within(length * tile_.element_bytes)], x_of(offset));
    }
    for (const auto& basis : bases) {
        for (const std::uint32_t x : basis.second) {
            add(x, [&](std::uint32_t value) { return (value & basis.first) == 0; });
        }
    }
    if (kind_ != XorKind::rows) {
        const std::uint32_t last_bytes = tile_.elements() * tile_.element_bytes % (1 << line_bits);
        add(x_of(tile_.elements() - 1), [&](std::uint32_t value) {
            std::uint32_t end = 0;
            for (std::uint32_t byte = 0; byte < last_bytes; ++byte) {
                end = std::max(end, (byte ^ value * word_bytes) + 1);
            }
            return end - last_bytes <= room_bytes;
        });
    }
}

XorProblem::Costs XorProblem::costs(const XorMatrix& matrix, int source, bool open_above,
                                    std::size_t& work) const {
    XorMatrix others = matrix;
    others[source] = 0;
    const std::uint32_t open = open_above ? ~1U << source : 0;
    Costs costs{};
    for (const auto& [item, weight] : items_) {
        std::array<int, bank_count> sums{};
        for (const auto& group : item.groups) {
            const Passes passes = passes_of(group, others, source, open, work);
            std::ranges::transform(sums, passes, sums.begin(), std::plus{});
        }
        for (std::size_t value = 0; value < costs.size(); ++value) {
            costs[value] += weight * std::max(sums[value] - item.floor, 0);
        }
    }
    for (std::uint32_t value = 0; value < costs.size(); ++value) {
        const auto breaks = [&](Rule rule) {
            return (rule.x & open) == 0 && (rule.x >> source & 1) != 0 &&
                   !rule.allowed[times(others, rule.x) ^ value];
        };
        if ((value & ~targets_) != 0 || std::ranges::any_of(rules_, breaks)) {
            costs[value] = HUGE_VAL;
        }
    }
    work += bank_count * (rules_.size() + 4);
    return costs;
}

Swizzled XorProblem::swizzle_of(const XorMatrix& matrix) const {
    const int element_bits = std::countr_zero(static_cast<unsigned>(tile_.element_bytes));
    const int first_source = kind_ == XorKind::rows ? 0 : line_bits - element_bits;
    std::map<int, std::int32_t> masks;  // by shift
    for (const int source : sources_) {
        for (unsigned flips = matrix[source]; flips != 0; flips &= flips - 1) {
            const int target = std::countr_zero(flips) + line_bits - bank_bits - element_bits;
            masks[first_source + source - target] |= 1 << target;
        }
    }
    Swizzled swizzle{{}, kind_ == XorKind::rows ? tile_.cols : 1};
    for (const auto& [shift, mask] : masks) {
        swizzle.terms.push_back({shift, mask});
    }
    return swizzle;
}

}  // namespace gpuprobe
