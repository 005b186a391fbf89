#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "probes/common/facts.hpp"
#include "probes/warp/races.hpp"
#include "probes/warp/rates.hpp"
#include "probes/warp/roles.hpp"

namespace gpuprobe {
namespace {

/// Some 400 steps: enough for a factor of two, and there are 528 races.
constexpr std::int64_t budget_cycles = 100'000;
/// Two warps that each fill a scheduler take about twice as long on one.
constexpr double least_interference = 1.25;

std::size_t warps_of(const Params& params) {
    return static_cast<std::size_t>(params.integer("warps"));
}

std::pair<std::size_t, std::size_t> pair_at(const Table& table, std::size_t row) {
    return {static_cast<std::size_t>(table.numbers("warp")[row]),
            static_cast<std::size_t>(table.numbers("other")[row])};
}

Table plan(const Params& params, const std::vector<Column>& columns) {
    const std::size_t warps = warps_of(params);
    Table table(columns, warps * warps);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const std::size_t warp = row / warps;
        table.numbers("warp")[row] = static_cast<double>(warp);
        table.numbers("other")[row] = static_cast<double>(row % warps);
    }
    return table;
}

void predict(const Params& params, Table& table) {
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const auto [warp, other] = pair_at(table, row);
        if (std::max(warp, other) >= warps_of(params)) {
            throw bad_input(fmt::format("rows[{}]: there is no warp {} among {}", row,
                                        std::max(warp, other), counted(warps_of(params), "warp")));
        }
        const bool share = warp != other && warp % schedulers_per_sm == other % schedulers_per_sm;
        table.numbers("sharers")[row] = share ? 1 : 0;
    }
}

void measure(const Params& params, Gpu& gpu, Table& table) {
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> races;
    std::vector<Lineup> lineups;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        if (const auto [warp, other] = pair_at(table, row); warp <= other) {
            races[{warp, other}] = races[{other, warp}] = lineups.size();
            Lineup& lineup = lineups.emplace_back(warps_of(params));
            lineup[warp] = lineup[other] = task_of(WarpRole::independent_alu);
        }
    }
    const std::vector<RaceOutcome> outcomes = run_races(
        lineups, {budget_cycles, params.integer("repeats"), false, params.integer("seed")}, gpu);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const auto [warp, other] = pair_at(table, row);
        const RaceOutcome& race = outcomes[races.at({warp, other})];
        table.numbers("slot")[row] = race.warps[warp].slot;
        table.numbers("other_slot")[row] = race.warps[other].slot;
        table.numbers("ops_per_cycle")[row] = race.warps[warp].ops_per_cycle;
        table.numbers("ops_per_cycle_spread")[row] = race.warps[warp].spread;
        table.numbers("pair_ops_per_cycle")[row] = race.ops_per_cycle;
        table.numbers("pair_ops_per_cycle_spread")[row] = race.spread;
        store_samples(table, row, {&race});
    }
}

/// By the pair's sum, since a scheduler may give one of the two its full speed.
void derive_slowdowns(const Params& params, Table& table) {
    const auto together = table.numbers("pair_ops_per_cycle");
    std::vector<double> alone(warps_of(params), missing);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        if (const auto [warp, other] = pair_at(table, row); warp == other) {
            alone[warp] = together[row];
        }
    }
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const auto [warp, other] = pair_at(table, row);
        table.numbers("slowdown")[row] =
            (alone[warp] + (warp == other ? 0 : alone[other])) / together[row];
    }
}

/// Groups of warps, from the slow-downs alone. A warp joins the first group with most of whose
/// members it interferes, so one wild pair does not fuse two groups. None, if a pair is unknown.
std::vector<std::vector<double>> groups_of(const Params& params, const Table& table) {
    const std::size_t warps = warps_of(params);
    std::vector<double> slowdowns(warps * warps, missing);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const auto [warp, other] = pair_at(table, row);
        slowdowns[warp * warps + other] = table.numbers("slowdown")[row];
    }
    std::vector<std::vector<double>> groups;
    for (std::size_t warp = 0; warp < warps && std::ranges::none_of(slowdowns, is_missing);
         ++warp) {
        const auto interferes = [&](double other) {
            return slowdowns[warp * warps + static_cast<std::size_t>(other)] > least_interference;
        };
        const auto group = std::ranges::find_if(groups, [&](const std::vector<double>& members) {
            return 2 * std::ranges::count_if(members, interferes) > std::ssize(members);
        });
        (group == groups.end() ? groups.emplace_back() : *group)
            .push_back(static_cast<double>(warp));
    }
    return groups;
}

