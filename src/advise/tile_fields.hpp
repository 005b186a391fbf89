#pragma once

#include "advise/tile.hpp"
#include "gpuprobe/error.hpp"
#include "gpuprobe/model/expression.hpp"

/// The values of what the user wrote. Everything here throws `bad_input` with the place.
namespace gpuprobe {

/// Without `otherwise` it must be there.
TileField field_of(const TileFields& fields, const std::string& name,
                   const std::string& otherwise = "");

template <class Read>
auto read_field(const TileField& field, Read reader) {
    try {
        return reader(field.text);
    } catch (const Error& error) {
        throw error.within(field.place);
    }
}

/// A number, or an expression in the definitions.
std::int32_t integer_of(const TileField& field, const IntegerDomain& domain,
                        const Definitions& definitions = {});

std::string word_of(const TileField& field, const Strings& choices);

Bounds bounds_of(const TileFields& fields);

/// They may use one another, in any order.
Definitions definitions_of(const std::map<std::string, TileField>& fields);

}  // namespace gpuprobe
