#include "gpuprobe/values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <unordered_set>
#include <utility>

#include "gpuprobe/error.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// Up to here a double holds every integer.
constexpr double largest_exact = 9007199254740991.0;

std::optional<double> parse_real(std::string_view text) {
    if (text.starts_with('+')) {
        text.remove_prefix(1);
    }
    auto format = std::chars_format::general;
    if (text.starts_with("0x") || text.starts_with("0X")) {
        text.remove_prefix(2);
        format = std::chars_format::hex;
    }
    double value = 0;
    const auto [stop, error] = std::from_chars(text.begin(), text.end(), value, format);
    if (text.empty() || stop != text.end() || !std::isfinite(value)) {
        return std::nullopt;
    }
    return error == std::errc{} ? value : HUGE_VAL;
}

void require_few(double count, std::string_view text) {
    if (count > static_cast<double>(most_rows)) {
        throw bad_input(in_quotes(text) + " is past the limit of " + counted(most_rows, "value"));
    }
}

Integers by_step(std::int64_t first, std::int64_t last, std::int64_t step, std::string_view text) {
    if (step <= 0) {
        throw bad_input("the step of " + in_quotes(text) + " is " +
                        (step == 0 ? "zero" : "negative") + "; it must be above 0");
    }
    const std::int64_t steps = (last - first) / step;
    require_few(static_cast<double>(steps + 1), text);
    Integers values;
    for (std::int64_t value = first; value <= last; value += step) {
        values.push_back(value);
    }
    return values;
}

Integers by_factor(std::int64_t first, std::int64_t last, std::string_view factor_text,
                   std::string_view text) {
    const double factor = parse_real(trim(factor_text)).value_or(0);
    if (factor <= 1) {
        throw bad_input("the factor of " + in_quotes(text) + " must be a number above 1");
    }
    if (first <= 0) {
        throw bad_input(in_quotes(text) + " grows by a factor, so it must start above 0");
    }
    const auto start = static_cast<double>(first);
    const auto end = static_cast<double>(last);
    require_few(std::log((end + 1) / start) / std::log(factor), text);
    Integers values;
    for (int power = 0; std::round(start * std::pow(factor, power)) <= end; ++power) {
        const std::int64_t value = std::llround(start * std::pow(factor, power));
        if (values.empty() || value != values.back()) {
            values.push_back(value);
        }
    }
    return values;
}

template <class Normalise>
Strings distinct_words(std::string_view text, Normalise normalise) {
    Strings words;
    std::unordered_set<std::string> seen;
    for (const std::string_view item : items_of(text)) {
        if (std::string word = normalise(item); seen.insert(word).second) {
            words.push_back(std::move(word));
        }
    }
    return words;
}

/// `parse` reads a number, and `require` refuses one. With `ends_are_values` the ends must pass
/// too.
template <class Require>
Integers range_of(std::string_view text, std::int64_t (*parse)(std::string_view), Require require,
                  bool ends_are_values) {
    const std::size_t dots = text.find("..");
    if (dots == std::string_view::npos) {
        const std::int64_t value = parse(text);
        require(value);
        return {value};
    }
    const std::string_view start = trim(text.substr(0, dots));
    const std::vector<std::string_view> rest = split(text.substr(dots + 2), ':');
    const std::string_view end = trim(rest.front());
    const std::string_view step = rest.size() == 1 ? "1" : trim(rest.back());
    if (start.empty() || end.empty() || step.empty() || rest.size() > 2 || end.starts_with('.')) {
        throw bad_input(
            in_quotes(text) +
            " is not a range; write FIRST..LAST, FIRST..LAST:STEP or FIRST..LAST:xFACTOR");
    }
    const std::int64_t first = parse(start);
    const std::int64_t last = parse(end);
    if (first > last) {
        throw bad_input("the range " + in_quotes(text) + " is reversed; put the smaller end first");
    }
    for (const std::int64_t bound : {first, last}) {
        if (ends_are_values) {
            require(bound);
        }
    }
    Integers values = step.starts_with('x') || step.starts_with('X')
                          ? by_factor(first, last, step.substr(1), text)
                          : by_step(first, last, parse(step), text);
    for (const std::int64_t value : values) {
        require(value);
    }
    return values;
}

template <class ParseRange>
Integers distinct_integers(std::string_view text, ParseRange parse_item) {
    Integers values;
    std::unordered_set<std::int64_t> seen;
    std::size_t given = 0;
    for (const std::string_view item : items_of(text)) {
        const Integers range = parse_item(item);
        given += range.size();
        require_few(static_cast<double>(given), text);
        std::ranges::copy_if(range, std::back_inserter(values),
                             [&](std::int64_t value) { return seen.insert(value).second; });
    }
    return values;
}

