#include "probes/warp/roles.hpp"

#include <set>

#include "gpuprobe/gpuprobe.hpp"
#include "gpuprobe/values.hpp"

namespace gpuprobe {

kernels::Task task_of(WarpRole role) {
    using enum kernels::Work;
    constexpr std::array<kernels::Task, 6> tasks{
        {{fma, kernels::most_chains}, {fma}, {shared}, {shared_conflict}, {global}, {none}}};
    return tasks.at(static_cast<std::size_t>(role));
}

Mix parse_mix(std::string_view text) {
    const std::string quoted = in_quotes(text);
    Mix mix;
    for (const std::string_view item : split(text, '+')) {
        const std::vector<std::string_view> parts = split(item, '*');
        refuse_if(parts.size() > 2 || trim(parts.front()).empty() || trim(parts.back()).empty(),
                  "{} is not a mix; write it like independent_alu*3+global_load", quoted);
        const auto role = from_name<WarpRole>(canonical(parts.front()));
        if (!role) {
            throw bad_input(unknown_name("role", trim(parts.front()), one_of<WarpRole>().choices));
        }
        const std::int64_t count = parts.size() == 2 ? parse_integer(parts.back()) : 1;
        refuse_if(count < 1, "the count in {} must be 1 or more", in_quotes(trim(item)));
        refuse_if(count > kernels::most_warps - std::ssize(mix),
                  "{} has more than the 32 warps that a block holds", quoted);
        mix.insert(mix.end(), count, *role);
    }
    refuse_if(std::ranges::count(mix, WarpRole::idle) == std::ssize(mix),
              "every warp of {} is idle; give one some work", quoted);
    return mix;
}

std::string role_words(WarpRole role) {
    constexpr std::array words{"independent FMAs",         "dependent FMAs", "shared loads",
                               "conflicting shared loads", "global loads",   "nothing"};
    return words.at(static_cast<std::size_t>(role));
}

std::string mix_words(const Mix& mix) {
    Strings items;
    for (const WarpRole role : std::set(mix.begin(), mix.end())) {
        items.push_back(counted(std::ranges::count(mix, role), "warp") + " of " + role_words(role));
    }
    return join_and(items);
}

std::string mix_text(const Mix& mix) {
    Strings items;
    for (auto first = mix.begin(); first != mix.end();) {
        const auto end = std::find_if(first, mix.end(), [&](WarpRole r) { return r != *first; });
        items.push_back(name_of(*first) +
                        (end - first > 1 ? "*" + std::to_string(end - first) : ""));
        first = end;
    }
    return join(items, "+");
}

}  // namespace gpuprobe
