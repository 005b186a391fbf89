#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gpuprobe {

inline constexpr int warp_lanes = 32;
inline constexpr std::int32_t idle_lane = -1;

/// The byte offset that each lane of a warp accesses, or `idle_lane`.
using Lanes = std::array<std::int32_t, warp_lanes>;

using Integers = std::vector<std::int64_t>;
using Reals = std::vector<double>;
using Strings = std::vector<std::string>;
using Patterns = std::vector<Lanes>;

enum class Arity : std::uint8_t { one, list };

/// The value that a parameter has in one run.
struct Setting {
    std::string name;
    Arity arity = Arity::one;
    std::variant<Integers, Reals, Strings, Patterns> values;

    [[nodiscard]] std::size_t size() const {
        return std::visit([](const auto& all) { return all.size(); }, values);
    }
    bool operator==(const Setting&) const = default;
};

struct Parameter;
template <class T>
struct Param;
template <class T>
struct ListParam;

/// Every parameter of a run, defaults filled in, in the order the probe declares them.
struct Params {
    std::vector<Setting> settings;

    /// See parameters.hpp.
    template <class T>
    T operator[](const Param<T>& parameter) const;
    template <class T>
    std::vector<T> operator[](const ListParam<T>& parameter) const;
    /// False for one that is absent unless it is given.
    [[nodiscard]] bool has(const Parameter& parameter) const;

    [[nodiscard]] const Setting* find(std::string_view name) const;
    [[nodiscard]] const Setting& at(std::string_view name) const;
    template <class Stored>
    [[nodiscard]] const Stored& values(std::string_view name) const {
        return std::get<Stored>(at(name).values);
    }

    bool operator==(const Params&) const = default;
};

struct IntegerDomain {
    std::int64_t least = 0;
    std::int64_t most = 0;
    Integers only{};  ///< if not empty, the only values allowed
    std::int64_t multiple_of = 1;
};

/// Numbers of up to six decimals, which is what a result holds.
struct RealDomain {
    double least = 0;
    double most = 0;
};

struct WordDomain {
    Strings choices;
};
/// Strings in a syntax of the probe's own, which has commas only in parentheses.
struct SyntaxDomain {
    std::string description;
    /// The one spelling that is stored. Throws `bad_input`.
    std::string (*normalise)(std::string_view) = nullptr;
};
struct PatternDomain {};
/// Any text, such as code, kept as it is. A list of them is an array in a spec.
struct TextDomain {
    std::string description = "a text";
    bool is_path = false;  ///< in a spec, it then starts from the spec's folder
};

/// Stands between the texts of a list where they are one string, since they may hold commas.
inline constexpr char text_separator = '\x1e';

using Domain =
    std::variant<IntegerDomain, RealDomain, WordDomain, SyntaxDomain, PatternDomain, TextDomain>;

/// What a parameter decides.
enum class Part : std::uint8_t {
    experiment,  ///< what is measured; results that differ in it are not compared
    sweep,       ///< which rows there are
    sampling,    ///< only how they are sampled or judged
};

struct Parameter {
    std::string name;
    Arity arity = Arity::one;
    Domain domain;
    std::string default_text;  ///< in the syntax of --set
    std::string help;
    /// For a default that follows earlier parameters. `default_text` then only describes it.
    /// If it gives no text, the run has no such setting.
    std::function<std::string(const Params&)> default_from{};
    Part part = Part::experiment;
    /// If it is newer than its probe: the value of a stored result that lacks it.
    std::string formerly{};
};

}  // namespace gpuprobe
