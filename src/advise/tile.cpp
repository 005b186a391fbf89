#include "advise/tile.hpp"

#include "advise/current_layout.hpp"
#include "advise/tile_access.hpp"
#include "advise/tile_fields.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

Block block_from(const TileField& field, const Definitions& definitions) {
    constexpr int most_threads = 1024;
    // As in a launch, or as a product: dim3(16, 16), 16x16.
    std::string text(trim(field.text));
    text.erase(0, text.starts_with("dim3") ? 4 : 0);
    if (text.starts_with('(') && text.ends_with(')') && split_arguments(text).size() == 1 &&
        text.find(',') != std::string::npos) {
        text = text.substr(1, text.size() - 2);
    }
    if (text.find_first_not_of("0123456789xX ") == std::string::npos) {
        std::ranges::replace_if(text, [](char c) { return c == 'x' || c == 'X'; }, ',');
    }
    const std::vector<std::string_view> sides = split_arguments(text);
    Block block;
    if (sides.size() > block.sides.size() || trim(text).empty()) {
        throw bad_input("give the threads along x, y and z, or along the first one or two")
            .within(field.place);
    }
    for (std::size_t axis = 0; axis < sides.size(); ++axis) {
        block.sides.at(axis) = integer_of({std::string(trim(sides[axis])), field.place},
                                          {1, most_threads}, definitions);
    }
    if (block.threads() > most_threads) {
        throw bad_input("it has " + counted(block.threads(), "thread") +
                        ", and a block has at most " + count_text(most_threads))
            .within(field.place);
    }
    return block;
}

Tile tile_from(const TileFields& fields, const Definitions& definitions) {
    const auto size = [&](const char* name, const char* otherwise = "",
                          std::int32_t most = most_tile_elements) {
        return integer_of(field_of(fields, name, otherwise), {1, most}, definitions);
    };
    const bool is_flat = fields.by_name.contains("elements");
    if (is_flat && (fields.by_name.contains("rows") || fields.by_name.contains("cols"))) {
        throw bad_input("give elements, or rows and cols, but not both").within(fields.place);
    }
    const Tile tile{is_flat ? 1 : size("rows"), size(is_flat ? "elements" : "cols"),
                    size("element_bytes", "", most_element_bytes), size("stages", "1"), is_flat};
    if (tile.rows > most_tile_elements / tile.cols / tile.stages) {
        throw bad_input((tile.stages > 1 ? counted(tile.stages, "stage") + " of " : "") +
                        std::to_string(tile.rows) + " x " + std::to_string(tile.cols) +
                        " is past the limit of " + counted(most_tile_elements, "element"))
            .within(fields.place);
    }
    return tile;
}

void require_tma_tile(const Tile& tile) {
    if (tile.is_flat) {
        throw bad_input("TMA's modes follow the rows, so give the tile's rows and cols");
    }
    if (tile.element_bytes > std::min(tile.unit_bytes(), 16)) {
        throw bad_input("TMA has no elements of " + counted(tile.element_bytes, "byte") +
                        "; count their parts");
    }
    if (tile.row_bytes() % 16 != 0) {
        throw bad_input("TMA moves rows that are a multiple of 16 bytes, and this tile's have " +
                        std::to_string(tile.row_bytes()));
    }
}

}  // namespace

LayoutTask task_from(const TileText& text) {
    const Definitions definitions = definitions_of(text.definitions);
    LayoutTask task{tile_from(text.tile, definitions)};
    const auto& given = text.tile.by_name;
    if (given.contains("block")) {
        task.block = block_from(given.at("block"), definitions);
    }
    if (given.contains("current")) {
        task.current = current_layout(given.at("current"), task.tile, definitions);
    }
    task.most = bounds_of(text.tile);
    const TileField constraint = field_of(text.tile, "constraint", "none");
    task.tma_only = word_of(constraint, {"none", "tma"}) == "tma";
    const auto check_constraint = [&] {
        if (task.tma_only) {
            read_field(constraint, [&](const std::string&) { require_tma_tile(task.tile); });
        }
    };
    check_constraint();
    std::int64_t steps = 0;
    for (const TileFields& fields : text.accesses) {
        add_access(task, fields, definitions, steps);
        check_constraint();
    }
    if (task.tma_only && task.accesses.empty()) {
        task.needs_wgmma = true;  // nothing else reads it
    } else if (std::ranges::all_of(task.accesses,
                                   [](const TileAccess& one) { return one.weight == 0; })) {
        throw bad_input(task.accesses.empty() ? "it has no accesses" : "every access has weight 0")
            .within(text.tile.place);
    }
    return task;
}

}  // namespace gpuprobe
