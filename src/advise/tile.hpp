#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "advise/tile_text.hpp"
#include "gpuprobe/model/banks.hpp"

namespace gpuprobe {

/// An element's *offset* is row x cols + col; its *index* is where a layout puts it.
struct Tile {
    std::int32_t rows = 1;
    std::int32_t cols = 1;
    std::int32_t element_bytes = 4;

    [[nodiscard]] std::int32_t elements() const { return rows * cols; }
    [[nodiscard]] std::int32_t row_bytes() const { return cols * element_bytes; }
};

/// One warp instruction.
struct TileStep {
    std::int64_t step = 0;
    Lanes offsets{};  ///< of each lane's first element, or `idle_lane`
};

struct TileAccess {
    std::string name;  ///< may be empty
    Access access;
    double weight = 1;
    /// Those in which some lane is active: a warp skips the others.
    std::vector<TileStep> steps{};
};

/// What `advise` is asked. Every access lies inside the tile, and is aligned in the plain layout.
struct LayoutTask {
    Tile tile;
    std::vector<TileAccess> accesses{};
    std::optional<TileField> current{};
    std::int64_t most_extra_bytes = std::numeric_limits<std::int64_t>::max();
    bool tma_only = false;
};

inline constexpr std::int32_t most_tile_elements = 1 << 20;
/// Of all accesses together.
inline constexpr std::int64_t most_tile_steps = 1 << 16;

/// Works out every step. Throws `bad_input` with the place, and the lane and step if there is one.
LayoutTask task_from(const TileText& text);

/// The elements that one lane's access covers.
inline std::int32_t run_length(const Tile& tile, Access access) {
    return std::max(access.width_bytes / tile.element_bytes, 1);
}

}  // namespace gpuprobe
