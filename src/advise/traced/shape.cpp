#include "advise/traced/shape.hpp"

#include <fmt/format.h>

#include <bit>

#include "advise/advice_output.hpp"
#include "advise/current_layout.hpp"
#include "advise/scoring.hpp"
#include "advise/tile_fields.hpp"
#include "advise/traced/row_length.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// Matrices are of halves.
int narrowest_bytes(const SharedArray& array) {
    int bytes = 16;
    for (const TracedInstruction* one : array.instructions) {
        bytes = std::min(bytes,
                         moves_matrices(one->access.in_banks().op) ? 2 : one->access.width_bytes);
    }
    return bytes;
}

bool holds_accesses(const ArrayShape& shape, const SharedArray& array, const ArrayUses& uses) {
    return std::ranges::all_of(array.instructions, [&](const TracedInstruction* one) {
        const int width = one->access.width_bytes;
        const int piece =
            uses.merged.contains(one) ? std::min(width, shape.tile.unit_bytes()) : width;
        return std::ranges::all_of(one->patterns, [&](const auto& pattern) {
            int delta = 0;
            while (delta < width && shape.step_of(pattern.first, delta, piece)) {
                delta += piece;
            }
            return delta >= width;
        });
    });
}

/// Its bytes, if it is a static array that can hold what was touched; else 0.
std::int32_t declared_bytes(const SharedArray& array, Room room, int element_bytes) {
    const Declaration* declared = array.declaration;
    const std::int64_t bytes = declared != nullptr && declared->kind == Declaration::Kind::array
                                   ? declared->elements() * element_bytes
                                   : 0;
    return bytes >= array.end_byte - array.first_byte && bytes <= room.end_byte - room.first_byte
               ? static_cast<std::int32_t>(bytes)
               : 0;
}

/// Its first elements may be untouched, as the corner of a halo is.
std::int32_t base_of(const SharedArray& array, Room room, std::int32_t bytes) {
    constexpr std::int32_t alignment = 16;
    const std::int32_t aligned =
        std::max(array.first_byte / alignment * alignment, room.first_byte);
    if (bytes == 0) {
        return aligned;
    }
    return room.first_byte + bytes >= array.end_byte ? room.first_byte
                                                     : std::max(aligned, array.end_byte - bytes);
}

void set_rows(ArrayShape& shape, std::int32_t elements, std::int32_t pitch, std::int32_t cols) {
    Tile& tile = shape.tile;
    tile.is_flat = pitch == 0;
    shape.pitch = tile.is_flat ? elements : pitch;
    tile.cols = tile.is_flat ? elements : cols;
    tile.rows = (elements + shape.pitch - 1) / shape.pitch;
    shape.bytes = tile.rows * shape.pitch * tile.element_bytes;
}

/// As when padding was added to the source after the trace: the array ends early, and its warps
/// stride by other rows.
bool contradicts_rows(const SharedArray& array, int element_bytes) {
    const Declaration& declared = *array.declaration;
    if (declared.sizes.size() < 2) {
        return false;
    }
    const ArrayAddresses addresses(array, array.first_byte, element_bytes);
    const std::int64_t pitch =
        addresses.pitch_by_gaps() > 0 ? addresses.pitch_by_gaps() : addresses.pitch_by_strides();
    return pitch > 0 && pitch % declared.sizes.back() != 0 && declared.sizes.back() % pitch != 0 &&
           addresses.elements() < declared.elements();
}

/// Of a type that is not known, if the declared elements fill what was touched; else 0.
int element_by_count(const SharedArray& array, int narrowest) {
    const std::int64_t count = array.declaration != nullptr ? array.declaration->elements() : 0;
    const std::int64_t bytes = array.end_byte - array.first_byte;
    const std::int64_t each =
        count > 0 ? (bytes + count * narrowest - 1) / (count * narrowest) * narrowest : 0;
    return each <= most_element_bytes && bytes > (count - 1) * each ? static_cast<int>(each) : 0;
}

ArrayShape inferred(const SharedArray& array, Room room, int element_bytes, Origin origin) {
    const bool is_declared_size = array.declaration != nullptr &&
                                  array.declaration->may_have(element_bytes) &&
                                  !contradicts_rows(array, element_bytes);
    const std::int32_t bytes = is_declared_size ? declared_bytes(array, room, element_bytes) : 0;
    ArrayShape shape{.base = base_of(array, room, bytes),
                     .tile = {.element_bytes = element_bytes},
                     .element_origin = origin};
    const ArrayAddresses addresses(array, shape.base, element_bytes);
    const std::int32_t elements = bytes > 0 ? bytes / element_bytes : addresses.elements();
    std::int32_t pitch = addresses.pitch_by_gaps();
    if (bytes > 0 && array.declaration->sizes.size() > 1) {
        pitch = static_cast<std::int32_t>(array.declaration->sizes.back());
        shape.rows_origin = Origin::source;
    } else if (pitch == 0) {
        pitch = addresses.pitch_by_strides();
        // Whole rows must not reach far past what was touched.
        const std::int32_t lack = pitch > 0 ? (pitch - elements % pitch) % pitch : 0;
        pitch = lack > 0 && (bytes > 0 || 2 * lack > pitch ||
                             shape.base + (elements + lack) * element_bytes > room.end_byte)
                    ? 0
                    : pitch;
    }
    set_rows(shape, elements, pitch, pitch > 0 ? addresses.used_columns(pitch) : 0);
    shape.bytes = bytes > 0 ? bytes : std::min(shape.bytes, room.end_byte - shape.base);
    shape.rows_origin = bytes > 0 && pitch == 0 ? Origin::source : shape.rows_origin;
    shape.starts_its_room = shape.base == room.first_byte;
    // Rows of 33 words can pass for a swizzle.
    shape.looks_swizzled = (pitch == 0 || std::has_single_bit(static_cast<unsigned>(pitch))) &&
                           addresses.looks_swizzled();
    return shape;
}

