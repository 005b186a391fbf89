#include "probes/warp/outcomes.hpp"

#include <algorithm>
#include <cmath>

#include "gpuprobe/statistics.hpp"

namespace gpuprobe {

WarpOutcome outcome_of(const kernels::WarpReport& report, std::int64_t budget_cycles) {
    constexpr double step = kernels::operations_per_step;
    WarpOutcome outcome{.slot = static_cast<double>(report.slot), .ops_per_cycle = 0};
    for (const std::uint32_t begun : report.begun) {
        outcome.progress.push_back(step * (std::max(begun, 1U) - 1));
    }
    if (const double progress = outcome.progress.back(); progress > 0) {
        // Timing the last finished step keeps a slow role exact. But a warp that was starved after
        // that step made less than one more in all the budget.
        outcome.ops_per_cycle = std::min(progress / report.last_cycles,
                                         (progress + step) / static_cast<double>(budget_cycles));
    }
    return outcome;
}

RaceOutcome typical_outcome(const std::vector<std::vector<WarpOutcome>>& repeats,
                            std::size_t warps) {
    RaceOutcome outcome{.warps = std::vector<WarpOutcome>(warps),
                        .samples = static_cast<int>(repeats.size())};
    if (outcome.samples < least_repeats) {
        return outcome;
    }
    std::vector<double> totals(repeats.size());
    std::vector<double> distances(repeats.size());
    std::vector<double> spreads;
    for (std::size_t warp = 0; warp < warps; ++warp) {
        std::vector<double> rates;
        std::ranges::transform(repeats, std::back_inserter(rates),
                               [&](const auto& repeat) { return repeat[warp].ops_per_cycle; });
        const double middle = median(rates);
        for (std::size_t i = 0; i < rates.size(); ++i) {
            totals[i] += rates[i];
            // Relative, so that slow roles have a say.
            distances[i] +=
                rates[i] == middle ? 0 : std::abs(rates[i] - middle) / (rates[i] + middle);
        }
        spreads.push_back(middle_range(rates));
    }
    const auto typical =
        static_cast<std::size_t>(std::ranges::min_element(distances) - distances.begin());
    outcome.warps = repeats[typical];
    for (std::size_t warp = 0; warp < warps; ++warp) {
        outcome.warps[warp].spread = spreads[warp];
    }
    outcome.ops_per_cycle = totals[typical];
    outcome.spread = middle_range(totals);
    return outcome;
}

std::uint32_t expected_checksum(kernels::Task task, std::uint32_t warp, std::uint32_t steps,
                                std::uint32_t ring_lines) {
    using kernels::Work;
    const std::uint32_t length = steps * kernels::operations_per_step / task.chains;
    const auto end_of = [&](std::uint32_t chain, std::uint32_t lane) -> std::uint64_t {
        switch (task.work) {
            case Work::fma:
                return lane + chain + length;
            case Work::shared:
            case Work::shared_conflict:
                return (kernels::first_offset(task.work, chain, lane) +
                        std::uint64_t{length} * kernels::row_bytes) %
                       (std::uint64_t{kernels::shared_rows} * kernels::row_bytes);
            case Work::global:
                return kernels::ring_offset(kernels::first_place(warp, chain, ring_lines) + length,
                                            lane, ring_lines);
            case Work::none:
                break;
        }
        return 0;
    };
    std::uint32_t checksum = 0;
    for (std::uint32_t chain = 0; chain < task.chains; ++chain) {
        for (std::uint32_t lane = 0; lane < 32; ++lane) {
            checksum += static_cast<std::uint32_t>(end_of(chain, lane)) * (2 * lane + 1);
        }
    }
    return checksum;
}

}  // namespace gpuprobe
