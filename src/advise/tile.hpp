#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "advise/tile_text.hpp"
#include "gpuprobe/model/steps.hpp"

namespace gpuprobe {

/// An element's *offset* is row x cols + col, after all the elements of earlier stages; its *index*
/// is where a layout puts it. Every stage has the same layout.
struct Tile {
    std::int32_t rows = 1;
    std::int32_t cols = 1;
    std::int32_t element_bytes = 4;
    std::int32_t stages = 1;
    bool is_flat = false;  ///< a plain array, which is one row

    /// Of a stage.
    [[nodiscard]] std::int32_t elements() const { return rows * cols; }
    [[nodiscard]] std::int32_t row_bytes() const { return cols * element_bytes; }
    /// The power of two in an element's size. An odd factor only renames the banks.
    [[nodiscard]] std::int32_t unit_bytes() const { return element_bytes & -element_bytes; }
    /// The elements after which the banks repeat.
    [[nodiscard]] std::int32_t bank_period() const {
        return bank_count * word_bytes / unit_bytes();
    }
    /// From one stage to the next, where all together have those extra bytes.
    [[nodiscard]] std::int32_t stage_elements(std::int64_t extra_bytes) const {
        return elements() + static_cast<std::int32_t>(extra_bytes / stages / element_bytes);
    }
};

/// One warp instruction.
struct TileStep {
    std::int64_t step = 0;
    Lanes offsets{};  ///< of each lane's first element, or `idle_lane`
    int warp = 0;
    int byte = 0;  ///< at which it begins in that element
};

struct TileAccess {
    std::string name;  ///< may be empty
    Access access;
    double weight = 1;
    /// Those in which some lane is active: a warp skips the others.
    std::vector<TileStep> steps{};
};

struct CurrentLayout {
    TileField index;                               ///< an expression in `variables_of` the tile
    std::optional<std::int64_t> stage_elements{};  ///< from one stage to the next, if it says
};

/// The most that a layout may take.
struct Bounds {
    std::int64_t extra_bytes = INT64_MAX;
    std::int64_t operations = INT64_MAX;
};

/// What `advise` is asked. Every access lies inside the tile, and is aligned in the plain layout.
struct LayoutTask {
    Tile tile;
    std::vector<TileAccess> accesses{};
    std::optional<CurrentLayout> current{};
    Bounds most{};
    bool tma_only = false;
    bool needs_wgmma = false;
    bool only_row_padding = false;
    std::optional<Block> block{};
    /// A timing pays for an idle group of lanes, and a trace does not count it.
    bool counts_idle_groups = true;
};

inline constexpr std::int32_t most_tile_elements = 1 << 20;
inline constexpr std::int32_t most_element_bytes = 128;
/// Of all accesses together.
inline constexpr std::int64_t most_tile_steps = 1 << 16;

/// Works out every step. Throws `bad_input` with the place, and the lane and step if there is one.
LayoutTask task_from(const TileText& text);

/// Its lanes' addresses, where that map gives each offset's index.
template <class Map>
Lanes bytes_of(const TileStep& step, const Tile& tile, const Map& index_of) {
    Lanes bytes = step.offsets;
    for (std::int32_t& offset : bytes) {
        offset = offset == idle_lane ? offset : index_of(offset) * tile.element_bytes + step.byte;
    }
    return bytes;
}

/// In which a layout is written.
inline Variables variables_of(const Tile& tile) {
    return tile.is_flat ? Variables{"i"} : row_and_col;
}

/// What a step costs, and the least that it could in any layout.
struct StepCost {
    int wavefronts = 0;
    int ideal = 0;
};

/// `bytes` are the lanes' addresses.
inline StepCost step_cost(const LayoutTask& task, Access access, const Lanes& bytes) {
    const BankCost banks = bank_cost(access, bytes);
    const int least = task.counts_idle_groups ? banks.groups : 0;
    if (task.counts_idle_groups && !takes_turns(access.op)) {
        return {banks.wavefronts(), least};
    }
    return {std::max(banks.passes, least), std::max(least_passes(access, bytes), least)};
}

/// The elements that one lane's access covers.
inline std::int32_t run_length(const Tile& tile, Access access) {
    return std::max(access.width_bytes / tile.element_bytes, 1);
}

}  // namespace gpuprobe
