#include <fmt/format.h>

#include "gpuprobe/model/peaks.hpp"
#include "gpuprobe/text.hpp"
#include "probes/common/facts.hpp"
#include "probes/compute/compute_rows.hpp"
#include "probes/compute/pipeline_arithmetic.hpp"
#include "probes/compute/span_timing.hpp"

namespace gpuprobe {
namespace {

using kernels::Body;
using kernels::Operation;
using kernels::pipeline_shape;

constexpr const char* rate_column = "ops_per_cycle_per_sm";
constexpr Tolerance cycles_tolerance{0.1, 0.01};
constexpr double rate_tolerance = 0.02;
constexpr int wide_threads = 1024;

/// In the order of `Operation`.
Strings instruction_names() {
    return {"fp32_fma", "fp64_fma", "fp16x2_fma",    "int_add", "int_mul",
            "exp2",     "shuffle",  "shared_atomic", "barrier"};
}

void measure(const Params& params, Gpu& gpu, Table& table) {
    LapTimer timer(gpu.use());
    gpu.warm_up();
    const Strings names = instruction_names();
    std::vector<DeviceBuffer<std::uint64_t>> starts(table.rows());
    std::vector<kernels::TimedLoop> all_laps;
    std::vector<std::function<Reading()>> launches;
    for (const std::size_t row : all_rows(table)) {
        const auto operation = static_cast<Operation>(
            std::ranges::find(names, table.texts("instruction")[row]) - names.begin());
        starts[row].upload(pipeline_starts(operation));
        const auto launcher = [operation,
                               data = starts[row].data()](const kernels::TimedLoop& laps) {
            return kernels::launch_pipeline({operation, laps, data, pipeline_operand(operation)});
        };
        const kernels::TimedLoop longer = timer.laps_for(launcher, Body::longer, warp_lanes);
        kernels::TimedLoop shorter = longer;
        shorter.body = Body::shorter;
        for (const auto& laps :
             {shorter, longer, timer.laps_for(launcher, Body::wide, wide_threads)}) {
            if (!pipeline_agrees(operation, pipeline_results(operation, laps.body, laps.count),
                                 timer.results(launcher, laps))) {
                throw wrong_checksum();
            }
            all_laps.push_back(laps);
            launches.emplace_back([&timer, launcher, laps] { return timer.read(launcher, laps); });
        }
    }
    const std::vector<Readings> all = take_readings(gpu, launches, params.integer("seed"));
    const auto operations = [&](std::size_t i) {
        const auto [chains, length] = pipeline_shape(all_laps[i].body);
        return static_cast<double>(all_laps[i].count) * chains * length;
    };
    for (const std::size_t row : all_rows(table)) {
        const std::size_t i = 3 * row;
        store_slope(table, row, "latency", all[i], all[i + 1], operations(i + 1) - operations(i));
        const Readings& wide = all[i + 2];
        store_figure(table, rate_column, row, operations(i + 2) * wide_threads / wide.cycles,
                     wide.gap_share());
        table.numbers("clock_mhz")[row] = wide.mhz;
    }
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    const Device device = judge.device().value_or(Device{});
    const auto latencies = table.numbers("latency_cycles");
    const auto rates = table.numbers(rate_column);
    std::vector<Comparison> limits;
    std::vector<Comparison> waits;
    std::vector<Comparison> overlaps;
    for (const std::size_t row : all_rows(table)) {
        const std::string& name = table.texts("instruction")[row];
        double& limit = table.numbers("limit_ops_per_cycle_per_sm")[row];
        if (name == "fp32_fma" || name == "fp64_fma") {
            limit = peak_fma_flops_per_cycle(device, name == "fp32_fma" ? "f32" : "f64") / 2;
        }
        table.numbers("chains_to_fill")[row] = latencies[row] * rates[row] / warp_lanes;
        limits.push_back({row, std::fmin(limit, most_lanes_per_cycle), rates[row]});
        waits.push_back(observed_at(table, "latency_cycles", row, 2));
        overlaps.push_back(observed_at(table, rate_column, row, warp_lanes / latencies[row]));
        // Some models have less FP64 than their architecture.
        const bool by_model = name == "fp64_fma";
        const std::string id = "compute." + name + ".";
        hold_rows(judge, {id + "latency_cycles", cycles_tolerance, Timer::cycles, by_model}, table,
                  "latency_cycles", {row});
        hold_rows(judge, {id + rate_column, {0, rate_tolerance}, Timer::cycles, by_model}, table,
                  rate_column, {row});
    }
    require_figures(judge, "compute", table, {"latency_cycles", rate_column}, all_rows(table));
    judge.compare({"compute.pipeline.limit", {0, 0.002}}, CheckKind::law, limits, Bound::at_most);
    judge.compare({"compute.pipeline.chains_wait", cycles_tolerance}, CheckKind::law, waits,
                  Bound::at_least);
    judge.compare({"compute.pipeline.more_warps_no_slower", {0, 0.05}}, CheckKind::law, overlaps,
                  Bound::at_least);
}

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    std::vector<Finding> findings = no_model(params, table, source);
    if (source == Source::predicted) {
        return findings;
    }
    for (const std::size_t row :
         rows_with(table, {"latency_cycles", "limit_ops_per_cycle_per_sm", rate_column})) {
        const std::string& name = table.texts("instruction")[row];
        const double rate = table.numbers(rate_column)[row];
        const double limit = table.numbers("limit_ops_per_cycle_per_sm")[row];
        const double chains = table.numbers("chains_to_fill")[row];
        findings.push_back(
            {"fma_peak",
             fmt::format(
                 "{} reaches {:.1f}% of the architecture's {:.0f} a cycle, which takes {:.0f} "
                 "independent chains on an SM.",
                 name, 100 * rate / limit, limit, chains),
             {{"instruction", name},
              {"share_of_limit", rate / limit},
              {"chains_to_fill", chains}}});
    }
    note_clocks(findings, table);
    return findings;
}

std::vector<Column> columns() {
    std::vector<Column> all{
        {"instruction", "", Role::axis, "what every chain repeats", CellType::text}};
    add_measured(all,
                 {.name = "latency_cycles",
                  .unit = "cycles",
                  .help = "from one instruction of a lone warp to the next, which needs its result",
                  .spread = "latency_spread_cycles"},
                 Better::lower, cycles_tolerance);
    add_per_cycle(all, "ops", "lanes served with 32 warps of 8 chains; an FMA, or a pair, is one",
                  rate_tolerance);
    all.insert(all.end(), {{"limit_ops_per_cycle_per_sm", "ops/cycle", Role::derived,
                            "the architecture's data sheet, for FP32 and FP64"},
                           {"chains_to_fill", "chains", Role::derived,
                            "warps times independent instructions that an SM needs for that rate"},
                           clock_column()});
    return all;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.kind = Chart::Kind::bars, .values = {"latency_cycles"}},
            {.kind = Chart::Kind::bars,
             .values = {rate_column},
             .expected = {"limit_ops_per_cycle_per_sm"}}};
}