double group_of(const std::vector<std::vector<double>>& groups, double warp) {
    const auto group = std::ranges::find_if(
        groups, [&](const auto& members) { return std::ranges::binary_search(members, warp); });
    return group == groups.end() ? missing : static_cast<double>(group - groups.begin());
}

/// Sharing is all or nothing: a pair is slowed as much as every pair of one group, or not at all.
void check_pairs(const Table& table, const std::vector<std::vector<double>>& groups, Judge& judge) {
    const auto slowdown = table.numbers("slowdown");
    std::vector<Comparison> apart;
    std::vector<Comparison> together;
    std::vector<double> levels;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const double warp = table.numbers("warp")[row];
        const double other = table.numbers("other")[row];
        const double spread = slowdown[row] * table.numbers("pair_ops_per_cycle_spread")[row] /
                              table.numbers("pair_ops_per_cycle")[row];
        if (group_of(groups, warp) != group_of(groups, other)) {
            apart.push_back({row, 1, slowdown[row], spread});
        } else if (warp != other) {
            together.push_back({row, 0, levels.emplace_back(slowdown[row]), spread});
        }
    }
    const double level = median(levels);
    std::ranges::for_each(together, [&](Comparison& pair) { pair.expected = level; });
    judge.compare({"warp.map.apart", {0, 0.02}}, CheckKind::law, apart);
    judge.compare({"warp.map.together", {0, 0.1}}, CheckKind::law, together);
}

void calibrate(const Params& params, Table& table, Judge& judge) {
    const RowIndices measured = rows_with(table, {"ops_per_cycle", "pair_ops_per_cycle"});
    name_gaps(table, measured, judge);
    derive_slowdowns(params, table);
    const auto groups = groups_of(params, table);
    if (groups.empty()) {
        return;
    }
    check_pairs(table, groups, judge);

    std::vector<std::pair<std::size_t, std::string>> lone;
    std::vector<Comparison> limit;
    for (const std::size_t row : measured) {
        limit.push_back({row, 1, table.numbers("ops_per_cycle")[row]});
        table.numbers("scheduler")[row] = group_of(groups, table.numbers("warp")[row]);
        if (group_of(groups, table.numbers("other")[row]) != table.numbers("scheduler")[row] ||
            table.numbers("warp")[row] == table.numbers("other")[row]) {
            lone.emplace_back(row, "ops_per_cycle");
        }
    }
    judge.compare({"warp.issue_limit", {0, 0.001}}, CheckKind::law, limit, Bound::at_most);
    hold_cycles_per_op(table, "warp.independent_alu.cycles_per_op", lone, judge);

    // No SM has had more than four, so among eight warps some must share.
    constexpr std::size_t sure_warps = 8;
    const auto warps = static_cast<double>(warps_of(params));
    const auto count = static_cast<double>(groups.size());
    if (count == warps && warps_of(params) < sure_warps) {
        judge.skip("warp.map.schedulers", "too few warps for any two to share a scheduler");
        return;
    }
    if (warps_of(params) >= sure_warps) {
        judge.compare({"warp.map.some_share", {}}, CheckKind::law,
                      std::vector<Comparison>{{0, warps - 1, count}}, Bound::at_most);
    }
    std::vector<Comparison> sizes;
    for (const auto& members : groups) {
        const auto first = std::ranges::find(table.numbers("warp"), members.front());
        sizes.push_back({static_cast<std::size_t>(first - table.numbers("warp").begin()),
                         warps / count, static_cast<double>(members.size())});
    }
    judge.compare({"warp.map.even_groups", {0.99, 0}}, CheckKind::law, sizes);
    Curve schedulers = constant_curve("warp.map.schedulers");
    schedulers.points.push_back({0, {{1, 0, 0}, count}});
    judge.hold_to_baseline(schedulers);
}

