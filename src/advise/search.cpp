#include "advise/search.hpp"

#include <bit>
#include <cmath>
#include <functional>
#include <set>
#include <tuple>

#include "advise/workload.hpp"
#include "advise/xor_search.hpp"
#include "gpuprobe/parallel.hpp"

namespace gpuprobe {
namespace {

/// Every candidate meets so many runs and instructions before any meets them all.
constexpr std::size_t first_look = 128;
/// Instructions that one family's candidates may be tried on after that, in all.
constexpr std::size_t most_trials = std::size_t{1} << 20;

/// Keeps the best of the layouts that it is shown, starting from one to beat.
class Contest {
  public:
    Contest(const Workload& workload, Bounds most) : workload_(&workload), most_(most) {
        leader_ = {plain_layout(workload.tile()), HUGE_VAL};
        leader_.excess = excess_of(Padded{}, 0, workload.instructions(), HUGE_VAL);
    }

    /// Adds the winner to `leaders`, if it is one of these. Ties go to the earlier.
    template <class Map>
    void hold(const std::vector<Map>& maps, Leaders& leaders, std::size_t budget = most_trials) {
        trials_ = 0;
        std::optional<std::size_t> winner;
        for (const auto& [glimpse, extra_bytes, place] : promising_first(maps)) {
            if (trials_ > budget) {
                leaders.exhaustive = false;
                break;
            }
            if (enter(maps[place], extra_bytes, winner && place < *winner)) {
                winner = place;
            }
        }
        if (winner) {
            leaders.found.push_back(leader_);
        }
    }

    /// From now on it takes fewer wavefronts or fewer bytes than this one has to win.
    void raise_to(Leader leader) {
        leader.layout.operations = -1;
        leader_ = ranks_before(leader, leader_) ? leader : leader_;
    }

    [[nodiscard]] bool can_be_beaten() const {
        return leader_.excess > 0 || leader_.layout.extra_bytes > 0;
    }
    [[nodiscard]] double excess() const { return leader_.excess; }

  private:
    /// Stops early, at a figure above `limit`.
    template <class Map>
    double excess_of(const Map& map, std::int64_t extra_bytes,
                     std::span<const Workload::Instruction> instructions, double limit) {
        const Staged staged(map, workload_->tile(), extra_bytes);
        double total = 0;
        for (const Workload::Instruction& instruction : instructions) {
            ++trials_;
            total += instruction.weight * workload_->excess(instruction, staged, Map::keeps_words);
            if (total > limit) {
                break;
            }
        }
        return total;
    }

    template <class Map>
    [[nodiscard]] bool keeps(const Map& map, std::int64_t extra_bytes,
                             std::span<const Workload::Run> runs) const {
        const Staged staged(map, workload_->tile(), extra_bytes);
        return std::ranges::all_of(runs, [&](Workload::Run run) { return keeps_run(run, staged); });
    }

    /// The sooner a good one leads, the sooner each of the others can be given up.
    template <class Map>
    auto promising_first(const std::vector<Map>& maps) {
        const auto front = [](auto all) { return all.first(std::min(all.size(), first_look)); };
        const double limit = leader_.excess + slack_of(leader_.excess);
        std::vector<std::tuple<double, std::int64_t, std::size_t>> order;
        for (std::size_t place = 0; place < maps.size(); ++place) {
            const Map& map = maps[place];
            const std::int64_t extra_bytes = map.extra_bytes(workload_->tile());
            if (extra_bytes <= most_.extra_bytes &&
                keeps(map, extra_bytes, front(workload_->runs()))) {
                order.emplace_back(
                    excess_of(map, extra_bytes, front(workload_->instructions()), limit),
                    extra_bytes, place);
            }
        }
        std::ranges::sort(order);
        trials_ = 0;
        return order;
    }

    template <class Map>
    bool enter(const Map& map, std::int64_t extra_bytes, bool wins_tie) {
        // With more bytes it needs fewer wavefronts.
        const double slack = slack_of(leader_.excess);
        const double limit =
            leader_.excess + (extra_bytes > leader_.layout.extra_bytes ? -slack : slack);
        const double excess = excess_of(map, extra_bytes, workload_->instructions(), limit);
        if (excess > limit) {
            return false;
        }
        Leader entrant{map.layout(workload_->tile()), excess};
        const bool wins =
            wins_tie ? !ranks_before(leader_, entrant) : ranks_before(entrant, leader_);
        if (!wins || entrant.layout.operations > most_.operations ||
            !keeps(map, extra_bytes, workload_->runs())) {
            return false;
        }
        if constexpr (requires { &Map::flat_index; }) {
            entrant.layout.flat_index = map.flat_index(workload_->tile());
        }
        leader_ = std::move(entrant);
        return true;
    }

