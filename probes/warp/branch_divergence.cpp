#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "checks/judge.hpp"
#include "core/rows.hpp"
#include "cuda/gpu.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "kernels/warp/branch.hpp"
#include "probes/warp/rates.hpp"

namespace gpuprobe {
namespace {

/// Less than a quarter of what one more path costs, at any number of them.
constexpr Tolerance tolerance{0.5, 0.005};
constexpr kernels::Sampling sampling{4, 24, 0.05F};

void verify(const kernels::BranchReport& report, int paths) {
    const int operations = report.samples * kernels::operations_per_round *
                           (kernels::short_branch_rounds + kernels::long_branch_rounds);
    for (int lane = 0; lane < warp_lanes; ++lane) {
        if (report.values[lane] != static_cast<float>(operations * (lane % paths + 1))) {
            throw wrong_checksum();
        }
    }
}

void measure(const Params& params, Gpu& gpu, Table& table) {
    const auto shared_bytes = static_cast<int>(gpu.use().shared_bytes_per_block);
    // The last launch is the reference: one path.
    const auto paths_of = [&](std::size_t i) {
        return i < table.rows() ? static_cast<int>(table.numbers("paths")[i]) : 1;
    };
    const std::size_t launches = table.rows() + 1;
    DeviceBuffer<kernels::BranchReport> buffer;
    kernels::BranchReport* on_device = buffer.zeroed(launches);
    for (const std::size_t i : shuffled(first_indices(launches), params.integer("seed"))) {
        cuda_check(kernels::launch_branch(paths_of(i), sampling, shared_bytes, on_device + i),
                   "the launch of a branching warp");
    }
    const std::vector<kernels::BranchReport> reports = buffer.download(launches);
    for (std::size_t i = 0; i < launches; ++i) {
        verify(reports[i], paths_of(i));
        gpu.count_retakes(reports[i].samples - sampling.least_samples);
    }
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const kernels::BranchReport& report = reports[row];
        const std::set<std::uint32_t> masks(std::begin(report.companions),
                                            std::end(report.companions));
        table.numbers("paths_seen")[row] = static_cast<double>(masks.size());
        table.numbers("cycles_per_op")[row] = report.cycles_per_op;
        table.numbers("cycles_per_op_spread")[row] = report.spread_cycles;
        table.numbers("uniform_cycles_per_op")[row] = reports.back().cycles_per_op;
        table.numbers("uniform_cycles_per_op_spread")[row] = reports.back().spread_cycles;
        table.numbers("branch_cycles")[row] =
            report.shorter_cycles - static_cast<double>(report.cycles_per_op) *
                                        kernels::short_branch_rounds *
                                        kernels::operations_per_round;
        table.numbers("samples")[row] = report.samples;
    }
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    const auto paths = table.numbers("paths");
    const auto cycles = table.numbers("cycles_per_op");
    const auto spreads = table.numbers("cycles_per_op_spread");
    const Standard standard{"warp.branch.cycles_per_op", tolerance};
    Curve curve{standard, {"constant", "paths"}};
    std::vector<Comparison> seen;
    std::vector<Comparison> limit;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        curve.points.push_back({row, {{1, paths[row], 0}, cycles[row]}, spreads[row]});
        seen.push_back({row, paths[row], table.numbers("paths_seen")[row]});
        limit.push_back({row, paths[row], cycles[row], spreads[row]});
    }
    // Every row holds the one reference. It is a point of the same line.
    double uniform = missing;
    if (table.rows() > 0) {
        const double spread = table.numbers("uniform_cycles_per_op_spread")[0];
        uniform = table.numbers("uniform_cycles_per_op")[0];
        curve.points.push_back({0, {{1, 1, 0}, uniform}, spread});
        uniform = uniform <= 0 || spread > tolerance.at(uniform) ? missing : uniform;
    }
    judge.lacks("warp.complete", table.rows() - rows_with(table, {"paths_seen"}).size());
    const std::optional<Law> law = judge.hold_to_law(curve);
    // Each path's instruction takes an issue slot of its own.
    judge.compare({"warp.branch.cycles_per_op.limit", tolerance}, CheckKind::law, limit,
                  Bound::at_least);
    judge.compare({"warp.branch.diverged", {}}, CheckKind::law, seen);
    for (std::size_t row = 0; row < table.rows() && law; ++row) {
        table.numbers("residual_cycles")[row] = cycles[row] - law->fit.at({1, paths[row], 0});
        if (spreads[row] <= tolerance.at(cycles[row])) {
            table.numbers("slowdown")[row] = cycles[row] / uniform;
        }
    }
}

