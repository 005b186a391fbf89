#include "gpuprobe/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

#include "gpuprobe/params.hpp"

namespace gpuprobe {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        std::size_t diagonal = row[0];
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replaced = diagonal + (a[i - 1] == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

/// A part of a name, such as "phase_sweep", is nearer than a misspelling of two letters.
std::size_t name_distance(std::string_view given, std::string_view known) {
    const bool part = std::min(given.size(), known.size()) >= 3 &&
                      (known.find(given) != std::string_view::npos || given.starts_with(known));
    const std::size_t distance = edit_distance(given, known);
    return part ? std::min<std::size_t>(distance, 1) : distance;
}

/// The values from the front that are evenly spaced and rising; or the first, if those are too few
/// to be worth a range.
std::span<const double> first_run(std::span<const double> values) {
    std::size_t length = 1;
    while (length < values.size() && values[1] > values[0] &&
           values[length] - values[length - 1] == values[1] - values[0]) {
        ++length;
    }
    const bool is_range = length >= 4 || (length == 3 && values[1] - values[0] == 1);
    return values.first(is_range ? length : 1);
}

/// Takes up to `most` runs from the front of `values`, and writes each with those two separators.
std::vector<std::string> take_runs(std::span<const double>& values, std::size_t most,
                                   const std::string& before_last, const std::string& before_step) {
    std::vector<std::string> parts;
    while (!values.empty() && parts.size() < most) {
        const std::span<const double> run = first_run(values);
        std::string& part = parts.emplace_back(number_text(run.front()));
        if (run.size() > 1) {
            part += before_last + number_text(run.back());
            part += run[1] - run[0] == 1 ? "" : before_step + number_text(run[1] - run[0]);
        }
        values = values.subspan(run.size());
    }
    return parts;
}

}  // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view space = " \t\r\n";
    const std::size_t first = text.find_first_not_of(space);
    return first == std::string_view::npos
               ? std::string_view{}
               : text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string with_plain_spaces(std::string_view text) {
    constexpr std::array<std::string_view, 6> spaces{"\u00A0", "\u2007", "\u2009",
                                                     "\u200B", "\u202F", "\uFEFF"};
    std::string plain;
    while (!text.empty()) {
        const auto* space = std::ranges::find_if(
            spaces, [&](std::string_view one) { return text.starts_with(one); });
        plain += space == spaces.end() ? text.front() : ' ';
        text.remove_prefix(space == spaces.end() ? 1 : space->size());
    }
    return plain;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t end = text.find(separator); end != std::string_view::npos;
         end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::vector<std::string_view> split_arguments(std::string_view text) {
    std::vector<std::string_view> parts;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text.substr(at).starts_with("/*")) {
            at = std::min(text.find("*/", at + 2), text.size() - 1) + 1;
        } else if (text.substr(at).starts_with("//")) {
            at = std::min(text.find('\n', at), text.size());
        } else if (text[at] == ',' && depth <= 0) {
            parts.push_back(text.substr(start, at - start));
            start = at + 1;
        } else {
            depth += static_cast<int>(text[at] == '(') - static_cast<int>(text[at] == ')');
        }
    }
    parts.push_back(text.substr(start));
    return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
    std::string joined;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        joined.append(i == 0 ? "" : separator).append(parts[i]);
    }
    return joined;
}

std::string join_and(std::span<const std::string> items) {
    return items.size() < 2 ? join(items, "")
                            : join(items.first(items.size() - 1), ", ") + " and " + items.back();
}

std::string first_few(std::span<const std::string> items, std::size_t most) {
    const std::string first = join(items.first(std::min(items.size(), most)), ", ");
    return first +
           (items.size() > most ? " and " + std::to_string(items.size() - most) + " more" : "");
}

std::string joined_texts(std::span<const std::string> texts) {
    return join(texts, {&text_separator, 1});
}

std::size_t place_in(std::vector<std::string>& words, const std::string& word) {
    const auto place = static_cast<std::size_t>(std::ranges::find(words, word) - words.begin());
    if (place == words.size()) {
        words.push_back(word);
    }
    return place;
}

std::string canonical(std::string_view name) {
    std::string result(trim(name));
    for (char& c : result) {
        if (c == '-') {
            c = '_';
        } else if (c >= 'A' && c <= 'Z') {
            c = static_cast<char>(c - 'A' + 'a');
        }
    }
    return result;
}

std::string unknown_name(std::string_view what, std::string_view name,
                         std::span<const std::string> known) {
    const std::string message = "unknown " + std::string(what) + " " + in_quotes(name);
    const std::string given = canonical(name.substr(0, 100));
    const auto distance = [&](const std::string& other) { return name_distance(given, other); };
    const auto nearest = std::ranges::min_element(known, {}, distance);
    if (nearest != known.end() && distance(*nearest) <= (nearest->size() + 1) / 2) {
        return message + "; did you mean '" + *nearest + "'?";
    }
    return message + "; choose from " + join(known, ", ");
}

std::string shell_word(const std::string& word) {
    constexpr std::string_view harmless =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/";
    if (!word.empty() && word.find_first_not_of(harmless) == std::string::npos) {
        return word;
    }
    std::string quoted = "'";
    for (const char c : word) {
        quoted += c == '\'' ? "'\\''" : std::string(1, c);
    }
    return quoted + "'";
}

std::string in_quotes(std::string_view text) {
    constexpr std::size_t longest = 60;
    return "'" + std::string(text.substr(0, longest)) + (text.size() > longest ? "...'" : "'");
}

std::string number_text(double value, int decimals) {
    if (!std::isfinite(value)) {
        return "-";
    }
    std::array<char, 400> buffer;  // NOLINT(*-member-init): to_chars fills it, and this is hot
    char* const limit = buffer.data() + buffer.size();
    if (std::abs(value) < 1e15 && value == std::trunc(value)) {
        return {buffer.data(), std::to_chars(buffer.data(), limit, std::llround(value)).ptr};
    }
    std::string text(
        buffer.data(),
        std::to_chars(buffer.data(), limit, value, std::chars_format::fixed, decimals).ptr);
    if (decimals > 0) {
        text.erase(text.find_last_not_of('0') + 1);
        if (text.back() == '.') {
            text.pop_back();
        }
    }
    return text == "-0" ? "0" : text;
}

std::string count_text(std::size_t count) {
    std::string text = std::to_string(count);
    for (std::size_t end = text.size(); end > 3; end -= 3) {
        text.insert(end - 3, ",");
    }
    return text;
}

std::string size_text(double bytes) {
    constexpr std::array units{" B", " KiB", " MiB", " GiB", " TiB"};
    std::size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) {
        bytes /= 1024;
    }
    return number_text(bytes, bytes < 100 ? 1 : 0) + units.at(unit);
}

std::string counted(std::size_t count, std::string_view noun) {
    return count_text(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string ranges_text(std::span<const double> values, std::size_t most_parts) {
    std::vector<std::string> parts = take_runs(values, most_parts, "..", ":");
    if (!values.empty()) {
        parts.emplace_back("...");
    }
    return parts.empty() ? "none" : join(parts, ", ");
}

std::string sequence_text(std::span<const double> values, std::size_t most_parts) {
    std::vector<std::string> parts = take_runs(values, most_parts, " to ", " in steps of ");
    if (!values.empty()) {
        parts.push_back(count_text(values.size()) + " more");
    }
    return parts.empty() ? "none" : join_and(parts);
}

std::string capitalised(std::string text) {
    if (!text.empty()) {
        text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
    }
    return text;
}

}  // namespace gpuprobe
