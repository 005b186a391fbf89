#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "gpuprobe/text.hpp"
#include "probes/common/facts.hpp"
#include "probes/warp/races.hpp"
#include "probes/warp/rates.hpp"

namespace gpuprobe {
namespace {

/// The knee is where throughput first comes this near its peak.
constexpr double knee_share = 0.9;
/// A peak counts as a limit only if the sweep went on to this many times the load at the knee.
constexpr double least_overload = 4.0 / 3;

Lineup lineup_of(const std::string& work, double chains, double warps) {
    const std::map<std::string, kernels::Work> works{{"alu", kernels::Work::fma},
                                                     {"shared", kernels::Work::shared},
                                                     {"global", kernels::Work::global}};
    Lineup lineup(static_cast<std::size_t>(warps),
                  {works.at(work), static_cast<std::uint8_t>(chains)});
    return lineup;
}

void measure(const Params& params, Gpu& gpu, Table& table) {
    std::vector<Lineup> lineups;
    lineups.reserve(table.rows() + params.words("work").size());
    std::map<std::string, std::size_t> single;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        lineups.push_back(lineup_of(table.texts("work")[row], table.numbers("chains")[row],
                                    table.numbers("warps")[row]));
    }
    for (const std::string& work : params.words("work")) {
        single[work] = lineups.size();
        lineups.push_back(lineup_of(work, 1, 1));
    }
    const std::vector<RaceOutcome> outcomes = run_races(lineups, rules_of(params), gpu);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const RaceOutcome& reference = outcomes[single.at(table.texts("work")[row])];
        table.numbers("ops_per_cycle")[row] = outcomes[row].ops_per_cycle;
        table.numbers("ops_per_cycle_spread")[row] = outcomes[row].spread;
        table.numbers("chain_ops_per_cycle")[row] = reference.ops_per_cycle;
        table.numbers("chain_ops_per_cycle_spread")[row] = reference.spread;
        store_samples(table, row, {&outcomes[row], &reference});
    }
}

void predict(const Params& /*params*/, Table& table) {
    for (std::size_t row = 0; row < table.rows(); ++row) {
        table.numbers("in_flight")[row] =
            table.numbers("warps")[row] * table.numbers("chains")[row];
    }
}

/// The measured rows of each kind of work.
std::vector<RowIndices> works_of(const Table& table) {
    const RowIndices measured = rows_with(table, {"ops_per_cycle", "chain_ops_per_cycle"});
    std::vector<RowIndices> works = group_rows(table, {"work"});
    for (RowIndices& rows : works) {
        std::erase_if(rows,
                      [&](std::size_t r) { return !std::ranges::binary_search(measured, r); });
    }
    std::erase(works, RowIndices{});
    return works;
}

double peak_of(const Table& table, const RowIndices& rows) {
    return distinct_values(table.numbers("ops_per_cycle"), rows).back();
}

void calibrate_work(Table& table, const RowIndices& rows, Judge& judge) {
    const std::string& work = table.texts("work")[rows.front()];
    const std::string id = "warp.hiding." + work;
    const double peak = peak_of(table, rows);
    std::vector<Comparison> bounded;
    std::vector<Comparison> unloaded;
    std::vector<Comparison> limited;
    for (const std::size_t row : rows) {
        const double warps = table.numbers("warps")[row];
        const double rate = table.numbers("ops_per_cycle")[row];
        const double chain = table.numbers("chain_ops_per_cycle")[row];
        const double offered = table.numbers("in_flight")[row] * chain;
        const double offered_spread =
            table.numbers("in_flight")[row] * table.numbers("chain_ops_per_cycle_spread")[row];
        table.numbers("warp_ops_per_cycle")[row] = rate / warps;
        table.numbers("latency_cycles")[row] = 1 / chain;
        table.numbers("loaded_latency_cycles")[row] = table.numbers("in_flight")[row] / rate;
        table.numbers("little_ops_per_cycle")[row] = std::min(offered, peak);
        table.numbers("share_of_peak")[row] = rate / peak;
        bounded.push_back({row, offered, rate, offered_spread});
        // A warp's own chains queue for its issue slot, and so are left out.
        if (table.numbers("chains")[row] == 1 && warps > 1 &&
            (warps <= schedulers_per_sm || offered <= peak / 4)) {
            unloaded.push_back(
                {row, offered, rate,
                 std::fmax(offered_spread, table.numbers("ops_per_cycle_spread")[row])});
        }
        // An instruction a cycle from each scheduler; a wavefront a cycle from shared memory or L1.
        limited.push_back({row, work == "alu" ? std::fmin(warps, schedulers_per_sm) : 1, rate});
    }
    // Memory has a clock of its own, and lines are not all equally far away.
    const Tolerance tolerance{0, work == "global" ? global_load_variation : 0.05};
    judge.compare({id + ".little_bound", tolerance}, CheckKind::law, bounded, Bound::at_most);
    if (unloaded.empty()) {
        judge.skip(id + ".little_law", "no row has 2 to 4 warps of one chain");
    } else {
        judge.compare({id + ".little_law", tolerance}, CheckKind::law, unloaded);
    }
    judge.compare({id + ".limit", {0, 0.02}}, CheckKind::law, limited, Bound::at_most);
    if (work != "global") {
        hold_cycles_per_op(
            table,
            work == "alu" ? "warp.dependent_alu.cycles_per_op" : "warp.shared_load.cycles_per_op",
            {{rows.front(), "chain_ops_per_cycle"}}, judge);
    }
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    name_gaps(table, rows_with(table, {"ops_per_cycle", "chain_ops_per_cycle"}), judge);
    for (const RowIndices& rows : works_of(table)) {
        calibrate_work(table, rows, judge);
    }
}