std::vector<Finding> explain(const Params& /*params*/, Table& table, Source source) {
    if (source == Source::predicted) {
        return {{"serialisation",
                 "The model runs the paths one after another: n paths cost n times one."}};
    }
    const RowIndices rows = rows_with(table, {"slowdown", "branch_cycles"});
    if (rows.empty()) {
        return {};
    }
    const auto paths = table.numbers("paths");
    const auto slowdown = table.numbers("slowdown");
    const auto off = [&](std::size_t row) { return std::abs(slowdown[row] / paths[row] - 1); };
    const auto [fewest, most] =
        std::ranges::minmax(rows, {}, [&](std::size_t r) { return paths[r]; });
    const double furthest = off(std::ranges::max(rows, {}, off));
    const auto paths_text = [&](std::size_t row) {
        return counted(static_cast<std::size_t>(paths[row]), "path");
    };
    const auto branch = table.numbers("branch_cycles");
    std::string branch_text = fmt::format("{:.0f} cycles for {}", branch[most], paths_text(most));
    if (fewest != most) {
        branch_text += fmt::format(" and {:.0f} for {}", branch[fewest], paths_text(fewest));
    }
    return {
        {"serialisation",
         fmt::format("With {}, a warp takes {:.1f} times as long as with one. Every row is "
                     "within {:.1f}% of running its paths one after another.",
                     paths_text(most), slowdown[most], 100 * furthest),
         {{"paths", paths[most]}, {"slowdown", slowdown[most]}, {"largest_difference", furthest}}},
        {"branch_cost",
         "Parting and rejoining, with the timer, adds " + branch_text + ".",
         {{"paths", paths[most]}, {"branch_cycles", branch[most]}}}};
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.values = {"slowdown"}, .x = "paths", .expected = {"serial_slowdown"}}};
}

Probe make_probe() {
    return {
        .name = "warp_branch_divergence",
        .family = "warp",
        .question = "What does it cost when the lanes of a warp take different paths?",
        .reading =
            "Lane l takes path l % paths, and each path is its own loop of dependent FMAs. A "
            "straight line through zero means that the paths run one after another, and that none "
            "fills the stalls of another.",
        .parameters = {{"paths", Arity::list, IntegerDomain{1, warp_lanes}, "1..32",
                        "distinct paths in the warp"}},
        .columns = {{"paths", "", Role::axis, "distinct paths in the warp"},
                    {"serial_slowdown", "", Role::predicted, "if the paths run one after another"},
                    {.name = "cycles_per_op",
                     .unit = "cycles",
                     .role = Role::measured,
                     .help = "for every lane to make one dependent FMA, loop included",
                     .better = Better::lower,
                     .tolerance = tolerance.absolute,
                     .relative_tolerance = tolerance.relative,
                     .spread = "cycles_per_op_spread"},
                    {"cycles_per_op_spread", "cycles", Role::measured,
                     "between the two least repeats"},
                    {"uniform_cycles_per_op", "cycles", Role::measured, "the same with one path"},
                    {"uniform_cycles_per_op_spread", "cycles", Role::measured, "likewise"},
                    {"branch_cycles", "cycles", Role::measured,
                     "what does not grow with the paths' length: parting, rejoining, the timer"},
                    {"paths_seen", "", Role::measured, "distinct masks of active lanes"},
                    {"slowdown", "", Role::derived, "against one path"},
                    {"residual_cycles", "cycles", Role::derived, "less the fitted law"},
                    {"samples", "", Role::measured, "repeats"}},
        .plan = every_combination,
        .measure = measure,
        .predict =
            [](const Params&, Table& table) {
                std::ranges::copy(table.numbers("paths"), table.numbers("serial_slowdown").begin());
            },
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source source) {
                return Plot{.kind = Plot::Kind::curves,
                            .values = {source == Source::measured ? "slowdown" : "serial_slowdown"},
                            .x = "paths",
                            .listed = {"paths", "serial_slowdown", "cycles_per_op", "slowdown",
                                       "branch_cycles"}};
            },
        .charts = charts,
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