    const Workload* workload_;
    Bounds most_;
    Leader leader_;
    std::size_t trials_ = 0;
};

/// A pad of a whole line of banks would change nothing.
std::vector<Padded> paddings(const Tile& tile, const std::set<std::int32_t>& periods,
                             std::int32_t pad_step) {
    std::vector<Padded> all;
    for (const std::int32_t period : periods) {
        for (std::int32_t pad = pad_step; pad < tile.bank_period(); pad += pad_step) {
            all.push_back({period, pad});
        }
    }
    return all;
}

/// Whole words, after some rows, some lines of banks, or a power of two of at least a word.
std::vector<Padded> periodic_paddings(const Tile& tile) {
    const std::int32_t word = std::max(word_bytes / tile.unit_bytes(), 1);
    std::set<std::int32_t> periods;
    for (std::int32_t count = 1; count <= bank_count; ++count) {
        periods.insert({count * tile.cols, count * tile.bank_period()});
    }
    for (std::int32_t period = word; period < tile.elements(); period *= 2) {
        periods.insert(period);
    }
    std::erase_if(periods, [&](std::int32_t period) {
        return period == tile.cols || period >= tile.elements();
    });
    return paddings(tile, periods, word);
}

/// Bits above a line of banks are no use as targets. The fewest bits and the widest chunks first.
std::vector<Swizzled> cute_swizzles(const Tile& tile) {
    const int line_bits = std::countr_zero(static_cast<unsigned>(tile.bank_period()));
    const auto offset_bits =
        static_cast<int>(std::bit_width(static_cast<unsigned>(tile.elements() - 1)));
    std::vector<Swizzled> all;
    for (int bits = 1; bits <= line_bits; ++bits) {
        for (int base = line_bits - bits; base >= 0; --base) {
            for (int shift = bits; base + shift + bits <= offset_bits; ++shift) {
                all.push_back(cute_swizzle(bits, base, shift));
            }
        }
    }
    return all;
}

std::vector<ColumnMajor> column_majors(const Tile& tile) {
    std::vector<ColumnMajor> all(tile.bank_period());
    std::ranges::generate(
        all, [&, pitch = tile.rows]() mutable { return ColumnMajor{tile.cols, pitch++}; });
    return all;
}

std::vector<Rotated> rotations(const Tile& tile) {
    std::vector<Rotated> all;
    for (std::int32_t every = 1; every < std::min(tile.rows, bank_count); every *= 2) {
        for (std::int32_t shift = 1; shift < std::min(tile.cols, tile.bank_period()); ++shift) {
            all.push_back({tile.cols, every, shift});
        }
    }
    return all;
}

/// They cost more to work out or to change to, so each must beat all the others.
void add_reorderings(Contest contest, const Tile& tile, Leaders& leaders) {
    for (const Leader& leader : leaders.found) {
        contest.raise_to(leader);
    }
    if (!contest.can_be_beaten() || tile.rows == 1) {
        return;
    }
    std::array<Leaders, 2> own;
    parallel_for(own.size(), 1, [&](std::size_t i) {
        Contest copy = contest;
        i == 0 ? copy.hold(column_majors(tile), own[i], most_trials / 4)
               : copy.hold(rotations(tile), own[i], most_trials / 4);
    });
    std::ranges::for_each(own, [&](const Leaders& more) { leaders.add(more); });
}

}  // namespace

bool ranks_before(const Leader& a, const Leader& b) {
    if (std::abs(a.excess - b.excess) > slack_of(std::min(a.excess, b.excess))) {
        return a.excess < b.excess;
    }
    const auto key = [](const Layout& layout) {
        return std::tuple(layout.extra_bytes, layout.operations, !layout.tma.has_value());
    };
    return key(a.layout) < key(b.layout);
}

Leaders search_layouts(const LayoutTask& task) {
    const Workload workload(task);
    const Tile& tile = task.tile;
    const Contest against_plain(workload, task.most);
    if (against_plain.excess() == 0) {
        return {};
    }
    Leaders padded;
    if (task.only_row_padding) {
        Contest(against_plain).hold(paddings(tile, {tile.cols}, 1), padded);
        return tile.is_flat ? Leaders{} : padded;
    }
    Leaders swizzled;
    Contest swizzles = against_plain;
    const std::vector<XorKind> kinds = xor_kinds(tile);
    std::vector<XorFinds> finds(kinds.size());
    std::vector<std::function<void()>> searches{
        [&] {
            Contest contest = against_plain;
            if (!tile.is_flat) {
                contest.hold(paddings(tile, {tile.cols}, 1), padded);
            }
            contest.hold(periodic_paddings(tile), padded);
        },
        [&] { swizzles.hold(cute_swizzles(tile), swizzled); }};
    for (std::size_t i = 0; i < kinds.size(); ++i) {
        searches.emplace_back(
            [&, i] { finds[i] = search_xors(workload, kinds[i], task.most.extra_bytes); });
    }
    parallel_for(searches.size(), 1, [&](std::size_t i) { searches[i](); });

    std::vector<Swizzled> xors;
    for (const XorFinds& one : finds) {
        xors.insert(xors.end(), one.swizzles.begin(), one.swizzles.end());
        swizzled.exhaustive = swizzled.exhaustive && one.exhaustive;
    }
    swizzles.hold(xors, swizzled);
    swizzled.add(padded);
    add_reorderings(against_plain, tile, swizzled);
    return swizzled;
}

}  // namespace gpuprobe