/// In these units a range's steps add up exactly.
std::int64_t parse_millionths(std::string_view text) {
    const double value = parse_number(text);
    if (std::abs(value) >= 1e9) {
        throw bad_input(in_quotes(text) + " is too large a number");
    }
    if (std::round(1e6 * value) / 1e6 != value) {
        throw bad_input(in_quotes(text) + " has more than six decimals");
    }
    return std::llround(1e6 * value);
}

}  // namespace

std::vector<std::string_view> items_of(std::string_view text) {
    std::string_view list = trim(text);
    if (list.starts_with('[') && list.ends_with(']')) {
        list = trim(list.substr(1, list.size() - 2));
    }
    if (list.ends_with(',')) {
        list.remove_suffix(1);
    }
    if (list.empty()) {
        throw bad_input("no value is given");
    }
    std::vector<std::string_view> items = split_arguments(list);
    for (std::string_view& item : items) {
        item = trim(item);
        if (item.empty()) {
            throw bad_input(in_quotes(text) + " has an empty item");
        }
    }
    return items;
}

std::int64_t parse_integer(std::string_view text) {
    constexpr std::array<std::pair<std::string_view, double>, 3> units{
        {{"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}}};
    text = trim(text);
    std::string_view digits = text;
    double scale = 1;
    for (const auto& [unit, bytes] : units) {
        if (canonical(text).ends_with(unit)) {
            digits = trim(text.substr(0, text.size() - unit.size()));
            scale = bytes;
        }
    }
    const std::optional<double> real = parse_real(digits);
    if (!real) {
        throw bad_input(
            in_quotes(text) +
            " is not a number; values look like 8, 4KiB, 1,2,4, 1..64, 0..256:8 or 1..64:x2");
    }
    const double value = *real * scale;
    if (std::abs(value) > largest_exact) {
        throw bad_input(in_quotes(text) + " is too large a number");
    }
    if (value != std::trunc(value)) {
        throw bad_input(in_quotes(text) + " is not a whole number");
    }
    return static_cast<std::int64_t>(value);
}

std::optional<int> parse_count(std::string_view text) {
    int count = -1;
    const bool whole = std::from_chars(text.begin(), text.end(), count).ptr == text.end();
    return whole && count >= 0 ? std::optional(count) : std::nullopt;
}

double parse_number(std::string_view text) {
    if (const std::optional<double> real = parse_real(trim(text))) {
        return *real;
    }
    throw bad_input(in_quotes(text) + " is not a number");
}

Integers parse_range(std::string_view text, const IntegerDomain& domain) {
    const auto require = [&](std::int64_t value) { require_in_domain(value, domain); };
    return range_of(text, parse_integer, require, domain.only.empty() && domain.multiple_of == 1);
}

Integers parse_integers(std::string_view text, const IntegerDomain& domain) {
    return distinct_integers(text,
                             [&](std::string_view item) { return parse_range(item, domain); });
}

Reals parse_reals(std::string_view text, const RealDomain& domain) {
    const auto real = [](std::int64_t millionths) { return static_cast<double>(millionths) / 1e6; };
    const auto require = [&](std::int64_t millionths) {
        if (const double value = real(millionths); value < domain.least || value > domain.most) {
            throw bad_input(number_text(value) + " is not allowed; it must be " +
                            domain_text(domain));
        }
    };
    Reals values;
    std::ranges::transform(
        distinct_integers(
            text,
            [&](std::string_view item) { return range_of(item, parse_millionths, require, true); }),
        std::back_inserter(values), real);
    return values;
}

Strings parse_words(std::string_view text, const WordDomain& domain) {
    return distinct_words(text, [&](std::string_view item) {
        std::string word = canonical(item);
        if (std::ranges::find(domain.choices, word) == domain.choices.end()) {
            throw bad_input(unknown_name("value", item, domain.choices));
        }
        return word;
    });
}

Strings parse_words(std::string_view text, const SyntaxDomain& domain) {
    return distinct_words(text, domain.normalise);
}

void require_in_domain(std::int64_t value, const IntegerDomain& domain) {
    const bool allowed =
        domain.only.empty()
            ? value >= domain.least && value <= domain.most && value % domain.multiple_of == 0
            : std::ranges::find(domain.only, value) != domain.only.end();
    if (!allowed) {
        throw bad_input(std::to_string(value) + (value < 0 ? " is negative" : " is not allowed") +
                        "; it must be " + domain_text(domain));
    }
}

std::string domain_text(const RealDomain& domain) {
    return "a number from " + number_text(domain.least) + " to " + number_text(domain.most);
}

std::string domain_text(const IntegerDomain& domain) {
    if (domain.only.empty()) {
        const std::string lead = domain.multiple_of > 1
                                     ? "a multiple of " + std::to_string(domain.multiple_of) + " "
                                     : "";
        return lead + "from " + std::to_string(domain.least) + " to " + std::to_string(domain.most);
    }
    Strings allowed;
    for (const std::int64_t value : domain.only) {
        allowed.push_back(std::to_string(value));
    }
    return "one of " + join(allowed, ", ");
}

}  // namespace gpuprobe
