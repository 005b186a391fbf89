#include "advise/workload.hpp"

#include <cmath>
#include <map>
#include <random>
#include <tuple>

#include "gpuprobe/parallel.hpp"

namespace gpuprobe {
namespace {

/// A layout is one-to-one, so which lanes read alike, and with that the groups, is the same in all.
Workload::Instruction instruction_of(const LayoutTask& task, Access access, const TileStep& step) {
    const Lanes& offsets = step.offsets;
    const Lanes bytes = bytes_of(step, task.tile, std::identity{});
    const BankCost banks = bank_cost(access, bytes);
    Workload::Instruction instruction{.groups = banks.groups,
                                      .ideal = step_cost(task, access, bytes).ideal,
                                      // Whole words further on, the banks are only renamed.
                                      .byte = step.byte % word_bytes,
                                      .takes_turns = takes_turns(access.op)};
    const std::ptrdiff_t group_lanes = lanes_per_group(access, banks);
    auto* end = instruction.offsets.begin();
    for (int group = 0; group < instruction.groups; ++group) {
        const auto* const first = offsets.begin() + group * group_lanes;
        auto* const start = end;
        end = std::remove_copy(first, first + group_lanes, start, idle_lane);
        std::sort(start, end);
        end = instruction.takes_turns ? end : std::unique(start, end);
        instruction.starts[group + 1] =
            static_cast<std::uint8_t>(end - instruction.offsets.begin());
    }
    std::fill(end, instruction.offsets.end(), 0);
    return instruction;
}

/// By the generator's own numbers: a distribution's differ between standard libraries.
template <class Item, class Weigh>
void shuffle_by_weight(std::vector<Item>& items, Weigh weight_of) {
    std::mt19937 random(1);
    std::vector<std::pair<double, std::size_t>> order;
    order.reserve(items.size());
    for (const Item& item : items) {
        const double uniform = (static_cast<double>(random()) + 1) / 0x1p32;
        order.emplace_back(-std::log(uniform) / weight_of(item), order.size());
    }
    std::ranges::sort(order);
    std::vector<Item> shuffled;
    shuffled.reserve(items.size());
    for (const auto& [key, place] : order) {
        shuffled.push_back(items[place]);
    }
    items = std::move(shuffled);
}

}  // namespace

Workload::Workload(const LayoutTask& task) : tile_(task.tile) {
    std::map<std::tuple<Lanes, std::array<std::uint8_t, 5>, int, int, int, bool>, std::size_t>
        places;
    std::vector<std::uint8_t> lengths_at(static_cast<std::size_t>(tile_.stages) *
                                         tile_.elements());  // a bit for each
    for (const TileAccess& one : task.accesses) {
        const std::int32_t length = run_length(tile_, one.access);
        std::vector<Instruction> own(one.weight > 0 ? one.steps.size() : 0);
        parallel_for(own.size(), 1024, [&](std::size_t i) {
            own[i] = instruction_of(task, one.access, one.steps[i]);
        });
        for (const TileStep& step : one.steps) {
            for (const std::int32_t offset : step.offsets) {
                if (offset != idle_lane && length > 1 && (lengths_at[offset] & length) == 0) {
                    lengths_at[offset] |= static_cast<std::uint8_t>(length);
                    runs_.push_back({offset, length});
                }
            }
        }
        for (const Instruction& made : own) {
            const auto [place, is_new] = places.try_emplace(
                {made.offsets, made.starts, made.groups, made.ideal, made.byte, made.takes_turns},
                places.size());
            (is_new ? instructions_.emplace_back(made) : instructions_[place->second]).weight +=
                one.weight;
        }
    }
    shuffle_by_weight(instructions_, [](const Instruction& one) { return one.weight; });
    shuffle_by_weight(runs_, [](Run run) { return run.length; });
}

}  // namespace gpuprobe
