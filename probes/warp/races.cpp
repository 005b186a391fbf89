#include "probes/warp/races.hpp"

namespace gpuprobe::warp {
namespace {

using kernels::operations_per_step;
using kernels::Work;

constexpr std::size_t all_chains = std::size_t{kernels::most_warps} * kernels::most_chains;

/// A row has the count of whichever of its races has fewest.
void store_samples(const Rows& rows, const Estimate& sampled) {
    for (const Row row : rows.where(!(samples < sampled.samples.size()))) {
        row.set(samples, sampled.samples.size());
        row.set(interrupted, sampled.interrupted);
    }
}

}  // namespace

WarpOutcome outcome_of(const kernels::WarpReport& report, double budget_cycles) {
    const Series finished = each(std::span(report.begun), [](double begun) {
        return operations_per_step * std::max(begun - 1, 0.0);
    });
    // Timing the last finished step keeps a slow role exact. But a warp that was starved after that
    // step made less than one more in all the budget.
    const double done = finished.back();
    const double rate =
        std::min(done / report.last_cycles, (done + operations_per_step) / budget_cycles);
    return {static_cast<double>(report.slot), {done > 0 ? rate : 0}, finished};
}

RaceOutcome typical_outcome(const Estimate& sampled, std::size_t warps) {
    if (is_missing(sampled.value)) {
        return {std::vector<WarpOutcome>(warps)};
    }
    auto repeats = each(sampled.samples, [](const Sample& one) {
        return std::any_cast<std::vector<WarpOutcome>>(one.detail);
    });
    Reals totals(repeats.size());
    Reals distances(repeats.size());
    for (std::size_t warp = 0; warp < warps; ++warp) {
        const Reals rates = each(repeats, [&](const auto& one) { return one[warp].rate.value; });
        const Estimate middle = estimate_of(rates, Statistic::median);
        for (std::size_t i = 0; i < rates.size(); ++i) {
            totals[i] += rates[i];
            // Relative, so that slow roles have a say.
            distances[i] += std::abs(rates[i] - middle.value) / (rates[i] + middle.value + 1e-12);
            repeats[i][warp].rate.spread = middle.spread;
        }
    }
    const auto typical = std::ranges::min_element(distances) - distances.begin();
    return {repeats[typical], {totals[typical], estimate_of(totals, Statistic::median).spread}};
}

std::uint32_t expected_checksum(kernels::Task task, std::uint32_t warp, std::uint32_t steps,
                                std::uint32_t ring_lines) {
    const std::uint32_t length = steps * operations_per_step / task.chains;
    std::uint32_t checksum = 0;
    for (std::uint32_t i = 0; i < task.chains * 32U && task.work != Work::none; ++i) {
        const std::uint32_t chain = i / 32;
        const std::uint32_t lane = i % 32;
        std::uint64_t end = lane + chain + length;
        if (task.work == Work::global) {
            end = kernels::ring_offset(kernels::first_place(warp, chain, ring_lines) + length, lane,
                                       ring_lines);
        } else if (task.work != Work::fma) {
            constexpr std::uint64_t row = kernels::row_bytes;
            end = (kernels::first_offset(task.work, chain, lane) + length * row) %
                  (kernels::shared_rows * row);
        }
        checksum += static_cast<std::uint32_t>(end) * (2 * lane + 1);
    }
    return checksum;
}

std::size_t ring_bytes_for(const RaceRules& rules, std::size_t l2_bytes) {
    constexpr std::size_t least_dram_cycles = 256;
    const std::size_t longest_chain =
        rules.budget_cycles / least_dram_cycles +
        std::size_t{kernels::uncounted_steps + 1} * operations_per_step;
    return rules.dram ? std::bit_ceil(std::max(4 * l2_bytes,
                                               all_chains * longest_chain * kernels::line_bytes))
                      : std::bit_floor(std::min<std::size_t>(l2_bytes / 4, 1 << 20));
}

RaceTimer::RaceTimer(Bench& bench, RaceRules rules)
    : bench_(&bench),
      rules_(rules),
      timer_(
          bench, [this](auto& lineups) { return take(lineups); },
          bench.repeats(rules.takes_all_repeats)) {}

void RaceTimer::add_reference(const Rows& rows, kernels::Task task, const Metric& metric) {
    timer_.add({}, {task}, [rows, &metric](const Estimate& sampled) {
        rows.set(metric, typical_outcome(sampled, 1).rate);
        store_samples(rows, sampled);
    });
}

void RaceTimer::add(const Rows& rows, const Lineup& lineup,
                    const std::function<void(const RaceOutcome&)>& store) {
    timer_.add(rows, lineup, [rows, store, warps = lineup.size()](const Estimate& sampled) {
        store(typical_outcome(sampled, warps));
        store_samples(rows, sampled);
    });
}

/// With nothing left in L2 of the last race, if the lines are to come from DRAM.
kernels::Ring RaceTimer::fresh_ring() {
    if (!space_) {
        const std::size_t bytes = ring_bytes_for(rules_, bench_->device().l2_bytes);
        void* words = space_.emplace(*bench_, bytes, "a ring for global loads").data();
        ring_ = {static_cast<std::uint64_t*>(words),
                 static_cast<std::uint32_t>(bytes / kernels::line_bytes), !rules_.dram};
        cuda_check(kernels::launch_link(ring_, 2 * bench_->device().sms));
        evict_ = rules_.dram ? evictor(*bench_) : [] {};
    }
    evict_();
    return ring_;
}

std::vector<Sample> RaceTimer::take(const std::vector<const Lineup*>& lineups) {
    const auto shared_bytes = static_cast<int>(bench_->device().shared_bytes_per_block);
    kernels::RaceReport* next_report = reports_.zeroed(lineups.size());
    for (const Lineup* lineup : lineups) {
        const bool is_global = std::ranges::count(*lineup, Work::global, &kernels::Task::work) > 0;
        kernels::Race race{.warps = static_cast<int>(lineup->size()),
                           .budget_cycles = static_cast<std::uint32_t>(rules_.budget_cycles),
                           .curve = rules_.curves,
                           .ring = is_global ? fresh_ring() : kernels::Ring{}};
        std::ranges::copy(*lineup, race.tasks);
        cuda_check(kernels::launch_race(race, shared_bytes, next_report++), "the launch of a race");
    }
    const std::vector<kernels::RaceReport> reports = reports_.download(lineups.size());
    return each(first_indices(reports.size()),
                [&](std::size_t i) { return verified(*lineups[i], reports[i]); });
}

Sample RaceTimer::verified(const Lineup& lineup, const kernels::RaceReport& report) {
    std::vector<WarpOutcome> warps;
    double rate = 0;
    for (std::uint32_t warp = 0; warp < lineup.size(); ++warp) {
        const kernels::WarpReport& own = report.warps[warp];
        const std::uint32_t steps = own.begun[31] + kernels::uncounted_steps;
        verify(own.checksum == expected_checksum(lineup[warp], warp, steps, ring_.lines));
        if (lineup[warp].work == Work::global && rules_.dram &&
            steps * operations_per_step / lineup[warp].chains > ring_.lines / all_chains) {
            throw unsupported(
                "a chain through DRAM was so fast that it reached lines which the next had brought "
                "into L2; use a smaller budget");
        }
        rate += warps.emplace_back(outcome_of(own, rules_.budget_cycles)).rate.value;
    }
    const auto watched_ns = static_cast<double>(report.watched_ns);
    bench_->observe_time(watched_ns / 1e6, static_cast<double>(report.lost_ns) / 1e6);
    // A watcher that had to wait for a free SM saw too little. No SM runs at 8 GHz.
    const bool was_left_alone =
        report.lost_ns == 0 && report.watched_to_end != 0 && 8 * watched_ns > rules_.budget_cycles;
    return {.value = was_left_alone ? 1 / std::fmax(rate, 1e-9) : missing, .detail = warps};
}

void expect_complete(Analysis& analysis, const Formula& measured) {
    analysis.expect("health.interrupted",
                    holds(!(samples < 3),
                          "The GPU kept switching to another process, which left ROWS without a "
                          "figure. A smaller budget may fit between its turns."));
    analysis.expect("warp.complete", holds(samples < 3 || (measured && known(samples))));
}

void expect_cycles_per_op(Analysis& analysis, const std::string& role_name, const Rows& rows,
                          const Metric& rate) {
    const Formula cycles = 1 / larger(rate, 1e-9);
    analysis.expect("warp." + role_name + ".cycles_per_op", rows,
                    as_baseline(with_spread(cycles, rate.spread * cycles * cycles), {{0, 0.02}}));
}

void note_varying_rows(Analysis& analysis, const Metric& rate) {
    const Rows rows = analysis.rows.where(known(rate) && !known(if_steady(rate)));
    const Row worst = rows.greatest(rate.spread / larger(rate, 1e-9));
    analysis.note(
        worst, "varying_rows", {{"rows", rows.values([](Row row) { return row.index(); })}},
        "The rate varies between repeats in {}, most by {} at {} a cycle. The figures are those of "
        "one typical repeat.",
        counted(rows.size(), "row"), rate_text(worst[rate.spread]), rate_text(worst[rate]));
}

std::string rate_text(double value) {
    const double digits = value > 0 ? 2 - std::floor(std::log10(value)) : 0;
    return number_text(value, static_cast<int>(std::clamp(digits, 0.0, 6.0)));
}

}  // namespace gpuprobe::warp
