#include "cli/option_values.hpp"

#include <charconv>
#include <cmath>

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// Nothing, unless the text is a whole number from 0.
std::optional<int> parse_count(std::string_view text) {
    int count = -1;
    const bool whole = std::from_chars(text.begin(), text.end(), count).ptr == text.end();
    return whole && count >= 0 ? std::optional(count) : std::nullopt;
}

}  // namespace

double parse_timeout(const std::string& text) {
    double seconds = 0;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data(), end, seconds).ptr != end || std::isnan(seconds) ||
        seconds <= 0 || seconds > 1e8) {
        throw bad_input(in_quotes(text) + " is not a number of seconds above 0");
    }
    return seconds;
}

void read_device(const std::string& text, Options& options) {
    options.all_devices = canonical(text) == "all";
    if (const auto index = parse_count(text)) {
        options.device = *index;
    } else if (!options.all_devices) {
        throw bad_input(in_quotes(text) +
                        " is not a GPU's index, or all; gpuprobe devices lists them");
    }
}

std::size_t parse_gpu_count(const std::string& text) {
    const int count = parse_count(trim(text)).value_or(0);
    if (count == 0) {
        throw bad_input(in_quotes(text) + " is not a number of GPUs above 0");
    }
    return static_cast<std::size_t>(count);
}

Shard parse_shard(const std::string& text) {
    const std::vector<std::string_view> parts = split(text, '/');
    const auto index = parse_count(trim(parts.front()));
    const auto count = parse_count(trim(parts.back()));
    if (parts.size() != 2 || !index || !count || *index >= *count) {
        throw bad_input(in_quotes(text) + " is not I/N with I from 0 to N - 1, such as 0/4");
    }
    return {static_cast<std::size_t>(*index), static_cast<std::size_t>(*count)};
}

void read_tile_shape(const std::string& text, Options& options) {
    const std::string shape = canonical(text);
    const std::vector<std::string_view> sides = split(shape, 'x');
    if (sides.size() != 2 || !parse_count(trim(sides[0])) || !parse_count(trim(sides[1]))) {
        throw bad_input(in_quotes(text) + " is not ROWSxCOLS, such as 32x32");
    }
    options.tile_fields["rows"] = {std::string(sides[0]), "--tile: rows"};
    options.tile_fields["cols"] = {std::string(sides[1]), "--tile: cols"};
}

}  // namespace gpuprobe
