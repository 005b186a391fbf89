#pragma once

#include <algorithm>
#include <type_traits>

#include "gpuprobe/names.hpp"
#include "gpuprobe/params.hpp"
#include "gpuprobe/text.hpp"

/// Typed parameters. A value is a whole number, a double, a string, `Lanes`, or an enumeration that
/// has `names_of`.
namespace gpuprobe {

inline IntegerDomain between(std::int64_t least, std::int64_t most, std::int64_t multiple_of = 1) {
    return {least, most, {}, multiple_of};
}

inline IntegerDomain among(Integers values) {
    return {.only = std::move(values)};
}

/// Each once.
inline WordDomain one_of(const Strings& words) {
    WordDomain domain;
    for (const std::string& word : words) {
        place_in(domain.choices, word);
    }
    return domain;
}

template <class Enum>
WordDomain one_of() {
    return {{names_of<Enum>.begin(), names_of<Enum>.end()}};
}

/// In the syntax of --set. With no text, it is all the choices.
struct Default {
    // NOLINTNEXTLINE(*-explicit-*): nearly every default is a plain text
    Default(const char* values = "") : text(values) {}
    /// One that follows the earlier parameters, and that `description` only describes.
    Default(std::string description, std::function<std::string(const Params&)> rule)
        : text(std::move(description)), from(std::move(rule)) {}

    std::string text;
    std::function<std::string(const Params&)> from;
};

/// The run has no such setting unless it is given, so that the GPU can decide.
Default unless_given(std::string description);

Parameter make_parameter(std::string name, Arity arity, std::string help, Domain domain,
                         Default usual, Part part);

template <class T>
struct Param : Parameter {
    Param(std::string called, std::string meaning, Domain allowed, Default usual,
          Part of = Part::experiment)
        : Parameter(make_parameter(std::move(called), Arity::one, std::move(meaning),
                                   std::move(allowed), std::move(usual), of)) {}

    /// See `Parameter::formerly`.
    [[nodiscard]] Param formerly_at(const char* value) const {
        Param other = *this;
        other.formerly = value;
        return other;
    }
};

template <class T>
struct ListParam : Parameter {
    ListParam(std::string called, std::string meaning, Domain allowed, Default usual = {},
              Part of = Part::sweep)
        : Parameter(make_parameter(std::move(called), Arity::list, std::move(meaning),
                                   std::move(allowed), std::move(usual), of)) {}
};

/// Every probe has it.
const Param<std::int64_t>& seed_parameter();
/// For a probe that calls `Bench::repeat` or `Bench::repeats`.
Param<int> repeats_parameter(const char* usual, int most = 101);
/// For a probe that a suite runs on GPUs of which no baseline knows.
const Param<std::string>& baseline_parameter();

template <class T>
inline constexpr bool is_text = std::is_enum_v<T> || std::is_same_v<T, std::string>;

/// How values of that type are stored in a `Setting`.
template <class T>
using StoredAs =
    std::conditional_t<is_text<T>, Strings,
                       std::conditional_t<std::is_integral_v<T>, Integers, std::vector<T>>>;

template <class T, class Stored>
T typed(const Stored& value) {
    if constexpr (std::is_enum_v<T>) {
        return from_name<T>(value).value_or(T{});
    } else {
        return static_cast<T>(value);
    }
}

template <class T>
T Params::operator[](const Param<T>& parameter) const {
    return typed<T>(values<StoredAs<T>>(parameter.name).front());
}

template <class T>
std::vector<T> Params::operator[](const ListParam<T>& parameter) const {
    std::vector<T> all;
    for (const auto& value : values<StoredAs<T>>(parameter.name)) {
        all.push_back(typed<T>(value));
    }
    return all;
}

template <class Range, class Value>
bool contains(const Range& values, const Value& value) {
    return std::find(values.begin(), values.end(), value) != values.end();
}

}  // namespace gpuprobe
