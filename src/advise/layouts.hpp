#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "advise/tile.hpp"
#include "gpuprobe/names.hpp"

/// The kinds of layout: each as a map from offset to index for the search, and as text for users.
namespace gpuprobe {

enum class Family : std::uint8_t {
    plain,
    row_padding,
    periodic_padding,
    cute_swizzle,
    xor_swizzle,
    tma_boxes,
    current,
};

template <>
inline constexpr std::array names_of<Family>{"plain",        "row_padding", "periodic_padding",
                                             "cute_swizzle", "xor_swizzle", "tma_boxes",
                                             "current"};

/// In elements, along either side of what TMA copies at once.
inline constexpr std::int32_t most_box_size = 256;

/// How TMA writes a layout: as `boxes` copies, each of all rows and `box_cols` columns.
struct TmaMode {
    int swizzle_bytes = 0;  ///< 32, 64, 128, or 0 for none
    int alignment_bytes = 128;
    std::int32_t box_cols = 0;
    std::int32_t boxes = 1;
    std::int32_t box_stride_bytes = 0;
    bool suits_wgmma = false;

    /// As the driver's enumeration has it.
    [[nodiscard]] std::string name() const;
};

struct Layout {
    Family family = Family::plain;
    std::string name;
    std::string index;   ///< a C expression in row and col
    std::string cute{};  ///< the type; empty if there is none
    std::int64_t extra_bytes = 0;
    int operations = 0;  ///< that `index` takes
    std::optional<TmaMode> tma{};
};

/// `pad` unused elements after every `period`.
struct Padded {
    std::int32_t period = 1;
    std::int32_t pad = 0;

    std::int32_t operator()(std::int32_t offset) const { return offset + pad * (offset / period); }
    [[nodiscard]] std::int64_t extra_bytes(const Tile& tile) const {
        return std::int64_t{pad} * (tile.elements() / period) * tile.element_bytes;
    }
    [[nodiscard]] Layout layout(const Tile& tile) const;
};

/// The offset XOR each term's (source >> shift) & mask. A negative shift is to the left.
struct Swizzled {
    struct Term {
        int shift = 0;
        std::int32_t mask = 0;
    };
    std::vector<Term> terms;
    /// The source is offset / this: the row if it is the tile's cols, and the offset if it is 1.
    std::int32_t divisor = 1;

    std::int32_t operator()(std::int32_t offset) const {
        const std::int32_t source = divisor == 1 ? offset : offset / divisor;
        for (const auto [shift, mask] : terms) {
            offset ^= (shift < 0 ? source << -shift : source >> shift) & mask;
        }
        return offset;
    }
    /// A tile that ends within a block of swapped elements needs the rest of that block.
    [[nodiscard]] std::int64_t extra_bytes(const Tile& tile) const;
    [[nodiscard]] Layout layout(const Tile& tile) const;
};

/// CuTe's Swizzle<bits, base, shift> of the offset.
inline Swizzled cute_swizzle(int bits, int base, int shift) {
    return {{{shift, ((1 << bits) - 1) << base}}};
}

Layout plain_layout(const Tile& tile);

/// What TMA can write and wgmma read, the widest boxes first. A row is a multiple of 16 bytes.
std::vector<Layout> tma_layouts(const Tile& tile);

}  // namespace gpuprobe
