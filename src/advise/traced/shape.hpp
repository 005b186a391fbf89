#pragma once

#include <optional>

#include "advise/tile.hpp"
#include "advise/traced/uses.hpp"
#include "gpuprobe/names.hpp"

namespace gpuprobe {

enum class Origin : std::uint8_t { addresses, source, flags };

template <>
inline constexpr std::array names_of<Origin>{"addresses", "source", "flags"};

/// A shared array as a tile, and where its elements are now.
struct ArrayShape {
    std::int32_t base = 0;  ///< in bytes
    Tile tile{};
    std::int32_t pitch = 1;  ///< the elements from row to row, with the padding that it has
    std::int32_t bytes = 0;
    Origin element_origin = Origin::addresses;
    Origin rows_origin = Origin::addresses;
    /// With the user's `current`: the offset at each index, or `idle_lane`.
    std::vector<std::int32_t> offsets{};
    bool looks_swizzled = false;
    bool starts_its_room = false;  ///< nothing untouched lies before it

    /// With the untouched end of each row as columns like the others.
    [[nodiscard]] ArrayShape with_whole_rows() const {
        ArrayShape whole = *this;
        whole.tile.cols = pitch;
        return whole;
    }

    /// The access of `width_bytes` that begins `delta` bytes after each lane's address. None, if it
    /// does not lie alike in each lane's elements.
    [[nodiscard]] std::optional<TileStep> step_of(const Lanes& lanes, int delta,
                                                  int width_bytes) const;
};

/// Where the array before it ends, and where the next one begins.
struct Room {
    std::int32_t first_byte = 0;
    std::int32_t end_byte = INT32_MAX;
};

/// `given` may have rows and cols or elements, element_bytes and current, and throws `bad_input` if
/// the addresses contradict those. There is none if no elements hold the accesses whole and
/// aligned.
std::optional<ArrayShape> shape_of(const SharedArray& array, Room room, const TileFields& given,
                                   const ArrayUses& uses);

}  // namespace gpuprobe
