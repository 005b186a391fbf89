#include <set>

#include "gpuprobe/gpuprobe.hpp"
#include "kernels/warp/branch.hpp"

namespace gpuprobe::warp::branch_divergence {

using kernels::operations_per_round;

constexpr kernels::Sampling sampling{4, 24, 0.05F};

const Axis<int> paths("paths", "", "distinct paths in the warp", between(1, warp_lanes), "1..32");
const Predicted serial("serial_slowdown", "", "if the paths run one after another");
/// The tolerance is under a quarter of what one more path costs, at any number of them.
const Metric cycles("cycles_per_op", "cycles",
                    "for every lane to make one dependent FMA, loop included",
                    "cycles_per_op_spread", Better::lower, {0.5, 0.005});
const Measured uniform("uniform_cycles_per_op", "cycles", "the same with one path");
const Measured uniform_spread("uniform_cycles_per_op_spread", "cycles", "likewise");
const Measured branch("branch_cycles", "cycles",
                      "what does not grow with the paths' length: parting, rejoining, the timer");
const Measured seen("paths_seen", "", "distinct masks of active lanes");
const Derived slowdown("slowdown", "", "against one path");
const Derived residual("residual_cycles", "cycles", "less the fitted law");
const Measured repeats("samples", "", "repeats");

kernels::BranchReport time_paths(Bench& bench, int count) {
    const auto shared_bytes = static_cast<int>(bench.device().shared_bytes_per_block);
    DeviceBuffer<kernels::BranchReport> reports;
    cuda_check(kernels::launch_branch(count, sampling, shared_bytes, reports.zeroed(1)));
    const kernels::BranchReport report = reports.download(1).front();
    const int operations = report.samples * operations_per_round *
                           (kernels::short_branch_rounds + kernels::long_branch_rounds);
    for (int lane = 0; lane < warp_lanes; ++lane) {
        verify(report.values[lane] == static_cast<float>(operations * (lane % count + 1)));
    }
    bench.count_retakes(report.samples - sampling.least_samples);
    return report;
}

void measure(Bench& bench) {
    const kernels::BranchReport one_path = time_paths(bench, 1);
    bench.each_row([&](Row row) {
        const kernels::BranchReport report = time_paths(bench, row[paths]);
        row.set(seen, std::set(std::begin(report.companions), std::end(report.companions)).size());
        row.set(cycles, Estimate{report.cycles_per_op, report.spread_cycles});
        row.set(uniform, one_path.cycles_per_op);
        row.set(uniform_spread, one_path.spread_cycles);
        row.set(branch, report.shorter_cycles -
                            cycles * kernels::short_branch_rounds * operations_per_round);
        row.set(repeats, report.samples);
    });
}

void analyse(Analysis& analysis) {
    const std::string id = "warp.branch.cycles_per_op";
    const Row first = analysis.rows.admitted().first();
    analysis.expect("warp.complete", holds(known(seen)));
    analysis.expect(id, linear(cycles, {{"paths", paths}}));
    // Every row holds the one reference. It is a point of the same line.
    analysis.expect(id, first, linear(with_spread(uniform, uniform_spread), {{"paths", 1}}));
    if (const auto law = analysis.law(id)) {
        const bool is_steady = !(first[uniform_spread] > cycles.tolerance.at(first[uniform]));
        analysis.rows.set(residual, cycles - law->at({{"paths", paths}}));
        analysis.rows.where(is_steady && first[uniform] > 0)
            .set(slowdown, if_steady(cycles) / first[uniform]);
    }
    // Each path's instruction takes an issue slot of its own.
    analysis.expect(id + ".limit",
                    at_least(with_spread(cycles, cycles.spread), paths, cycles.tolerance));
    analysis.expect("warp.branch.diverged", close_to(seen, paths));
    const Rows rows = analysis.rows.with({slowdown, branch}).sorted(paths);
    for (const Row row : rows) {
        analysis.fact({Topic::schedulers, "branch.slowdown", row.record({paths}), row[slowdown],
                       "times", row[slowdown * spread_share(cycles)]});
    }
    const double furthest = rows.max(magnitude(slowdown / paths - 1));
    const std::string most = counted(rows.last()[paths], "path");
    const std::string least = fmt::format(" and {:.0f} for {}", rows.first()[branch],
                                          counted(rows.first()[paths], "path"));
    analysis.note(rows.last(), "serialisation", {paths, slowdown, {"largest_difference", furthest}},
                  "With {}, a warp takes {:.1f} times as long as with one. Every row is within "
                  "{:.1f}% of running its paths one after another.",
                  most, slowdown, 100 * furthest);
    analysis.note(
        rows.last(), "branch_cost", {paths, branch},
        "Diverging and reconverging, with the timer's own cost, add {:.0f} cycles for {}{}.",
        branch, most, rows.size() > 1 ? least : "");
}

const Registration registration{{
    .name = "warp_branch_divergence",
    .question = "What does it cost when the lanes of a warp take different paths?",
    .reading =
        "Lane l takes path l % paths, and each path is its own loop of dependent FMAs. A "
        "straight line through zero means that the paths run one after another, and that none "
        "fills the stalls of another.",
    .columns = {paths, serial, cycles, uniform, uniform_spread, branch, seen, slowdown, residual,
                repeats},
    .labels = {{paths, "Paths in a warp"}, {serial, "One path after another"}},
    .predict = [](const Params&, const Rows& rows) { rows.set(serial, paths); },
    .measure = measure,
    .analyse = analyse,
    .explain_model = model_note(
        "serialisation", "The model runs the paths one after another: n paths cost n times one."),
    .view = {.charts = {curves(paths, {slowdown}).against({serial}).predicted({serial})},
             .listed = {paths, serial, cycles, slowdown, branch}},
}};

}  // namespace gpuprobe::warp::branch_divergence
