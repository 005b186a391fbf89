#include "snippet/macros.hpp"

#include <charconv>

#include "core/params.hpp"
#include "gpuprobe/plan.hpp"
#include "gpuprobe/values.hpp"
#include "model/c_text.hpp"
#include "model/c_words.hpp"

namespace gpuprobe::snippet {
namespace {

/// A column's numbers are exact up to here.
constexpr std::int64_t largest_macro = std::int64_t{1} << 53;

/// Any item but a range or a size stays as it is, since 1.0 and 1 differ in C++.
Strings macro_values(std::string_view text) {
    Strings values;
    for (const std::string& item : split_outside(text, "([{<")) {
        refuse_if(item.empty(), "no value is given");
        refuse_if(item.find_first_of("\r\n") != std::string::npos, "a value has one line");
        const bool is_numbers = (is_digit(item[0]) || item[0] == '-') &&
                                (item.find("..") != std::string::npos || item.ends_with("iB"));
        const Integers numbers =
            is_numbers ? parse_range(item, {-largest_macro, largest_macro}) : Integers{};
        refuse_if(values.size() + std::max<std::size_t>(numbers.size(), 1) > most_variants,
                  "the values are past the limit of {}", count_text(most_variants));
        for (const std::int64_t number : numbers) {
            place_in(values, std::to_string(number));
        }
        if (!is_numbers) {
            place_in(values, item);
        }
    }
    return values;
}

std::string with_word_as(std::string text, const std::string& name, const std::string& value) {
    for (std::size_t at = find_word(text, name); at != std::string::npos;
         at = find_word(text, name, at + value.size())) {
        text.replace(at, name.size(), value);
    }
    return text;
}

}  // namespace

Integers Macro::numbers() const {
    Integers all;
    for (const std::string& text : values) {
        std::int64_t number = 0;
        std::from_chars(text.data(), text.data() + text.size(), number);
        if (std::to_string(number) != text || number > largest_macro || number < -largest_macro) {
            return {};
        }
        all.push_back(number);
    }
    return all;
}

std::vector<Macro> macros_of(const Strings& assignments) {
    constexpr std::size_t most_macros = 64;
    refuse_if(assignments.size() > most_macros, "--set is past the limit of {} names", most_macros);
    std::vector<Macro> macros;
    for (const std::string& text : assignments) {
        const auto [name, values] = parse_assignment(text);
        refuse_if(!is_c_name(name), "--set: {} is no name of a macro", in_quotes(name));
        const auto earlier = std::ranges::find(macros, name, &Macro::name);
        try {
            Macro macro{name, macro_values(values)};
            (earlier != macros.end() ? *earlier : macros.emplace_back()) = std::move(macro);
        } catch (const Error& error) {
            throw error.within("--set " + name);
        }
    }
    return macros;
}

void sweep_texts(const Strings& assignments, const std::vector<Strings*>& lists) {
    for (const auto& [name, values] : macros_of(assignments)) {
        bool is_used = false;
        for (Strings* texts : lists) {
            for (const std::string& text : std::exchange(*texts, {})) {
                is_used = is_used || find_word(text, name) != std::string::npos;
                for (const std::string& value : values) {
                    place_in(*texts, with_word_as(text, name, value));
                    refuse_if(texts->size() > most_variants,
                              "the snippets are past the limit of {}", count_text(most_variants));
                }
            }
        }
        refuse_if(!is_used, "--set {}: no snippet has that word", name);
    }
}

Strings split_outside(std::string_view text, std::string_view openings) {
    constexpr std::string_view pairs = "()[]{}<>";
    Strings parts{""};
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::size_t place = pairs.find(text[at]);
        if (text.substr(at).starts_with("<<")) {  // a shift opens nothing
            parts.back() += text[at++];
        } else if (place != std::string_view::npos &&
                   openings.find(pairs[place / 2 * 2]) != std::string_view::npos) {
            depth = std::max(depth + (place % 2 == 0 ? 1 : -1), 0);
        }
        if (text[at] == ',' && depth == 0) {
            parts.emplace_back();
        } else {
            parts.back() += text[at];
        }
    }
    return each(parts, [](const std::string& part) { return std::string(trim(part)); });
}

}  // namespace gpuprobe::snippet