void take_rows(ArrayShape& shape, const TileFields& given) {
    const auto size = [&](const char* name) {
        return integer_of(field_of(given, name), {1, most_tile_elements});
    };
    const bool is_flat = given.by_name.contains("elements");
    const std::int32_t cols = size(is_flat ? "elements" : "cols");
    const std::int32_t rows = is_flat ? 1 : size("rows");
    // The padding that was seen stays.
    const std::int32_t pitch =
        !is_flat && shape.tile.cols <= cols && cols < shape.pitch ? shape.pitch : cols;
    if (rows > most_tile_elements / pitch) {
        throw bad_input("--tile is past the limit of " + counted(most_tile_elements, "element"));
    }
    set_rows(shape, rows * pitch, is_flat ? 0 : pitch, cols);
    shape.rows_origin = Origin::flags;
}

void take_current(ArrayShape& shape, const TileField& given) {
    const Candidate current = score_current({shape.tile}, current_layout(given, shape.tile, {}));
    shape.offsets.assign(std::ranges::max(current.indices) + 1, idle_lane);
    for (std::int32_t offset = 0; offset < shape.tile.elements(); ++offset) {
        shape.offsets[current.indices[offset]] = offset;
    }
    shape.bytes = shape.tile.stage_elements(current.layout.extra_bytes) * shape.tile.element_bytes;
    shape.looks_swizzled = false;
}

}  // namespace

std::optional<TileStep> ArrayShape::step_of(const Lanes& lanes, int delta, int width_bytes) const {
    const auto offset_at = [&](std::int32_t index) {
        if (!offsets.empty()) {
            return index < std::ssize(offsets) ? offsets[index] : idle_lane;
        }
        return index % pitch < tile.cols && index / pitch < tile.rows
                   ? index / pitch * tile.cols + index % pitch
                   : idle_lane;
    };
    TileStep step{0, lanes, 0, idle_lane};
    for (std::int32_t& offset : step.offsets) {
        if (offset == idle_lane) {
            continue;
        }
        const std::int32_t first = offset + delta - base;
        const int byte = first % tile.element_bytes;
        const std::int32_t length = (byte + width_bytes - 1) / tile.element_bytes + 1;
        offset = offset_at(first / tile.element_bytes);
        const bool is_whole =
            length == 1 ||
            (byte == 0 && width_bytes % tile.element_bytes == 0 && offset % length == 0 &&
             offset_at(first / tile.element_bytes + length - 1) == offset + length - 1);
        if (offset == idle_lane || !is_whole || first % width_bytes != 0 ||
            (length == 1 && tile.unit_bytes() % width_bytes != 0) ||
            (step.byte != idle_lane && step.byte != byte)) {
            return std::nullopt;
        }
        step.byte = byte;
    }
    return step;
}

std::optional<ArrayShape> shape_of(const SharedArray& array, Room room, const TileFields& given,
                                   const ArrayUses& uses) {
    const auto has = [&](const char* name) { return given.by_name.contains(name); };
    const int declared = array.declaration != nullptr ? array.declaration->element_bytes : 0;
    ArrayShape shape;
    if (has("element_bytes")) {
        shape = inferred(array, room,
                         integer_of(field_of(given, "element_bytes"), {1, most_element_bytes}),
                         Origin::flags);
    } else {
        const int narrowest = narrowest_bytes(array);
        // A buffer of bytes says nothing of what is kept in it.
        const bool is_telling =
            declared > 0 && (declared > 1 || array.declaration->kind != Declaration::Kind::buffer);
        const int likely = is_telling ? declared : element_by_count(array, narrowest);
        if (likely > 0) {
            shape = inferred(array, room, likely, is_telling ? Origin::source : Origin::addresses);
        }
        if (likely == 0 || !holds_accesses(shape, array, uses)) {
            shape = inferred(array, room, narrowest, Origin::addresses);
        }
    }
    const bool has_rows = has("rows") || has("elements");
    if (has_rows) {
        take_rows(shape, given);
    }
    if (has("current")) {
        take_current(shape, field_of(given, "current"));
    }
    if (holds_accesses(shape, array, uses)) {
        return shape;
    }
    if (has_rows || has("current") || has("element_bytes")) {
        throw bad_input(fmt::format(
            "{} cannot be {}{}: its accesses span {} from byte {}, and each must lie whole and "
            "aligned in the elements; --array chooses which array the flags describe",
            array.name.empty() ? "the array" : in_quotes(array.name), shape_text(shape.tile),
            has("current") ? " in that layout" : "", counted(array.end_byte - shape.base, "byte"),
            shape.base));
    }
    return std::nullopt;
}

}  // namespace gpuprobe
