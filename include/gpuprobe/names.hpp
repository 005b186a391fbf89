#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "gpuprobe/result.hpp"

/// The words that files and the terminal use for enumerations.
namespace gpuprobe {

template <class Enum>
inline constexpr std::array<std::string_view, 0> names_of{};

template <>
inline constexpr std::array names_of<Role>{"axis", "measured", "predicted", "derived", "label"};
template <>
inline constexpr std::array names_of<Better>{"neither", "lower", "higher"};
template <>
inline constexpr std::array names_of<CellType>{"number", "text", "series"};
template <>
inline constexpr std::array names_of<Source>{"measured", "predicted"};
template <>
inline constexpr std::array names_of<Verdict>{"pass", "fail", "inconclusive"};
template <>
inline constexpr std::array names_of<CheckKind>{"law", "baseline", "health"};

template <>
inline constexpr std::array names_of<Chart::Kind>{"curves", "bars", "heat_map", "timelines"};

template <class Enum>
std::string name_of(Enum value) {
    return names_of<Enum>.at(static_cast<std::size_t>(value));
}

template <class Enum>
std::optional<Enum> from_name(std::string_view name) {
    for (std::size_t i = 0; i < names_of<Enum>.size(); ++i) {
        if (name == names_of<Enum>[i]) {
            return static_cast<Enum>(i);
        }
    }
    return std::nullopt;
}

}  // namespace gpuprobe
