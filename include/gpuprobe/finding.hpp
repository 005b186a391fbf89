#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "gpuprobe/table.hpp"

/// What a result says beyond its rows.
namespace gpuprobe {

/// A variant that takes a whole number as a double, and any part of itself.
template <class... Others>
struct NumberOr : std::variant<double, Others...> {
    using Variant = std::variant<double, Others...>;
    using Variant::Variant;
    // NOLINTBEGIN(*-explicit-*): values are written as lists of plain pairs
    template <std::integral Integer>
    NumberOr(Integer number) : Variant(static_cast<double>(number)) {}
    template <class... Fewer>
    NumberOr(const NumberOr<Fewer...>& part)
        : Variant(std::visit([](const auto& held) { return Variant(held); }, part)) {}
    // NOLINTEND(*-explicit-*)
};

using Scalar = NumberOr<std::string>;
using Record = std::vector<std::pair<std::string, Scalar>>;
using Datum = NumberOr<std::string, std::vector<double>, std::vector<Record>>;
using Values = std::vector<std::pair<std::string, Datum>>;

inline Record operator+(Record first, const Record& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

/// Something that the rows show: one sentence, and the figures behind it for scripts.
struct Finding {
    std::string id;
    std::string text;
    Values values{};
};

/// The parts of a profile, in order.
enum class Topic : std::uint8_t {
    banks,
    schedulers,
    instructions,
    caches,
    bandwidth,
    hiding,
    tensor,
    ridge,
    sync,
    launch,
    rules
};

/// One entry of a hardware profile. It is left out if its value is missing.
struct Fact {
    Topic topic = Topic::banks;
    std::string id;
    /// What it holds for. With the id, it tells one entry from another.
    Record conditions;
    double value = missing;
    std::string unit;
    /// In the same unit: the spread between repeats, or how far off an inferred value may be.
    double uncertainty = missing;
    /// Of what the hardware allows, where that is known.
    double share_of_limit = missing;
    std::string text{};  ///< of a rule: its sentence
};

}  // namespace gpuprobe
