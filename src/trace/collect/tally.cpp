#include "trace/collect/tally.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

void merge_instruction(TracedInstruction& sum, const TracedInstruction& more) {
    // The figure of the worst execution is not kept, so the mean decides.
    const auto mean_excess = [](const TracedInstruction& one) {
        return static_cast<double>(one.cost.excess()) / static_cast<double>(one.executions);
    };
    if (mean_excess(more) > mean_excess(sum)) {
        sum.worst = more.worst;
    }
    sum.executions += more.executions;
    sum.cost += more.cost;
    std::map<Lanes, std::int64_t> counts(sum.patterns.begin(), sum.patterns.end());
    for (const auto& [lanes, count] : more.patterns) {
        if (counts.size() < most_instruction_patterns || counts.contains(lanes)) {
            counts[lanes] += count;
        }
    }
    sum.patterns.assign(counts.begin(), counts.end());
}

}  // namespace

void TracedKernel::merge(const TracedKernel& other) {
    counts.launches += other.counts.launches;
    counts.blocks += other.counts.blocks;
    counts.traced_launches += other.counts.traced_launches;
    counts.traced_blocks += other.counts.traced_blocks;
    finished_launches += other.finished_launches;
    for (const std::string& kind : other.unseen) {
        place_in(unseen, kind);
    }
    std::ranges::sort(unseen);
    std::map<std::tuple<std::string, std::int64_t, Space>, TracedInstruction> all;
    for (const TracedKernel* kernel : {&std::as_const(*this), &other}) {
        for (const TracedInstruction& one : kernel->instructions) {
            const auto [sum, is_new] =
                all.try_emplace({one.callee, one.offset, one.access.space}, one);
            if (!is_new) {
                merge_instruction(sum->second, one);
            }
        }
    }
    instructions.clear();
    for (auto& [key, one] : all) {
        instructions.push_back(std::move(one));
    }
}

std::size_t Tally::LanesHash::operator()(const Lanes& lanes) const {
    // Odd factors of its own for each lane, so that the products do not wait for one another.
    std::uint64_t hash = 0;
    std::uint64_t factor = 1;
    for (const std::int32_t offset : lanes) {
        factor = factor * 0x9e3779b97f4a7c15U + 2;
        hash += factor * static_cast<std::uint32_t>(offset);
    }
    return hash;
}

void Tally::add(Cost cost) {
    ++sum_.executions;
    sum_.cost += cost;
}

void Tally::keep_if_worst(Cost cost, const Lanes& lanes) {
    // Among equals the lowest is kept, since warps arrive in no fixed order.
    if (cost.excess() > worst_excess_ || (cost.excess() == worst_excess_ && lanes < sum_.worst)) {
        worst_excess_ = cost.excess();
        sum_.worst = lanes;
    }
}

void Tally::add_shared(const Lanes& lanes, std::size_t& room, std::optional<Cost> given) {
    const auto known = known_.find(lanes);
    if (!given) {
        given = known != known_.end() ? known->second.cost : shared_cost(sum_.access, lanes);
    }
    if (known != known_.end()) {
        ++sum_.patterns[known->second.place].second;
    } else if (room > 0 &&
               known_.size() < (room > most_context_patterns / 2 ? most_instruction_patterns
                                                                 : few_instruction_patterns)) {
        --room;
        known_.emplace(lanes, Known{sum_.patterns.size(), *given});
        sum_.patterns.emplace_back(lanes, 1);
    }
    add(*given);
    keep_if_worst(*given, lanes);
}

void Tally::add_global(const Addresses& addresses, Cost cost) {
    add(cost);
    if (cost.excess() >= worst_excess_) {
        keep_if_worst(cost, relative_lanes(addresses));
    }
}

}  // namespace gpuprobe
