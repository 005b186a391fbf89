#include "probes/warp/races.hpp"

namespace gpuprobe::warp::latency_hiding {

/// The knee is where throughput first comes this near its peak.
constexpr double knee_share = 0.9;
/// A peak counts as a limit only if the sweep went on to this many times the load at the knee.
constexpr double least_overload = 4.0 / 3;

const Axis<std::string> work(
    "work", "", "FMAs, conflict-free shared loads, or global loads of one 128-byte line",
    one_of({"alu", "shared", "global"}));
const Axis<int> chains("chains", "", "independent chains in each warp", among({1, 2, 4, 8}));
const Axis<int> warps("warps", "", "resident on the SM", between(1, kernels::most_warps), "1..32");
const Predicted in_flight("in_flight", "operations", "warps x chains");
const Metric rate = rate_metric("ops_per_cycle", "of all warps together", Better::higher);
const Metric lone = rate_metric("chain_ops_per_cycle", "one warp of one chain", Better::higher);
const Derived per_warp("warp_ops_per_cycle", rate.column.unit, "the mean of one warp");
const Derived latency("latency_cycles", "cycles", "of an operation in that lone chain");
const Derived loaded("loaded_latency_cycles", "cycles", "in flight over throughput");
const Derived little("little_ops_per_cycle", rate.column.unit,
                     "in flight over the lone latency, up to the peak");
const Derived share("share_of_peak", "", "of this work's highest row");

kernels::Task task_at(Row row, int count) {
    const auto load = row[work] == "shared" ? kernels::Work::shared : kernels::Work::global;
    return {row[work] == "alu" ? kernels::Work::fma : load, static_cast<std::uint8_t>(count)};
}

void measure(Bench& bench) {
    RaceTimer timer(bench, {bench.params[budget()], bench.params[memory] == "dram"});
    for (const Rows& rows : bench.rows.by({work})) {
        timer.add_reference(rows, task_at(rows[0], 1), lone);
    }
    timer.each_row([&](Row row) {
        timer.add(row, Lineup(row[warps], task_at(row, row[chains])),
                  [row](const RaceOutcome& race) { row.set(rate, race.rate); });
    });
}

void expect_littles_law(Analysis& analysis, const Rows& rows) {
    const std::string& kind = rows[0][work];
    const std::string id = "warp.hiding." + kind;
    const Formula offered = in_flight * lone;
    const Tolerance tolerance{0, kind == "global" ? global_load_variation : 0.05};
    analysis.expect(id + ".little_bound", rows,
                    at_most(with_spread(rate, in_flight * lone.spread), offered, tolerance));
    // A warp's own chains queue for its issue slot, and so are left out.
    const Formula is_light = warps <= schedulers_per_sm || offered <= rows.max(rate) / 4;
    const Formula either = with_spread(rate, larger(in_flight * lone.spread, rate.spread));
    analysis.expect(id + ".little_law", rows.where(chains == 1 && warps > 1 && is_light),
                    close_to(either, offered, tolerance)
                        .or_not_applicable("no row has 2 to 4 warps of one chain"));
    // An instruction a cycle from each scheduler; a wavefront a cycle from shared memory or L1.
    const Formula limit = when(work == "alu", smaller(warps, schedulers_per_sm), 1);
    analysis.expect(id + ".limit", rows, at_most(without_spread(rate), limit, {0, 0.02}));
    if (kind != "global") {
        expect_cycles_per_op(analysis, kind == "alu" ? "dependent_alu" : "shared_load", rows[0],
                             lone);
    }
}

/// The least value above the last that was tried and fell short: the knee lies anywhere from there.
double least_possible(const Rows& rows, const Formula& load, double knee) {
    return std::fmax(rows.where(load < knee).max(load), 0) + 1;
}

std::string range_text(double least, double most) {
    return (least < most ? number_text(least) + " to " : "") + number_text(most);
}

void note_knee(Analysis& analysis, const Rows& rows) {
    const std::string& kind = rows[0][work];
    const std::string what = kind == "alu" ? "FMAs" : kind + " loads";
    const double cycles = rows[0][latency];
    const double peak = rows.max(rate);
    const Rows full = rows.where(share >= knee_share);
    const double fewest = full.min(in_flight);
    // A few warps level off at their own limit, which is not the SM's.
    if (rows.max(in_flight) < least_overload * fewest ||
        rows.max(warps) < std::fmin(least_overload * full.min(warps), 2 * schedulers_per_sm)) {
        analysis.note("no_knee",
                      {{"work", kind}, {"latency_cycles", cycles}, {"highest_ops_per_cycle", peak}},
                      "The rate does not level off: {} {} in flight, of {} cycles each, give {} a "
                      "cycle, and more may give more.",
                      rows.max(in_flight), what, rate_text(cycles), rate_text(peak));
        return;
    }
    const double by_little = knee_share * peak * cycles;
    const double least = least_possible(rows, in_flight, fewest);
    const std::string place = kind == "global" ? analysis.params[memory] : kind;
    const Record conditions =
        rows[0].record({work}) + (kind == "global" ? Record{{"memory", place}} : Record{});
    // Without warps of one chain, the need for a warp on each scheduler would decide it.
    if (contains(analysis.params[chains], 1)) {
        analysis.fact({Topic::hiding, "hiding.in_flight", conditions, fewest, "warps x chains",
                       fewest - least});
    }
    Strings parts;
    std::vector<Record> knees;
    for (const double count : rows.distinct(chains)) {
        const double knee = full.where(chains == count).min(warps);
        const double from = least_possible(analysis.rows, warps, knee);
        analysis.fact({Topic::hiding, "hiding.warps", conditions + Record{{"chains", count}}, knee,
                       "warps", knee - from});
        knees.push_back({{"chains", count},
                         {"warps", knee},
                         {"in_flight", knee * count},
                         {"little_warps", by_little / count}});
        if (!is_missing(knee)) {
            parts.push_back(fmt::format("{} of {}", counted(static_cast<std::size_t>(knee), "warp"),
                                        parts.empty()
                                            ? counted(static_cast<std::size_t>(count), "chain")
                                            : number_text(count)));
        }
    }
    analysis.note("knee",
                  {{"work", kind},
                   {"latency_cycles", cycles},
                   {"peak_ops_per_cycle", peak},
                   {"in_flight", fewest},
                   {"in_flight_min", least},
                   {"little_in_flight", by_little},
                   {"knees", knees}},
                  "An SM needs {} independent {} in flight to reach 90% of its highest rate, {} a "
                  "cycle. Little's law, at a latency of {} "
                  "cycles, gives {}. That takes {}.",
                  range_text(least, fewest), what, rate_text(peak), rate_text(cycles),
                  rate_text(by_little), join(parts, ", or "));
}

void analyse(Analysis& analysis) {
    expect_complete(analysis, known(rate + lone));
    analysis.follow_clock(analysis.rows.where(work == "global"));
    note_varying_rows(analysis, rate);
    for (const Rows& rows : analysis.rows.with({rate, lone}).by({work})) {
        rows.set(per_warp, rate / warps);
        rows.set(latency, 1 / lone);
        rows.set(loaded, in_flight / rate);
        rows.set(little, smaller(in_flight * lone, rows.max(rate)));
        rows.set(share, rate / rows.max(rate));
        expect_littles_law(analysis, rows);
        note_knee(analysis, rows);
    }
}

const Registration registration{{
    .name = "warp_latency_hiding",
    .question = "How many warps, and chains in each, does it take to hide a latency?",
    .reading = "Every warp runs the same number of independent chains, each with one operation in "
               "flight. By Little's law throughput is the number in flight over the latency, until "
               "something saturates. Past that knee, more warps only wait longer.",
    .columns = {work, chains, warps, in_flight, rate, lone, per_warp, latency, loaded, little,
                share, samples, interrupted},
    .labels = {{rate, "Throughput"},
               {little, "Little's law"},
               {share, "Share of the peak"},
               {in_flight, "Operations in flight"}},
    .parameters = {memory, budget("500000"), repeats_parameter("5", 100)},
    .predict = [](const Params&, const Rows& rows) { rows.set(in_flight, warps * chains); },
    .measure = measure,
    .analyse = analyse,
    .explain_model = model_note("little",
                                "By Little's law, throughput is the operations in flight over "
                                "their latency, up to a peak. Latency and peak must be measured."),
    .view = {.charts = {curves(warps, {rate})
                            .by({work})
                            .against({little})
                            .predicted({in_flight})
                            .at_terminal({share})},
             .listed = {work, chains, warps, in_flight, rate, per_warp},
             .decimals = 4},
    .between_cards = when(work == "global", global_load_variation, 0),
}};

}  // namespace gpuprobe::warp::latency_hiding
