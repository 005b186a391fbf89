#pragma once

#include <nlohmann/json.hpp>

#include "advise/advice.hpp"
#include "advise/tile_file.hpp"
#include "tests/support/support.hpp"

namespace gpuprobe::test {

/// `accesses` are as for --access, and `more` has the tile file's other keys.
inline LayoutTask tile_task(Tile tile, const Strings& accesses,
                            const std::map<std::string, std::string>& more = {}) {
    TileText text{{"tile",
                   {{"rows", {std::to_string(tile.rows), "rows"}},
                    {"cols", {std::to_string(tile.cols), "cols"}},
                    {"element_bytes", {std::to_string(tile.element_bytes), "element_bytes"}}}}};
    text.tile.by_name["stages"] = {std::to_string(tile.stages), "stages"};
    for (const auto& [name, value] : more) {
        text.tile.by_name[name] = {value, name};
    }
    for (const std::string& access : accesses) {
        text.accesses.push_back(parse_access(access, "access"));
    }
    return task_from(text);
}

inline LayoutTask example_task(const std::string& name) {
    return task_from(parse_tile(read_text(source_file("configs/tiles/" + name + ".json")), name));
}

/// Tile files as people type them, each with the wavefronts of its plain layout.
inline std::vector<std::pair<std::string, double>> typed_tiles() {
    const JsonNode all = JsonNode::parse(read_text(source_file("tests/data/tiles/as_typed.json")));
    return each(all.items(), [](const JsonNode& one) {
        return std::pair(one.at("file").json().dump(), one.number("plain_wavefronts"));
    });
}

/// The accesses of a transpose of 32 x 32.
inline Strings rows_then_columns() {
    return {"store,row=i,col=lane,steps=32", "load,row=lane,col=i,steps=32"};
}

}  // namespace gpuprobe::test
