#include "advise/current_layout.hpp"

#include <fmt/format.h>

#include <bit>

#include "advise/layouts.hpp"
#include "advise/tile_fields.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"

namespace gpuprobe {
namespace {

/// An expression has a colon only after a question mark.
bool is_cute(const std::string& text) {
    const bool has_colon = text.find(':') != std::string::npos &&
                           text.find_first_of("?/") == std::string::npos &&
                           text.find("::") == std::string::npos;
    return has_colon || trim(text).starts_with("Sw<") || trim(text).starts_with("Swizzle<");
}

/// `32`, or `_32` if it is known when compiling.
std::int64_t cute_integer(std::string_view text) {
    text = trim(text);
    const bool is_static = text.starts_with('_');
    const bool is_negative = text.substr(is_static ? 1 : 0).starts_with('-');
    const std::optional<int> count =
        parse_count(text.substr((is_static ? 1 : 0) + (is_negative ? 1 : 0)));
    if (!count) {
        throw bad_input(in_quotes(text) + " is not a number of a CuTe layout, such as 32 or _32");
    }
    return is_negative ? -*count : *count;
}

/// The numbers in each mode of a shape or a stride, however deeply they are nested.
std::vector<Integers> modes_of(std::string_view text) {
    const bool is_tuple = text.starts_with('(') && text.ends_with(')');
    return each(split_arguments(is_tuple ? text.substr(1, text.size() - 2) : text),
                [](std::string_view mode) {
                    std::string numbers(mode);
                    std::erase_if(numbers, [](char c) { return c == '(' || c == ')'; });
                    return each(split(numbers, ','), cute_integer);
                });
}

/// Its parentheses and commas.
std::string nesting_of(std::string_view text) {
    std::string marks(text);
    std::erase_if(marks, [](char c) { return c != '(' && c != ')' && c != ','; });
    return marks;
}

std::int64_t size_of(const Integers& sizes) {
    std::int64_t product = 1;
    for (const std::int64_t size : sizes) {
        product *= size;
        if (size < 1 || product > most_tile_elements) {
            throw bad_input("a mode of its shape must have from 1 to " +
                            counted(most_tile_elements, "element"));
        }
    }
    return product;
}

/// The first of a mode's parts varies fastest.
void add_terms(const std::string& coordinate, const Integers& sizes, const Integers& strides,
               Strings& terms) {
    const std::int64_t all = size_of(sizes);
    std::int64_t below = 1;
    for (std::size_t part = 0; part < sizes.size(); below *= sizes[part++]) {
        if (sizes[part] > 1) {
            terms.push_back(coordinate + (below > 1 ? fmt::format(" / {}", below) : "") +
                            (below * sizes[part] < all ? fmt::format(" % {}", sizes[part]) : "") +
                            (strides[part] != 1 ? fmt::format(" * {}", strides[part]) : ""));
        }
    }
}

/// Of `SHAPE:STRIDE`. A plain array's index runs through all the modes.
CurrentLayout strided_layout(std::string_view text, const Tile& tile) {
    const std::vector<std::string_view> halves = split(text, ':');
    if (halves.size() != 2 || nesting_of(halves[0]) != nesting_of(halves[1]) ||
        std::ranges::count(text, '(') != std::ranges::count(text, ')')) {
        throw bad_input(
            in_quotes(text) +
            " is not a shape and a stride that are nested alike, such as (32,32):(33,1)");
    }
    std::vector<Integers> shape = modes_of(trim(halves[0]));
    std::vector<Integers> stride = modes_of(trim(halves[1]));
    while (tile.is_flat && shape.size() > 1 && size_of(shape[0]) < tile.cols) {
        for (std::vector<Integers>* modes : {&shape, &stride}) {
            modes->front().insert(modes->front().end(), modes->at(1).begin(), modes->at(1).end());
            modes->erase(modes->begin() + 1);
        }
    }
    const Integers sizes = each(shape, size_of);
    Integers wanted = tile.is_flat ? Integers{tile.cols} : Integers{tile.rows, tile.cols};
    const std::size_t rank = wanted.size();
    if (sizes.size() > rank) {
        wanted.push_back(tile.stages);
    }
    if (sizes != wanted) {
        const auto product = [](const Integers& all) {
            return join(each(all, [](std::int64_t one) { return std::to_string(one); }), " x ");
        };
        throw bad_input("its shape is " + product(sizes) + ", and the tile's is " +
                        product(wanted) + (sizes.size() > rank ? ", with the stages last" : ""));
    }
    Strings terms;
    for (std::size_t mode = 0; mode < rank; ++mode) {
        add_terms(std::string(variables_of(tile).at(mode)), shape[mode], stride[mode], terms);
    }
    CurrentLayout layout{{terms.empty() ? "0" : join(terms, " + "), ""}};
    if (sizes.size() > rank && tile.stages > 1) {
        const auto whole = std::ranges::find(shape.back(), tile.stages);
        if (whole == shape.back().end()) {
            throw bad_input("its stages must lie at one stride");
        }
        layout.stage_elements = stride.back()[whole - shape.back().begin()];
    }
    return layout;
}

/// `Sw<B,M,S>` of an index, and the elements after which it repeats. With `in_bytes` it is meant
/// for addresses.
std::pair<std::string, std::int64_t> swizzled_text(std::string_view swizzle,
                                                   const std::string& index, const Tile& tile,
                                                   bool in_bytes) {
    const std::size_t opening = swizzle.find('<');
    const std::string name(swizzle.substr(0, opening));
    const Integers numbers =
        (name == "Sw" || name == "S" || name == "Swizzle") && swizzle.ends_with('>')
            ? each(split(swizzle.substr(opening + 1, swizzle.size() - opening - 2), ','),
                   cute_integer)
            : Integers{};
    if (numbers.size() != 3) {
        throw bad_input(in_quotes(swizzle) + " is not a swizzle, such as Sw<3,2,3>");
    }
    const std::int64_t bits = numbers[0];
    const std::int64_t base =
        numbers[1] - (in_bytes ? std::countr_zero(static_cast<unsigned>(tile.element_bytes)) : 0);
    const std::int64_t shift = numbers[2];
    if (bits < 0 || base < 0 || std::abs(shift) < bits || bits + base + std::abs(shift) > 30) {
        throw bad_input(
            in_quotes(swizzle) +
            " is no swizzle of whole elements: it needs 0 <= B <= |S|, and at most 30 bits in all");
    }
    const std::int64_t mask = ((std::int64_t{1} << bits) - 1) << base;
    if (bits == 0) {
        return {index, 1};
    }
    return {fmt::format(fmt::runtime(shift > 0 ? "({0}) ^ ((({0}) >> {1}) & {2})"
                                               : "({0}) ^ ((({0}) & {2}) << {1})"),
                        index, std::abs(shift), mask),
            std::int64_t{1} << (bits + base + std::abs(shift))};
}

/// `LAYOUT`, `SWIZZLE o LAYOUT`, or `SWIZZLE o OFFSET o LAYOUT`, where the offset may be
/// `smem_ptr[16b](unset)`. A swizzle alone is of the plain layout.
CurrentLayout cute_layout(const std::string& text, const Tile& tile) {
    if (text.find(':') == std::string::npos) {
        return {{swizzled_text(trim(text), plain_layout(tile).index, tile, false).first, ""}};
    }
    const std::vector<std::string_view> parts = each(split(text, 'o'), trim);
    if (parts.size() > 3) {
        throw bad_input(
            in_quotes(text) +
            " is not a layout as CuTe prints it, such as Sw<3,2,3> o _0 o (_32,_32):(_32,_1)");
    }
    CurrentLayout layout = strided_layout(parts.back(), tile);
    std::string& index = layout.index.text;
    const bool in_bytes = parts.size() == 3 && parts[1].starts_with("smem_ptr");
    if (in_bytes && !parts[1].starts_with(fmt::format("smem_ptr[{}b]", 8 * tile.element_bytes))) {
        throw bad_input(in_quotes(parts[1]) + " does not point to the tile's elements of " +
                        counted(8L * tile.element_bytes, "bit"));
    }
    if (const std::int64_t offset = parts.size() == 3 && !in_bytes ? cute_integer(parts[1]) : 0) {
        index += fmt::format(" + {}", offset);
    }
    std::int64_t period = 1;
    if (parts.size() > 1) {
        std::tie(index, period) = swizzled_text(parts[0], index, tile, in_bytes);
    }
    if (layout.stage_elements.value_or(0) % period != 0) {
        throw bad_input(
            fmt::format("its swizzle repeats after {} elements and its stages lie {} apart, so "
                        "they do not all have one layout",
                        period, layout.stage_elements.value_or(0)));
    }
    return layout;
}

}  // namespace

CurrentLayout current_layout(const TileField& given, const Tile& tile,
                             const Definitions& definitions) {
    return read_field(given, [&](const std::string& text) {
        CurrentLayout layout = is_cute(text) ? cute_layout(text, tile) : CurrentLayout{given};
        Definitions known = definitions;
        if (tile.is_flat) {
            known.emplace("index", "i");
        }
        layout.index = {Expression(layout.index.text, variables_of(tile), known).plain_text(),
                        given.place};
        return layout;
    });
}

}  // namespace gpuprobe