std::vector<Fact> facts(const Result& result) {
    const Table& table = result.table;
    std::vector<Fact> facts;
    for (const std::size_t row : all_rows(table)) {
        const Strings axes{"instruction"};
        const double chains = table.numbers("chains_to_fill")[row];
        const std::string text = table.texts("instruction")[row] + " " +
                                 cell_text(table, "latency_cycles", row, 1) +
                                 (facts.empty() ? " cycles" : "");
        facts.push_back(fact_at(Topic::instructions, "instruction.latency", table, "latency_cycles",
                                row, axes, text));
        facts.push_back(
            fact_at(Topic::instructions, "instruction.rate_per_sm", table, rate_column, row, axes));
        facts.push_back({Topic::hiding, "hiding.in_flight", record_of(table, axes, row), chains,
                         "warps x chains",
                         chains * (spread_share(table, "latency_cycles", row) +
                                   spread_share(table, rate_column, row))});
    }
    return facts;
}

Probe make_probe() {
    return {
        .name = "instruction_pipeline",
        .family = "compute",
        .question =
            "How long does each instruction take, and how many can an SM finish in a cycle?",
        .reading =
            "The latency is what a dependent instruction waits. The rate is the ceiling for a "
            "kernel made of that instruction, and their product is the independent work that "
            "reaches it.",
        .parameters = {{"instruction", Arity::list, WordDomain{instruction_names()},
                        join(instruction_names(), ","), "what to time"}},
        .columns = columns(),
        .plan = every_combination,
        .measure = measure,
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source) {
                return Plot{
                    .values = {rate_column},
                    .listed = {"instruction", "latency_cycles", rate_column, "chains_to_fill"}};
            },
        .charts = charts,
        .facts = facts,
        .draws_power = true,
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
