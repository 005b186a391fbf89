#pragma once

#include <array>
#include <cstdint>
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

/// Every parameter of a run, defaults filled in, in the order the probe declares them.
struct Params {
    std::vector<Setting> settings;

    [[nodiscard]] const Setting* find(std::string_view name) const;
    [[nodiscard]] const Integers& integers(std::string_view name) const;
    [[nodiscard]] const Strings& words(std::string_view name) const;
    [[nodiscard]] const Patterns& patterns(std::string_view name) const;
    [[nodiscard]] std::int64_t integer(std::string_view name) const {
        return integers(name).front();
    }
    [[nodiscard]] const std::string& word(std::string_view name) const {
        return words(name).front();
    }

    bool operator==(const Params&) const = default;
};

struct IntegerDomain {
    std::int64_t least = 0;
    std::int64_t most = 0;
    Integers only{};  ///< if not empty, the only values allowed
};
/// Numbers of up to six decimals, which is what a result holds.
struct RealDomain {
    double least = 0;
    double most = 0;
};

struct WordDomain {
    Strings choices;
};
/// Strings in a syntax of the probe's own, which has no commas.
struct SyntaxDomain {
    std::string description;
    /// The one spelling that is stored. Throws `bad_input`.
    std::string (*normalise)(std::string_view) = nullptr;
};
struct PatternDomain {};

struct Parameter {
    std::string name;
    Arity arity = Arity::one;
    std::variant<IntegerDomain, RealDomain, WordDomain, SyntaxDomain, PatternDomain> domain;
    std::string default_text;  ///< in the syntax of --set
    std::string help;
    /// For a default that follows earlier parameters. `default_text` then only describes it.
    /// If it gives no text, the run has no such setting.
    std::string (*default_from)(const Params&) = nullptr;
    /// It changes how points are sampled and not what is measured, so results still compare.
    bool sampling_only = false;
    /// It says which rows there are, as an axis does, though no axis has its name.
    bool chooses_rows = false;
};

}  // namespace gpuprobe
