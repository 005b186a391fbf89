#include "probes/warp/roles.hpp"

#include <algorithm>
#include <array>

#include "gpuprobe/error.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"

namespace gpuprobe {
namespace {

using kernels::Work;

struct Entry {
    std::string_view name;
    kernels::Task task;
};

/// In the order of WarpRole.
constexpr std::array<Entry, 6> entries{{{"independent_alu", {Work::fma, kernels::most_chains}},
                                        {"dependent_alu", {Work::fma, 1}},
                                        {"shared_load", {Work::shared, 1}},
                                        {"shared_conflict", {Work::shared_conflict, 1}},
                                        {"global_load", {Work::global, 1}},
                                        {"idle", {Work::none, 1}}}};

}  // namespace

std::string role_name(WarpRole role) {
    return std::string(entries.at(static_cast<std::size_t>(role)).name);
}

kernels::Task task_of(WarpRole role) {
    return entries.at(static_cast<std::size_t>(role)).task;
}

WarpRole role_named(std::string_view name) {
    Strings known;
    for (const Entry& entry : entries) {
        if (entry.name == canonical(name)) {
            return static_cast<WarpRole>(known.size());
        }
        known.emplace_back(entry.name);
    }
    throw bad_input(unknown_name("role", trim(name), known));
}

Mix parse_mix(std::string_view text) {
    Mix mix;
    for (const std::string_view item : split(text, '+')) {
        const std::vector<std::string_view> parts = split(item, '*');
        if (parts.size() > 2 || trim(parts.front()).empty() || trim(parts.back()).empty()) {
            throw bad_input(in_quotes(text) +
                            " is not a mix; write it like independent_alu*3+global_load");
        }
        const WarpRole role = role_named(parts.front());
        const std::int64_t count = parts.size() == 2 ? parse_integer(parts.back()) : 1;
        if (count < 1) {
            throw bad_input("the count in " + in_quotes(trim(item)) + " must be 1 or more");
        }
        if (count > kernels::most_warps - std::ssize(mix)) {
            throw bad_input(in_quotes(text) + " has more than the 32 warps that a block holds");
        }
        mix.insert(mix.end(), static_cast<std::size_t>(count), role);
    }
    if (std::ranges::count(mix, WarpRole::idle) == std::ssize(mix)) {
        throw bad_input("every warp of " + in_quotes(text) + " is idle; give one some work");
    }
    return mix;
}

std::string mix_text(const Mix& mix) {
    Strings items;
    for (auto first = mix.begin(); first != mix.end();) {
        const auto end = std::find_if(first, mix.end(), [&](WarpRole r) { return r != *first; });
        items.push_back(role_name(*first) +
                        (end - first > 1 ? "*" + std::to_string(end - first) : ""));
        first = end;
    }
    return join(items, "+");
}

}  // namespace gpuprobe
