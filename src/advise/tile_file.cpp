#include "advise/tile_file.hpp"

#include <algorithm>

#include "formats/json_input.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

void take(const JsonNode& node, const Strings& names, const std::string& source,
          TileFields& fields) {
    for (const std::string& name : names) {
        if (const auto value = node.find(name)) {
            fields.by_name[name] = {value->scalar_text(), source + ": " + value->place()};
        }
    }
}

TileText tile_from(const JsonNode& document, const std::string& source) {
    if (document.find("schema")) {
        document.require_schema("gpuprobe.tile");
    }
    document.allow_only({"tile", "accesses", "block", "define", "current", "constraint",
                         "max_extra_bytes", "max_operations", "description", "schema"});
    TileText text{{source + ": tile"}};
    if (const auto tile = document.find("tile")) {
        const Strings sizes{"rows", "cols", "elements", "element_bytes", "stages"};
        tile->allow_only(sizes);
        take(*tile, sizes, source, text.tile);
    }
    take(document, {"current", "constraint", "max_extra_bytes", "max_operations"}, source,
         text.tile);
    if (const auto block = document.find("block")) {
        const std::vector<JsonNode> sides = block->is_list() ? block->items() : std::vector{*block};
        text.tile.by_name["block"] = {join(each(sides, &JsonNode::scalar_text), ","),
                                      source + ": " + block->place()};
    }
    if (const auto definitions = document.find("define")) {
        for (const auto& [name, value] : definitions->members()) {
            text.definitions[name] = {value.scalar_text(), source + ": " + value.place()};
        }
    }
    for (const JsonNode& access : document.items("accesses")) {
        access.allow_only(access_field_names(),
                          {{"steps", "1"},
                           {"weight", "1"},
                           {"active", "1, for every lane"},
                           {"width", "that of an element, or 16 for matrices"}});
        take(access, access_field_names(), source,
             text.accesses.emplace_back(TileFields{source + ": " + access.place()}));
    }
    return text;
}

}  // namespace

TileText parse_tile(std::string text, const std::string& source) {
    try {
        return tile_from(JsonNode::parse(std::move(text)), source);
    } catch (const Error& error) {
        throw error.within(source);
    }
}

TileFields parse_access(std::string_view text, const std::string& place) {
    const Strings names = access_field_names();
    TileFields fields{place};
    for (const std::string_view item : split_arguments(text)) {
        if (trim(item).empty()) {
            continue;
        }
        if (const std::size_t comment = item.find("//");
            comment != std::string_view::npos &&
            item.find('=', item.find(',', comment)) != std::string_view::npos) {
            throw bad_input("a // comment would hide the keys after it; write /* */").within(place);
        }
        const std::size_t equals = item.find('=');
        const bool bare = equals == std::string_view::npos;
        if (bare && !fields.by_name.empty()) {
            throw bad_input(in_quotes(trim(item)) +
                            " is not KEY=VALUE; commas part the keys, and an expression has them "
                            "only in parentheses")
                .within(place);
        }
        const std::string name = bare ? "op" : canonical(item.substr(0, equals));
        if (std::ranges::find(names, name) == names.end()) {
            throw bad_input(unknown_name("key", name, names) +
                            " (an access looks like load,row=lane,col=i,steps=32)")
                .within(place);
        }
        TileField field{std::string(trim(bare ? item : item.substr(equals + 1))), place};
        field.place.append(": ").append(name);
        if (!fields.by_name.emplace(name, std::move(field)).second) {
            throw bad_input(name + " is given twice").within(place);
        }
    }
    return fields;
}

}  // namespace gpuprobe
