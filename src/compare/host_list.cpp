#include "compare/host_list.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "gpuprobe/error.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t most_hosts = 100'000;
constexpr std::size_t longest_item = 4096;

void require_few(std::size_t hosts) {
    if (hosts > most_hosts) {
        throw bad_input("the list is past the limit of " + counted(most_hosts, "host"));
    }
}

/// "01-03,7" gives 01, 02, 03 and 7.
Strings numbers_of(std::string_view list) {
    Strings numbers;
    for (const std::string_view item : split(list, ',')) {
        const auto number = [&](std::string_view digits) {
            std::uint32_t value = 0;
            const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
            if (error != std::errc{} || end != digits.end()) {
                throw bad_input(in_quotes(item) + " is not a number or a range such as 01-04");
            }
            return std::size_t{value};
        };
        const std::string_view start = trim(item.substr(0, item.find('-')));
        const std::size_t first = number(start);
        const std::size_t last = number(trim(item.substr(item.find('-') + 1)));  // npos + 1 is 0
        if (last < first) {
            throw bad_input("the range " + in_quotes(item) + " is reversed");
        }
        require_few(numbers.size() + last - first + 1);
        for (std::size_t value = first; value <= last; ++value) {
            std::string digits = std::to_string(value);
            numbers.push_back(
                digits.insert(0, start.size() - std::min(start.size(), digits.size()), '0'));
        }
    }
    return numbers;
}

Strings expanded(std::string_view item) {
    Strings names{""};
    for (std::string_view rest = item; !rest.empty();) {
        const bool bracket = rest.starts_with('[');
        const std::size_t end = bracket ? rest.find(']') : rest.find_first_of("[]");
        if (end == 0 || (bracket && end == std::string_view::npos) || item.size() > longest_item) {
            throw bad_input(in_quotes(item) + " is not a host, or hosts such as gpu[01-04]");
        }
        const Strings endings = bracket ? numbers_of(rest.substr(1, end - 1))
                                        : Strings{std::string(rest.substr(0, end))};
        require_few(names.size() * endings.size());
        Strings longer;
        for (const std::string& name : names) {
            for (const std::string& ending : endings) {
                longer.push_back(name + ending);
            }
        }
        names = std::move(longer);
        rest.remove_prefix(bracket ? end + 1 : std::min(end, rest.size()));
    }
    return names;
}

/// Up to the first separator outside brackets.
std::string_view first_item(std::string_view text) {
    bool inside = false;
    const auto* const end = std::ranges::find_if(text, [&](char c) {
        inside = c == '[' || (inside && c != ']');
        return !inside && std::string_view(",; \t\r\n#").find(c) != std::string_view::npos;
    });
    return {text.begin(), end};
}

}  // namespace

Strings parse_hosts(std::string_view text) {
    Strings hosts;
    std::set<std::string> seen;
    std::size_t given = 0;
    while (!text.empty()) {
        const std::string_view item = first_item(text);
        if (item.empty()) {
            const std::size_t skipped = text.front() == '#' ? text.find_first_of("\r\n") : 1;
            text.remove_prefix(std::min(skipped, text.size()));
            continue;
        }
        for (std::string& host : expanded(item)) {
            require_few(++given);
            if (seen.insert(host).second) {
                hosts.push_back(std::move(host));
            }
        }
        text.remove_prefix(item.size());
    }
    if (hosts.empty()) {
        throw bad_input("it names no host");
    }
    return hosts;
}

bool same_host(const std::string& a, const std::string& b) {
    const auto [shorter, longer] =
        std::minmax(a, b, [](const auto& x, const auto& y) { return x.size() < y.size(); });
    const auto lower = [](unsigned char c) { return std::tolower(c); };
    return (shorter.size() == longer.size() || longer[shorter.size()] == '.') &&
           std::ranges::equal(shorter, std::string_view(longer).substr(0, shorter.size()), {},
                              lower, lower);
}

}  // namespace gpuprobe