Finding knee_finding(const Table& table, const RowIndices& rows) {
    const std::string& work = table.texts("work")[rows.front()];
    const double latency = table.numbers("latency_cycles")[rows.front()];
    const double peak = peak_of(table, rows);
    std::map<double, double> knees;  // warps by chains
    for (const std::size_t row : rows) {
        double& knee = knees.try_emplace(table.numbers("chains")[row], missing).first->second;
        if (table.numbers("share_of_peak")[row] >= knee_share) {
            knee = std::fmin(knee, table.numbers("warps")[row]);
        }
    }
    const double little = knee_share * peak * latency;
    double fewest = missing;
    double fewest_warps = missing;
    Strings parts;
    std::vector<Record> records;
    for (const auto& [chains, warps] : knees) {
        fewest = std::fmin(fewest, warps * chains);
        fewest_warps = std::fmin(fewest_warps, warps);
        if (!is_missing(warps)) {
            parts.push_back(number_text(warps) + " x " + number_text(chains));
        }
        records.push_back({{"chains", chains},
                           {"warps", warps},
                           {"in_flight", warps * chains},
                           {"little_warps", little / chains}});
    }
    const std::vector<double> loads = distinct_values(table.numbers("in_flight"), rows);
    const double most_in_flight = loads.back();
    // A few warps level off at their own limit, which is not the SM's.
    const double most_warps = distinct_values(table.numbers("warps"), rows).back();
    const bool warps_may_help =
        most_warps < std::fmin(least_overload * fewest_warps, 2 * schedulers_per_sm);
    if (most_in_flight < least_overload * fewest || warps_may_help) {
        return {"no_knee",
                fmt::format("{}: no knee found. {} in flight at {} cycles each give {} operations "
                            "a cycle, and more may give more.",
                            work, number_text(most_in_flight), rate_text(latency), rate_text(peak)),
                {{"work", work}, {"latency_cycles", latency}, {"highest_ops_per_cycle", peak}}};
    }
    // The knee lies anywhere above the last load that fell short.
    const auto at = std::ranges::lower_bound(loads, fewest);
    const double least = at == loads.begin() ? 1 : *(at - 1) + 1;
    const std::string knee =
        (least < fewest ? number_text(least) + " to " : "") + number_text(fewest);
    return {
        "knee",
        fmt::format("{}: 90% of the highest rate, {} a cycle, takes {} in flight; Little's law at "
                    "{} cycles says {}. Warps x chains: {}.",
                    work, rate_text(peak), knee, rate_text(latency), rate_text(little),
                    join(parts, ", ")),
        {{"work", work},
         {"latency_cycles", latency},
         {"peak_ops_per_cycle", peak},
         {"in_flight", fewest},
         {"in_flight_min", least},
         {"little_in_flight", little},
         {"knees", records}}};
}

std::vector<Finding> explain(const Params& /*params*/, Table& table, Source source) {
    if (source == Source::predicted) {
        return {{"little",
                 "By Little's law, throughput is the operations in flight over their latency, up "
                 "to a peak. Latency and peak must be measured."}};
    }
    std::vector<Finding> findings;
    for (const RowIndices& rows : works_of(table)) {
        findings.push_back(knee_finding(table, rows));
    }
    add_varying_rows(table, findings);
    return findings;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.values = {"ops_per_cycle"},
             .x = "warps",
             .panels = {"work"},
             .expected = {"little_ops_per_cycle"}}};
}

