#include "probes/warp/roles.hpp"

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
    Mix mix;
    for (const std::string_view item : split(text, '+')) {
        const std::vector<std::string_view> parts = split(item, '*');
        if (parts.size() > 2 || trim(parts.front()).empty() || trim(parts.back()).empty()) {
            throw bad_input(in_quotes(text) +
                            " is not a mix; write it like independent_alu*3+global_load");
        }
        const auto role = from_name<WarpRole>(canonical(parts.front()));
        if (!role) {
            throw bad_input(unknown_name("role", trim(parts.front()), one_of<WarpRole>().choices));
        }
        const std::int64_t count = parts.size() == 2 ? parse_integer(parts.back()) : 1;
        if (count < 1) {
            throw bad_input("the count in " + in_quotes(trim(item)) + " must be 1 or more");
        }
        if (count > kernels::most_warps - std::ssize(mix)) {
            throw bad_input(in_quotes(text) + " has more than the 32 warps that a block holds");
        }
        mix.insert(mix.end(), count, *role);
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
        items.push_back(name_of(*first) +
                        (end - first > 1 ? "*" + std::to_string(end - first) : ""));
        first = end;
    }
    return join(items, "+");
}

}  // namespace gpuprobe
