#include "gpuprobe/lanes.hpp"

#include <algorithm>
#include <span>

#include "gpuprobe/error.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"

namespace gpuprobe {
namespace {

/// The text with commas alone between its items. Space parts two items only where neither side
/// carries on a range or a repeat.
std::string with_commas(std::string_view text) {
    const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
    const auto binds = [](char c) { return c == '.' || c == ':' || c == '*' || c == ','; };
    std::string result;
    bool spaced = false;
    for (const char c : trim(text)) {
        if (!is_space(c)) {
            if (spaced && !binds(c) && !binds(result.back())) {
                result += ',';
            }
            result += c;
        }
        spaced = is_space(c);
    }
    return result;
}

Integers parse_item(std::string_view item) {
    std::int64_t repeats = 1;
    if (const std::size_t star = item.find('*'); star != std::string_view::npos) {
        repeats = parse_integer(item.substr(star + 1));
        if (repeats < 1 || repeats > warp_lanes) {
            throw bad_input("the repeat count of " + in_quotes(item) + " must be from 1 to 32");
        }
        item = item.substr(0, star);
    }
    if (item == "-1") {
        throw bad_input("-1 is negative; write null for an idle lane");
    }
    const std::string word = canonical(item);
    const Integers once = item == "-" || word == "null" || word == "none"
                              ? Integers{idle_lane}
                              : parse_range(item, {0, largest_offset});
    if (once.size() > warp_lanes) {
        throw bad_input(in_quotes(item) + " gives " + counted(once.size(), "offset") +
                        ", and a warp has 32 lanes");
    }
    Integers offsets;
    for (std::int64_t i = 0; i < repeats; ++i) {
        offsets.insert(offsets.end(), once.begin(), once.end());
    }
    return offsets;
}

Lanes parse_lanes(std::string_view text) {
    std::string list = with_commas(text);
    if (list.ends_with(',')) {
        list.pop_back();
    }
    if (list.empty()) {
        throw bad_input("it is empty; give 32 offsets");
    }
    Lanes lanes{};
    std::size_t count = 0;
    for (const std::string_view item : split(list, ',')) {
        for (const std::int64_t offset : parse_item(item)) {
            if (count < lanes.size()) {
                lanes[count] = static_cast<std::int32_t>(offset);
            }
            ++count;
        }
    }
    if (count != lanes.size()) {
        throw bad_input("it has " + counted(count, "lane") +
                        "; give 32 offsets, with null for an idle lane");
    }
    if (std::ranges::count(lanes, idle_lane) == warp_lanes) {
        throw bad_input("every lane is idle, so there is nothing to time");
    }
    return lanes;
}

std::vector<std::string_view> pattern_texts(std::string_view text) {
    std::vector<std::string_view> texts;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t i = 0; i <= text.size() && depth >= 0; ++i) {
        const char c = i < text.size() ? text[i] : ';';
        if (c != ';' && c != '[' && c != ']') {
            continue;
        }
        const std::string_view part = trim(text.substr(start, i - start));
        const bool empty_brackets = c == ']' && start > 0 && text[start - 1] == '[';
        if (empty_brackets || (!part.empty() && part != ",")) {
            texts.push_back(part);
        }
        depth += static_cast<int>(c == '[') - static_cast<int>(c == ']');
        start = i + 1;
    }
    if (depth != 0) {
        throw bad_input("the brackets do not match");
    }
    return texts;
}

}  // namespace

Patterns parse_patterns(std::string_view text) {
    const std::vector<std::string_view> texts = pattern_texts(text);
    if (texts.empty()) {
        throw bad_input("no pattern is given");
    }
    if (texts.size() > most_rows) {
        throw bad_input("the list is past the limit of " + counted(most_rows, "pattern"));
    }
    Patterns patterns;
    for (const std::string_view one : texts) {
        try {
            patterns.push_back(parse_lanes(one));
        } catch (const Error& error) {
            throw error.within("pattern " + std::to_string(patterns.size()));
        }
    }
    return patterns;
}

std::string lanes_text(const Lanes& lanes) {
    const auto text_of = [](std::int32_t offset) {
        return offset == idle_lane ? "null" : std::to_string(offset);
    };
    Strings items;
    for (std::span<const std::int32_t> rest = lanes; !rest.empty();) {
        const std::int32_t step = rest.size() > 1 ? rest[1] - rest[0] : 0;
        std::size_t length = 1;
        while (length < rest.size() && rest[length] - rest[length - 1] == step) {
            ++length;
        }
        std::string item = text_of(rest[0]);
        if (step == 0 && length > 1) {
            item += "*" + std::to_string(length);
        } else if (step > 0 && length > 2 && rest[0] != idle_lane) {
            item += ".." + text_of(rest[length - 1]) + ":" + std::to_string(step);
        } else {
            length = 1;
        }
        items.push_back(item);
        rest = rest.subspan(length);
    }
    return join(items, ",");
}

}  // namespace gpuprobe
