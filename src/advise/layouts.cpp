#include "advise/layouts.hpp"

#include <bit>

#include "gpuprobe/model/expression.hpp"
#include "gpuprobe/text.hpp"
#include "model/c_words.hpp"

namespace gpuprobe {
namespace {

using std::to_string;

constexpr std::int32_t chunk_bytes = 16;  // TMA swaps these

int low_bit(std::int32_t value) {
    return std::countr_zero(static_cast<std::uint32_t>(value));
}

bool is_power_of_two(std::int32_t value) {
    return std::has_single_bit(static_cast<std::uint32_t>(value));
}

std::string offset_text(const Tile& tile) {
    return tile.is_flat ? "i" : "row * " + to_string(tile.cols) + " + col";
}

std::string offset_operand(const Tile& tile) {
    return as_operand(offset_text(tile));
}

std::string divided(const std::string& value, std::int32_t divisor) {
    return "(" + value +
           (is_power_of_two(divisor) ? " >> " + to_string(low_bit(divisor))
                                     : " / " + to_string(divisor)) +
           ")";
}

/// A compiler works the offset out once, however often the text has it.
Layout priced(Layout layout, const Tile& tile) {
    layout.operations = Expression(layout.index, variables_of(tile)).operations();
    const std::string offset = offset_text(tile);
    for (std::size_t at = layout.index.find(offset, layout.index.find(offset) + 1);
         at != std::string::npos && !tile.is_flat; at = layout.index.find(offset, at + 1)) {
        layout.operations -= 2;
    }
    return layout;
}

/// `source` stays below `count`, which may make the mask needless.
std::string term_text(std::string source, std::int32_t count, Swizzled::Term term) {
    const auto possible =
        static_cast<std::int32_t>(std::bit_ceil(static_cast<unsigned>(count)) - 1);
    if (term.shift > 0) {
        source = "(" + source + " >> " + to_string(term.shift) + ")";
    }
    const std::int32_t mask = term.mask >> std::max(-term.shift, 0);
    if ((possible >> std::max(term.shift, 0) & ~mask) != 0) {
        source = "(" + source + " & " + to_string(mask) + ")";
    }
    return term.shift < 0 ? "(" + source + " << " + to_string(-term.shift) + ")" : source;
}

/// In terms of the row or the column alone where the bits of the offset are theirs.
std::string term_text(const Tile& tile, const Swizzled& swizzle, Swizzled::Term term) {
    if (swizzle.divisor != 1) {
        return term_text("row", tile.rows, term);
    }
    if (tile.is_flat) {
        return term_text("i", tile.cols, term);
    }
    const std::int64_t sources = std::int64_t{term.mask} << term.shift;
    if (is_power_of_two(tile.cols) && sources % tile.cols == 0) {
        return term_text("row", tile.rows, {term.shift - low_bit(tile.cols), term.mask});
    }
    if (sources < 1 << low_bit(tile.cols)) {
        return term_text("col", tile.cols, term);
    }
    return term_text(offset_operand(tile), tile.elements(), term);
}

/// So that no mask is left out of an index, which then holds for any length.
Tile longest_array(const Tile& tile) {
    return {1, most_tile_elements, tile.element_bytes, 1, true};
}

std::string cute_number(std::int64_t value) {
    return "Int<" + to_string(value) + ">";
}

std::string cute_pair(const char* kind, const std::string& first, const std::string& second) {
    return kind + ("<" + first + ", " + second + ">");
}

std::string cute_numbers(const char* kind, std::int64_t first, std::int64_t second) {
    return cute_pair(kind, cute_number(first), cute_number(second));
}

std::string cute_rows(const Tile& tile, std::int32_t pitch) {
    if (tile.is_flat) {
        return cute_numbers("Layout", tile.cols, 1);
    }
    return cute_pair("Layout", cute_numbers("Shape", tile.rows, tile.cols),
                     cute_numbers("Stride", pitch, 1));
}

/// With the columns in boxes, `box_stride` elements apart, whose rows are `pitch` apart.
std::string cute_boxes(const Tile& tile, std::int32_t box_cols, std::int32_t pitch,
                       std::int32_t box_stride) {
    return cute_pair(
        "Layout",
        cute_pair("Shape", cute_number(tile.rows),
                  cute_numbers("Shape", box_cols, tile.cols / box_cols)),
        cute_pair("Stride", cute_number(pitch), cute_numbers("Stride", 1, box_stride)));
}

/// Empty where the periods do not line up with the rows.
std::string cute_padded(const Tile& tile, const Padded& padding) {
    const std::int32_t stride = padding.period + padding.pad;
    if (tile.is_flat) {
        return tile.cols % padding.period != 0
                   ? ""
                   : cute_pair("Layout",
                               cute_numbers("Shape", padding.period, tile.cols / padding.period),
                               cute_numbers("Stride", 1, stride));
    }
    if (padding.period == tile.cols) {
        return cute_rows(tile, stride);
    }
    if (tile.cols % padding.period == 0) {
        return cute_boxes(tile, padding.period, padding(tile.cols), stride);
    }
    const std::int32_t rows = padding.period / tile.cols;
    if (padding.period % tile.cols != 0 || tile.rows % rows != 0) {
        return {};
    }
    return cute_pair(
        "Layout",
        cute_pair("Shape", cute_numbers("Shape", rows, tile.rows / rows), cute_number(tile.cols)),
        cute_pair("Stride", cute_numbers("Stride", tile.cols, stride), cute_number(1)));
}

std::string swizzle_name(int bits, int base, int shift) {
    return "Swizzle<" + to_string(bits) + "," + to_string(base) + "," + to_string(shift) + ">";
}

std::string cute_composed(const std::string& swizzle, const std::string& layout) {
    return "ComposedLayout<" + swizzle + ", Int<0>, " + layout + ">";
}

/// A box has whole repeats of the pattern, which is eight rows, so that the next box or stage
/// begins aligned.
TmaMode tma_mode(const Tile& tile, std::int32_t box_bytes) {
    const std::int32_t boxes = tile.row_bytes() / box_bytes;
    return {.swizzle_bytes = box_bytes == chunk_bytes ? 0 : box_bytes,
            .alignment_bytes = 8 * box_bytes,
            .box_cols = box_bytes / tile.element_bytes,
            .boxes = boxes,
            .box_stride_bytes =
                (boxes * tile.stages == 1 ? tile.rows : (tile.rows + 7) / 8 * 8) * box_bytes,
            .suits_wgmma = true};
}

Layout tma_layout(const Tile& tile, std::int32_t box_bytes) {
    const TmaMode mode = tma_mode(tile, box_bytes);
    const int bits = low_bit(box_bytes / chunk_bytes);
    const int base = low_bit(chunk_bytes / tile.element_bytes);
    const std::int32_t box_stride = mode.box_stride_bytes / tile.element_bytes;
    const bool whole = mode.boxes == 1;

    Layout layout{
        .family = whole ? Family::cute_swizzle : Family::tma_boxes,
        .name = bits == 0 ? "TMA no swizzle" : "TMA " + to_string(box_bytes) + "B swizzle",
        .index = whole ? "col" : "(col & " + to_string(mode.box_cols - 1) + ")",
        .cute = whole ? cute_rows(tile, tile.cols)
                      : cute_boxes(tile, mode.box_cols, mode.box_cols, box_stride),
        .extra_bytes = std::int64_t{mode.boxes} * tile.stages *
                       (mode.box_stride_bytes - tile.rows * box_bytes),
        .tma = mode};
    if (bits > 0) {
        const Swizzled::Term term{3 - bits - base, ((1 << bits) - 1) << base};
        layout.index = "(" + layout.index + " ^ " + term_text("row", tile.rows, term) + ")";
        layout.cute = cute_composed(swizzle_name(bits, base, 3), layout.cute);
    }
    layout.index = "row * " + to_string(mode.box_cols) + " + " + layout.index;
    if (!whole) {
        layout.index =
            divided("col", mode.box_cols) + " * " + to_string(box_stride) + " + " + layout.index;
        layout.name += ", " + to_string(mode.boxes) + " boxes";
    }
    layout.operations = Expression(layout.index, row_and_col).operations();
    return layout;
}

}  // namespace

std::string TmaMode::name() const {
    return "CU_TENSOR_MAP_SWIZZLE_" +
           (swizzle_bytes == 0 ? "NONE" : to_string(swizzle_bytes) + "B");
}

Layout Padded::layout(const Tile& tile) const {
    const std::string times = pad == 1 ? "" : to_string(pad) + " * ";
    const std::string offset = offset_text(tile);
    Layout layout{.family = Family::periodic_padding,
                  .name = "pad " + to_string(pad) + " after every " + to_string(period),
                  .index = offset + " + " + times + divided(offset_operand(tile), period),
                  .cute = cute_padded(tile, *this),
                  .extra_bytes = extra_bytes(tile)};
    if (tile.is_flat) {
        return priced(layout, tile);
    }
    if (period == tile.cols) {
        layout.family = Family::row_padding;
        layout.name = "pad rows to " + to_string(period + pad);
        layout.index = "row * " + to_string(period + pad) + " + col";
    } else if (period % tile.cols == 0) {
        layout.name =
            "pad " + to_string(pad) + " after every " + counted(period / tile.cols, "row");
        layout.index = offset + " + " + times + divided("row", period / tile.cols);
    } else if (tile.cols % period == 0) {
        layout.index =
            "row * " + to_string((*this)(tile.cols)) + " + col + " + times + divided("col", period);
    }
    return priced(layout, tile);
}

std::int64_t Swizzled::extra_bytes(const Tile& tile) const {
    const std::int32_t block = tile.bank_period();
    std::int32_t end = tile.elements();
    for (std::int32_t offset = end / block * block; offset < tile.elements(); ++offset) {
        end = std::max(end, (*this)(offset) + 1);
    }
    return std::int64_t{end - tile.elements()} * tile.element_bytes * tile.stages;
}

Layout Swizzled::layout(const Tile& tile) const {
    std::string mixed;
    std::int32_t targets = 0;
    for (const Term term : terms) {
        mixed += " ^ " + term_text(tile, *this, term);
        targets |= term.mask;
    }
    Layout layout{.family = Family::xor_swizzle,
                  .name = "XOR swizzle, " + counted(terms.size(), "term"),
                  .index = targets < 1 << low_bit(tile.cols) && !tile.is_flat
                               ? "row * " + to_string(tile.cols) + " + (col" + mixed + ")"
                               : offset_operand(tile) + mixed,
                  .extra_bytes = extra_bytes(tile)};
    // Where the row's bits are no bits of the offset, CuTe cannot name them.
    const int bits = std::popcount(static_cast<unsigned>(targets));
    const int base = low_bit(targets);
    const int shift = terms.front().shift;
    if (terms.size() == 1 && divisor == 1 && is_power_of_two((targets >> base) + 1) &&
        shift >= bits) {
        layout.family = Family::cute_swizzle;
        layout.name = swizzle_name(bits, base, shift);
        layout.cute = cute_composed(layout.name, cute_rows(tile, tile.cols));
        if (bits <= 3 && shift == 3 && tile.element_bytes << base == chunk_bytes &&
            tile.row_bytes() == chunk_bytes << bits && (tile.stages == 1 || tile.rows % 8 == 0) &&
            !tile.is_flat) {
            layout.tma = tma_mode(tile, tile.row_bytes());
        }
    }
    return priced(layout, tile);
}

std::string Padded::flat_index(const Tile& tile) const {
    return layout(longest_array(tile)).index;
}

std::string Swizzled::flat_index(const Tile& tile) const {
    return divisor == 1 ? layout(longest_array(tile)).index : "";
}

Layout ColumnMajor::layout(const Tile& tile) const {
    return priced(
        {.family = Family::column_major,
         .name = pitch == tile.rows ? "column-major"
                                    : "column-major, columns padded to " + to_string(pitch),
         .index = "col * " + to_string(pitch) + " + row",
         .cute = cute_pair("Layout", cute_numbers("Shape", tile.rows, cols),
                           cute_numbers("Stride", 1, pitch)),
         .extra_bytes = extra_bytes(tile)},
        tile);
}

Layout Rotated::layout(const Tile& tile) const {
    const std::string turned = "(col + " + (shift == 1 ? "" : to_string(shift) + " * ") +
                               (every == 1 ? "row" : divided("row", every)) + ")";
    return priced({.family = Family::rotated_rows,
                   .name = "rotate by " + to_string(shift) + " every " +
                           (every == 1 ? "row" : counted(every, "row")),
                   .index = "row * " + to_string(cols) + " + " + turned + " % " + to_string(cols)},
                  tile);
}

Layout plain_layout(const Tile& tile) {
    Layout layout{Family::plain, "plain", offset_text(tile), cute_rows(tile, tile.cols)};
    if (tile.row_bytes() % chunk_bytes == 0 && tile.cols <= most_box_size && !tile.is_flat &&
        tile.unit_bytes() == tile.element_bytes &&
        (tile.stages == 1 || tile.rows * tile.row_bytes() % TmaMode{}.alignment_bytes == 0)) {
        layout.tma = TmaMode{.box_cols = tile.cols,
                             .box_stride_bytes = tile.rows * tile.row_bytes(),
                             .suits_wgmma = tile.row_bytes() == chunk_bytes};
    }
    return priced(layout, tile);
}

std::vector<Layout> tma_layouts(const Tile& tile) {
    std::vector<Layout> layouts;
    for (const std::int32_t box_bytes : {128, 64, 32}) {
        if (tile.row_bytes() % box_bytes == 0) {
            layouts.push_back(tma_layout(tile, box_bytes));
        }
    }
    // Boxes of 16 bytes make TMA's smallest requests, so they are a last resort.
    if (layouts.empty() &&
        (tile.row_bytes() > chunk_bytes || (tile.stages > 1 && tile.rows % 8 != 0))) {
        layouts.push_back(tma_layout(tile, chunk_bytes));
    }
    return layouts;
}

}  // namespace gpuprobe
