#include "model/bank_picture.hpp"

#include <map>

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// The lanes that need each word of a bank. A wide access counts in its first bank.
using Bank = std::map<std::int32_t, std::vector<int>>;
using Group = std::array<Bank, bank_count>;

std::vector<Group> groups_of(Access access, const Lanes& lanes) {
    const BankCost cost = bank_cost(access, lanes);
    std::vector<Group> groups(cost.groups);
    for (int lane = 0; lane < address_lanes(access.op); ++lane) {
        if (lanes[lane] != idle_lane) {
            const std::int32_t word = lanes[lane] / word_bytes;
            groups[lane / lanes_per_group(access, cost)][word % bank_count][word].push_back(lane);
        }
    }
    return groups;
}

}  // namespace

Collision worst_collision(Access access, const Lanes& lanes) {
    Collision worst;
    for (const Group& group : groups_of(access, lanes)) {
        for (int bank = 0; bank < bank_count; ++bank) {
            if (std::ssize(group[bank]) <= worst.words) {
                continue;
            }
            worst = {bank, static_cast<int>(group[bank].size())};
            for (const auto& [word, users] : group[bank]) {
                worst.lanes.insert(worst.lanes.end(), users.begin(), users.end());
            }
        }
    }
    std::ranges::sort(worst.lanes);
    return worst;
}

Stacks lanes_over_banks(Access access, const Lanes& lanes) {
    const std::vector<Group> groups = groups_of(access, lanes);
    const std::size_t group_lanes = address_lanes(access.op) / groups.size();
    Stacks stacks{.caption = access_text(access) + ": lanes over banks",
                  .slot_name = "bank",
                  .slot_step = std::max(access.width_bytes / word_bytes, 1),
                  .layers = {}};
    bool shared = false;
    for (const Group& group : groups) {
        const std::size_t first = stacks.layers.size() * group_lanes;
        Stacks::Layer& layer = stacks.layers.emplace_back();
        layer.name = "lanes";
        if (group_lanes < warp_lanes) {
            layer.name +=
                " " + std::to_string(first) + ".." + std::to_string(first + group_lanes - 1);
        }
        for (int bank = 0; bank < bank_count; bank += stacks.slot_step) {
            Strings& labels = layer.slots.emplace_back();
            for (const auto& [word, users] : group[bank]) {
                labels.push_back((users.size() > 1 ? "*" : "") + std::to_string(users.front()));
                shared = shared || users.size() > 1;
            }
        }
    }
    stacks.caption += shared ? "; * marks the first of lanes that share a word" : "";
    return stacks;
}

}  // namespace gpuprobe
