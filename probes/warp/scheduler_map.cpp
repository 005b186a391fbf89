#include "probes/warp/races.hpp"

namespace gpuprobe::warp::scheduler_map {

/// Some 400 steps: enough for a factor of two, and there are 528 races.
constexpr int budget_cycles = 100'000;
/// Two warps that each fill a scheduler take about twice as long on one.
constexpr double least_interference = 1.25;

const Param<std::size_t> block_warps("warps", "warps in the block", between(2, kernels::most_warps),
                                     "32");
const PlannedAxis<std::size_t> one("warp", "", "threadIdx.x / 32");
const PlannedAxis<std::size_t> other("other", "",
                                     "the second warp that works; itself, if it is alone");
const Predicted shares("sharers", "warps",
                       "1 if the other is on its scheduler, with warps dealt to four in turn");
const Measured own_slot("slot", "", "the warp's %warpid");
const Measured other_slot("other_slot", "", "the other's, in the same launch");
const Metric rate = rate_metric("ops_per_cycle", "the warp's FMAs");
const Metric pair = rate_metric("pair_ops_per_cycle", "the FMAs of both");
const Derived slowdown("slowdown", "", "the sum of their rates alone, over that together");
const Derived scheduler("scheduler", "", "the warp's group, numbered as they are found");

void choose_rows(Plan& plan) {
    plan.set(one, integers_below(plan.params[block_warps]));
    plan.set(other, integers_below(plan.params[block_warps]));
}

void predict(const Params& params, const Rows& rows) {
    const Row beyond = rows.find(larger(one, other) >= params[block_warps]);
    refuse_if(beyond != Row{}, "rows[{}]: there is no warp {} among {}", beyond.index(),
              beyond[larger(one, other)], counted(params[block_warps], "warp"));
    rows.set(shares, one != other && (one - other) % schedulers_per_sm == 0);
}

void measure(Bench& bench) {
    RaceTimer timer(bench, {budget_cycles});
    const Formula either_way = kernels::most_warps * smaller(one, other) + larger(one, other);
    for (const Rows& rows : bench.rows.by_value(either_way)) {
        Lineup lineup(bench.params[block_warps]);
        lineup[rows[0][one]] = lineup[rows[0][other]] = {kernels::Work::fma, kernels::most_chains};
        timer.add(rows, lineup, [rows](const RaceOutcome& race) {
            for (const Row row : rows) {
                row.set(own_slot, race.warps[row[one]].slot);
                row.set(other_slot, race.warps[row[other]].slot);
                row.set(rate, race.warps[row[one]].rate);
                row.set(pair, race.rate);
            }
        });
    }
    timer.run();
}

/// A warp joins the first group with most of whose members it interferes, so one wild pair does not
/// fuse two groups. Gives each warp's group.
std::vector<std::size_t> groups_of(const Rows& rows, std::size_t warps) {
    std::vector<std::size_t> groups(warps);
    for (const Rows& pairs : rows.by_value(one)) {
        std::vector<int> votes(std::ranges::max(groups) + 1);
        for (const Row row : pairs.where(other < one)) {
            votes[groups[row[other]]] += row[slowdown] > least_interference ? 1 : -1;
        }
        const auto found = std::ranges::find_if(votes, [](int vote) { return vote > 0; });
        groups[pairs[0][one]] = pairs[0][one] == 0 ? 0 : found - votes.begin();
    }
    return groups;
}

void expect_groups(Analysis& analysis, const std::vector<Rows>& groups, std::size_t warps) {
    // No SM has had more than four, so among eight warps some must share.
    if (warps >= 8) {
        analysis.expect("warp.map.some_share", analysis.rows[0], at_most(groups.size(), warps - 1));
    } else if (groups.size() == warps) {
        analysis.not_applicable("warp.map.schedulers",
                                "too few warps for any two to share a scheduler");
        return;
    }
    for (const Rows& group : groups) {
        analysis.expect(
            "warp.map.even_groups", group[0],
            close_to(group.distinct(one).size(), Formula(warps) / groups.size(), {0.99}));
    }
    analysis.expect("warp.map.schedulers", analysis.rows[0], as_baseline(groups.size()));
}

void note_groups(Analysis& analysis, const std::vector<Rows>& groups) {
    const std::size_t count = groups.size();
    const double slowed = analysis.rows.where(slowdown > least_interference).median(slowdown);
    std::vector<Record> records;
    records.reserve(count);
    for (const Rows& group : groups) {
        records.push_back({{"scheduler", records.size()}, {"warps", group.ranges(one)}});
    }
    analysis.note("schedulers", {{"count", count}, {"groups", records}, {"slowdown", slowed}},
                  "Each SM has {}. Warps {} share one, and two warps that share one take {:.2f} "
                  "times as long.",
                  counted(count, "warp scheduler"),
                  sequence_text(std::ranges::max(groups, {}, &Rows::size).distinct(one), 4),
                  slowed);
    const Record conditions{{"warps", analysis.params[block_warps]}};
    analysis.fact({Topic::schedulers, "sm.schedulers", conditions, static_cast<double>(count),
                   "schedulers", 0});
    const Rows pairs = analysis.rows.with({own_slot, other_slot}).where(one < other);
    const std::size_t agreeing =
        pairs.count(((own_slot - other_slot) % count == 0) == (slowdown > least_interference));
    analysis.note("slots", {{"pairs", pairs.size()}, {"agreeing", agreeing}},
                  "%warpid modulo {} predicts whether two warps slow each other for {} of {}.",
                  count, count_text(agreeing), counted(pairs.size(), "pair"));
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    const std::size_t warps = analysis.params[block_warps];
    expect_complete(analysis, known(rate + pair));
    // By the pair's sum, since a scheduler may give one of the two its full speed.
    const Reals alone = each(first_indices(warps), [&](std::size_t i) {
        return rows.find(one == i && other == i)[pair];
    });
    rows.set(slowdown, [&](Row row) {
        return (alone[row[one]] + (row[one] == row[other] ? 0 : alone[row[other]])) / row[pair];
    });
    if (rows.count(known(slowdown)) < warps * warps) {
        return;
    }
    const std::vector<std::size_t> group = groups_of(rows, warps);
    const Formula is_apart = [&](Row row) { return group[row[one]] != group[row[other]]; };
    // Sharing is all or nothing: a pair is slowed as much as every pair of one group, or not at
    // all.
    const Formula slowed = with_spread(slowdown, slowdown * spread_share(pair));
    const Rows together = rows.where(!is_apart && one != other);
    analysis.expect("warp.map.apart", rows.where(is_apart), close_to(slowed, 1, {0, 0.02}));
    analysis.expect("warp.map.together", together,
                    close_to(slowed, together.median(slowdown), {0, 0.1}));
    analysis.expect("warp.issue_limit", at_most(without_spread(rate), 1, {0, 0.001}));
    expect_cycles_per_op(analysis, "independent_alu",
                         rows.with({rate}).where(is_apart || one == other), rate);
    rows.set(scheduler, [&](Row row) { return group[row[one]]; });
    const std::vector<Rows> groups = rows.by_value(scheduler);
    expect_groups(analysis, groups, warps);
    if (groups.size() < warps) {
        note_groups(analysis, groups);
    } else {
        analysis.note("no_effect", {}, "No effect found: no two of these {} slow each other.",
                      counted(warps, "warp"));
    }
}

const Registration registration{{
    .name = "warp_scheduler_map",
    .question = "How many schedulers has an SM, and which warps share one?",
    .reading =
        "Two warps run independent FMAs while the rest of the block idles. A bright cell is a "
        "pair that slows each other, and so shares a scheduler. The groups come from those "
        "slow-downs alone; %warpid is only compared with them afterwards.",
    .columns = {one, other, shares, own_slot, other_slot, rate, pair, slowdown, scheduler, samples,
                interrupted},
    .labels = {{other, "Other warp"}, {shares, "Predicted sharing"}},
    .parameters = {block_warps, repeats_parameter("5", 100)},
    .plan = choose_rows,
    .predict = predict,
    .measure = measure,
    .analyse = analyse,
    .explain_model = model_note(
        "sharers", "The model deals warps to four schedulers in turn. A run does not assume it."),
    .view = {.charts = {heat_map(other, one, slowdown)
                            .predicted({shares})
                            .with(&Chart::corner, true)
                            .titled("Slowdown when two warps run together")},
             .listed = {one, other, shares, rate, slowdown}},
}};

}  // namespace gpuprobe::warp::scheduler_map
