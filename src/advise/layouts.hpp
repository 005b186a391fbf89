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
    column_major,
    rotated_rows,
    tma_boxes,
    current,
};

template <>
inline constexpr std::array names_of<Family>{"plain",        "row_padding", "periodic_padding",
                                             "cute_swizzle", "xor_swizzle", "column_major",
                                             "rotated_rows", "tma_boxes",   "current"};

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
    std::string index;             ///< a C expression in `variables_of` the tile
    std::string cute{};            ///< the type; empty if there is none
    std::int64_t extra_bytes = 0;  ///< of all stages
    int operations = 0;            ///< that `index` takes
    std::optional<TmaMode> tma{};
    std::string
        flat_index{};  ///< the same in the offset `i`, and for any length, if it needs no rows
};

/// Divides by a multiplication, which is exact below 2^21 and several times as fast.
class Divisor {
  public:
    // NOLINTNEXTLINE(*-explicit-*): it stands for its number
    Divisor(std::int32_t value) : value_(value), inverse_((std::uint64_t{1} << 42) / value + 1) {}

    operator std::int32_t() const { return value_; }  // NOLINT(*-explicit-*)
    [[nodiscard]] std::int32_t into(std::int32_t number) const {
        return static_cast<std::int32_t>(static_cast<std::uint64_t>(number) * inverse_ >> 42);
    }

  private:
    std::int32_t value_;
    std::uint64_t inverse_;
};

/// `pad` unused elements after every `period`.
struct Padded {
    static constexpr bool keeps_words = true;
    Divisor period = 1;
    std::int32_t pad = 0;

    std::int32_t operator()(std::int32_t offset) const {
        return offset + pad * period.into(offset);
    }
    [[nodiscard]] std::int64_t extra_bytes(const Tile& tile) const {
        return std::int64_t{pad} * (tile.elements() / period) * tile.element_bytes * tile.stages;
    }
    [[nodiscard]] Layout layout(const Tile& tile) const;
    [[nodiscard]] std::string flat_index(const Tile& tile) const;
};

/// The offset XOR each term's (source >> shift) & mask. A negative shift is to the left.
struct Swizzled {
    static constexpr bool keeps_words = true;
    struct Term {
        int shift = 0;
        std::int32_t mask = 0;
    };
    std::vector<Term> terms;
    /// The source is offset / this: the row if it is the tile's cols, and the offset if it is 1.
    Divisor divisor = 1;

    std::int32_t operator()(std::int32_t offset) const {
        const std::int32_t source = divisor.into(offset);
        for (const auto [shift, mask] : terms) {
            offset ^= (shift < 0 ? source << -shift : source >> shift) & mask;
        }
        return offset;
    }
    /// A tile that ends within a block of swapped elements needs the rest of that block.
    [[nodiscard]] std::int64_t extra_bytes(const Tile& tile) const;
    [[nodiscard]] Layout layout(const Tile& tile) const;
    [[nodiscard]] std::string flat_index(const Tile& tile) const;
};

/// Column after column, each `pitch` elements long.
struct ColumnMajor {
    static constexpr bool keeps_words = false;
    Divisor cols = 1;
    std::int32_t pitch = 1;

    std::int32_t operator()(std::int32_t offset) const {
        const std::int32_t row = cols.into(offset);
        return (offset - row * cols) * pitch + row;
    }
    [[nodiscard]] std::int64_t extra_bytes(const Tile& tile) const {
        return std::int64_t{pitch - tile.rows} * tile.row_bytes() * tile.stages;
    }
    [[nodiscard]] Layout layout(const Tile& tile) const;
};

/// After `every` rows, the columns move round by `shift` more.
struct Rotated {
    static constexpr bool keeps_words = false;
    Divisor cols = 1;
    Divisor every = 1;
    std::int32_t shift = 0;

    std::int32_t operator()(std::int32_t offset) const {
        const std::int32_t row = cols.into(offset);
        const std::int32_t turned = offset - row * cols + every.into(row) * shift;
        return (row - cols.into(turned)) * cols + turned;
    }
    [[nodiscard]] static std::int64_t extra_bytes(const Tile& /*tile*/) { return 0; }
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