Finding slots_finding(const Table& table, std::size_t schedulers) {
    const auto modulo = static_cast<double>(schedulers);
    std::size_t pairs = 0;
    std::size_t agreeing = 0;
    for (const std::size_t row : rows_with(table, {"slot", "other_slot"})) {
        if (const auto [warp, other] = pair_at(table, row); warp < other) {
            const double apart = table.numbers("slot")[row] - table.numbers("other_slot")[row];
            const bool interfere = table.numbers("slowdown")[row] > least_interference;
            ++pairs;
            agreeing += (std::fmod(apart, modulo) == 0) == interfere ? 1 : 0;
        }
    }
    return {"slots",
            fmt::format("%warpid modulo {} tells who interferes in {} of {}.", schedulers,
                        count_text(agreeing), counted(pairs, "pair")),
            {{"pairs", static_cast<double>(pairs)}, {"agreeing", static_cast<double>(agreeing)}}};
}

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    if (source == Source::predicted) {
        return {{"sharers",
                 "The model deals warps to four schedulers in turn. A run does not assume it."}};
    }
    const auto groups = groups_of(params, table);
    if (groups.empty()) {
        return {};
    }
    if (groups.size() == warps_of(params)) {
        return {{"no_effect", fmt::format("No effect found: no two of these {} slow each other.",
                                          counted(groups.size(), "warp"))}};
    }
    Strings parts;
    std::vector<Record> records;
    for (const auto& members : groups) {
        parts.push_back(ranges_text(members, 4));
        records.push_back({{"scheduler", static_cast<double>(records.size())},
                           {"warps", ranges_text(members, SIZE_MAX)}});
    }
    std::vector<double> shared;
    std::ranges::copy_if(table.numbers("slowdown"), std::back_inserter(shared),
                         [](double slowdown) { return slowdown > least_interference; });
    return {{"schedulers",
             fmt::format("{}, with warps {}. Two warps on one take {:.2f} times as long.",
                         counted(groups.size(), "scheduler"), join(parts, "; "), median(shared)),
             {{"count", static_cast<double>(groups.size())},
              {"groups", records},
              {"slowdown", median(shared)}}},
            slots_finding(table, groups.size())};
}

std::vector<Fact> facts(const Result& result) {
    std::vector<Fact> facts;
    for (const Values& found : findings_called(result, "schedulers")) {
        facts.push_back({Topic::schedulers,
                         "sm.schedulers",
                         {{"warps", static_cast<double>(result.params.integer("warps"))}},
                         found.number("count"),
                         "schedulers",
                         0,
                         found.text("count") + " on an SM; two FMA warps on one take " +
                             found.text("slowdown", 2) + "x as long"});
    }
    return facts;
}

Probe make_probe() {
    return {
        .name = "warp_scheduler_map",
        .family = "warp",
        .question = "How many schedulers has an SM, and which warps share one?",
        .reading =
            "Two warps run independent FMAs while the rest of the block idles. A bright cell is a "
            "pair that slows each other, and so shares a scheduler. The groups come from those "
            "slow-downs alone; %warpid is only compared with them afterwards.",
        .parameters = {{"warps", Arity::one, IntegerDomain{2, kernels::most_warps}, "32",
                        "warps in the block"},
                       repeats_parameter()},
        .columns = joined(
            {{{"warp", "", Role::axis, "threadIdx.x / 32"},
              {"other", "", Role::axis, "the second warp that works; itself, if it is alone"},
              {"sharers", "warps", Role::predicted,
               "1 if the other is on its scheduler, with warps dealt to four in turn"},
              {"slot", "", Role::measured, "the warp's %warpid"},
              {"other_slot", "", Role::measured, "the other's, in the same launch"}},
             rate_columns("ops_per_cycle", "the warp's FMAs"),
             rate_columns("pair_ops_per_cycle", "the FMAs of both"),
             {{"slowdown", "", Role::derived, "the sum of their rates alone, over that together"},
              {"scheduler", "", Role::derived, "the warp's group, numbered as they are found"}},
             sample_columns()}),
        .plan = plan,
        .measure = measure,
        .predict = predict,
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source source) {
                return Plot{.kind = Plot::Kind::heat_map,
                            .values = {source == Source::measured ? "slowdown" : "sharers"},
                            .x = "other",
                            .y = "warp",
                            .listed = {"warp", "other", "sharers", "ops_per_cycle", "slowdown"},
                            .corner = true};
            },
        .facts = facts,
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