/// Or zero.
double most_below(const Integers& tried, double limit) {
    double most = 0;
    for (const std::int64_t one : tried) {
        if (const auto value = static_cast<double>(one); value < limit) {
            most = std::max(most, value);
        }
    }
    return most;
}

std::vector<Fact> facts(const Result& result) {
    std::vector<Fact> facts;
    for (const Values& knee : findings_called(result, "knee")) {
        Record conditions = knee.chosen({"work"});
        const bool is_global = knee.text("work") == "global";
        if (is_global) {
            conditions.emplace_back("memory", result.params.word("memory"));
        }
        const double gap = knee.number("in_flight") - knee.number("in_flight_min");
        // Without warps of one chain, the need for a warp on each scheduler would decide it.
        if (std::ranges::count(result.params.integers("chains"), 1) > 0) {
            facts.push_back({Topic::hiding, "hiding.in_flight", conditions,
                             knee.number("in_flight"), "warps x chains", gap});
        }
        bool is_first = true;
        for (const Values& one : knee.records("knees")) {
            Fact& fact = facts.emplace_back(
                Fact{Topic::hiding, "hiding.warps", conditions, one.number("warps"), "warps"});
            fact.conditions.emplace_back("chains", one.number("chains"));
            const double fewer = most_below(result.params.integers("warps"), fact.value);
            fact.uncertainty = fact.value - fewer - 1;
            if (!is_missing(fact.value) && std::exchange(is_first, false)) {
                fact.text =
                    fmt::format("{} {}{} warps x {}",
                                is_global ? result.params.word("memory") : knee.text("work"),
                                fact.uncertainty > 0 ? number_text(fewer + 1) + " to " : "",
                                one.text("warps"), one.text("chains"));
            }
        }
    }
    return facts;
}

Probe make_probe() {
    const std::string rate = "operations a cycle";
    return {
        .name = "warp_latency_hiding",
        .family = "warp",
        .question = "How many warps, and chains in each, does it take to hide a latency?",
        .reading =
            "Every warp runs the same number of independent chains, each with one operation in "
            "flight. By Little's law throughput is the number in flight over the latency, until "
            "something saturates. Past that knee, more warps only wait longer.",
        .parameters = race_parameters(
            {{"work", Arity::list, WordDomain{{"alu", "shared", "global"}}, "alu,shared,global",
              "FMAs, conflict-free shared loads, or global loads of one 128-byte line"},
             {"chains", Arity::list, IntegerDomain{1, kernels::most_chains, {1, 2, 4, 8}},
              "1,2,4,8", "independent chains in each warp"},
             {"warps", Arity::list, IntegerDomain{1, kernels::most_warps}, "1..32",
              "warps resident on the SM"}},
            "500000"),
        .columns = joined(
            {{{"work", "", Role::axis, "what the chains do", CellType::text},
              {"chains", "", Role::axis, "in each warp"},
              {"warps", "", Role::axis, "on the SM"},
              {"in_flight", "operations", Role::predicted, "warps x chains"}},
             rate_columns("ops_per_cycle", "of all warps together", Better::higher),
             rate_columns("chain_ops_per_cycle", "one warp of one chain", Better::higher),
             {{"warp_ops_per_cycle", rate, Role::derived, "the mean of one warp"},
              {"latency_cycles", "cycles", Role::derived, "of an operation in that lone chain"},
              {"loaded_latency_cycles", "cycles", Role::derived, "in flight over throughput"},
              {"little_ops_per_cycle", rate, Role::derived,
               "in flight over the lone latency, up to the peak"},
              {"share_of_peak", "", Role::derived, "of this work's highest row"}},
             sample_columns()}),
        .plan = every_combination,
        .measure = measure,
        .predict = predict,
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source source) {
                return Plot{.kind = Plot::Kind::curves,
                            .values = {source == Source::measured ? "share_of_peak" : "in_flight"},
                            .x = "warps",
                            .listed = {"work", "chains", "warps", "in_flight", "ops_per_cycle",
                                       "warp_ops_per_cycle"},
                            .decimals = 4};
            },
        .charts = charts,
        .facts = facts,
        .joining = {.between_cards =
                        [](const Table& table, std::size_t row) {
                            return table.texts("work")[row] == "global" ? global_load_variation : 0;
                        }},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
