#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "advise/tile.hpp"

namespace gpuprobe {

/// Weighted totals that are closer than this are equal.
inline double slack_of(double total) {
    return 1e-7 + 1e-12 * total;
}

/// The map of one stage, for the offsets of all.
template <class Map>
struct Staged {
    Staged(const Map& of_stage, const Tile& tile, std::int64_t extra_bytes)
        : map(&of_stage), elements(tile.elements()), stride(tile.stage_elements(extra_bytes)) {}

    std::int32_t operator()(std::int32_t offset) const {
        return offset < elements ? (*map)(offset)
                                 : offset / elements * stride + (*map)(offset % elements);
    }

    const Map* map;
    std::int32_t elements;
    std::int32_t stride;
};

/// A task's steps, in the form in which thousands of layouts can be tried on them. A layout here is
/// a map from offset to index.
class Workload {
  public:
    /// Steps that touch the same elements.
    struct Instruction {
        double weight = 0;
        int groups = 0;
        int ideal = 0;  ///< wavefronts
        int byte = 0;   ///< within the elements
        bool takes_turns = false;
        std::array<std::uint8_t, 5> starts{};  ///< of each group, and the end
        Lanes offsets{};  ///< in each group rising, and each once unless lanes take turns

        [[nodiscard]] std::span<const std::int32_t> group(int index) const {
            return std::span(offsets).subspan(starts[index], starts[index + 1] - starts[index]);
        }
    };
    /// Elements that one lane accesses at once.
    struct Run {
        std::int32_t offset = 0;
        std::int32_t length = 0;
        auto operator<=>(const Run&) const = default;
    };

    explicit Workload(const LayoutTask& task);

    [[nodiscard]] const Tile& tile() const { return tile_; }
    /// Shuffled, with the heavy ones tending to the front, so that the first few stand for all.
    [[nodiscard]] std::span<const Instruction> instructions() const { return instructions_; }
    /// Those of more than one element, shuffled too.
    [[nodiscard]] std::span<const Run> runs() const { return runs_; }

    /// The wavefronts that an instruction takes above its ideal. A map that `keeps_words` puts only
    /// neighbouring elements into one word.
    template <class Map>
    [[nodiscard]] int excess(const Instruction& instruction, const Map& index_of,
                             bool keeps_words) const {
        const auto element_bytes = static_cast<std::uint32_t>(tile_.element_bytes);
        const bool must_look_back = element_bytes % word_bytes != 0 &&
                                    (!keeps_words || element_bytes > 2) && !instruction.takes_turns;
        int passes = 0;
        for (int group = 0; group < instruction.groups; ++group) {
            std::array<std::uint8_t, bank_count> words_in_bank{};
            // NOLINTNEXTLINE(*-member-init): this is hot
            std::array<std::array<std::uint32_t, warp_lanes>, bank_count> seen;
            std::uint32_t previous = UINT32_MAX;
            for (const std::int32_t offset : instruction.group(group)) {
                const std::uint32_t word =
                    (static_cast<std::uint32_t>(index_of(offset)) * element_bytes +
                     instruction.byte) /
                    word_bytes;
                std::uint8_t& count = words_in_bank[word % bank_count];
                bool is_new = std::exchange(previous, word) != word || instruction.takes_turns;
                if (must_look_back) {
                    auto& earlier = seen[word % bank_count];
                    earlier[count] = word;
                    is_new = std::ranges::find(earlier, word) == earlier.begin() + count;
                }
                count = static_cast<std::uint8_t>(count + (is_new ? 1 : 0));
            }
            std::uint8_t most = 0;
            for (const std::uint8_t count : words_in_bank) {
                most = std::max(most, count);
            }
            passes += most;
        }
        return std::max(passes - instruction.ideal, 0);
    }

  private:
    Tile tile_;
    std::vector<Instruction> instructions_;
    std::vector<Run> runs_;
};

/// Whether the run stays contiguous, and aligned to its length.
template <class Map>
bool keeps_run(Workload::Run run, const Map& index_of) {
    const std::int32_t first = index_of(run.offset);
    for (std::int32_t next = 1; next < run.length; ++next) {
        if (index_of(run.offset + next) != first + next) {
            return false;
        }
    }
    return first % run.length == 0;
}

}  // namespace gpuprobe
