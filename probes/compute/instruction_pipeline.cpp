#include "probes/compute/pipeline_arithmetic.hpp"

template <>
inline constexpr std::array gpuprobe::names_of<gpuprobe::kernels::Operation>{
    "fp32_fma", "fp64_fma", "fp16x2_fma",    "int_add", "int_mul",
    "exp2",     "shuffle",  "shared_atomic", "barrier"};

namespace gpuprobe::compute::instruction_pipeline {

constexpr int wide_threads = 1024;

const Axis<Operation> instruction("instruction", "", "what every chain repeats",
                                  one_of<Operation>());
const Metric latency = latency_metric(
    "latency", "from one instruction of a lone warp to the next, which needs its result",
    {0.1, 0.01});
const Metric rate = per_cycle_metric(
    "ops", "lanes served with 32 warps of 8 chains; an FMA, or a pair, is one", 0.02);
const Derived limit("limit_ops_per_cycle_per_sm", "ops/cycle",
                    "the architecture's data sheet, for FP32 and FP64");
const Derived to_fill("chains_to_fill", "chains",
                      "warps times independent instructions that an SM needs for that rate");

void measure(Bench& bench) {
    LoopTimer timer(bench);
    timer.each_row([&](Row row) {
        const Operation op = row[instruction];
        const auto starts = on_device(pipeline_starts(op));
        const LoopKernel kernel{
            .launch =
                [op, starts](const kernels::TimedLoop& loop) {
                    return kernels::launch_pipeline({op, loop, starts.get(), pipeline_operand(op)});
                },
            .shape = kernels::pipeline_shape,
            .expected = std::bind_front(pipeline_results, op),
            .last_places = op == Operation::exp2 ? 16U : 0U};
        timer.add_latency(row, kernel, store_in(row, latency));
        timer.add_throughput(row, kernel, wide_threads, [row](const Estimate& cycles, double ops) {
            store_rate(row, rate, ops * wide_threads)(cycles);
        });
    });
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    const Formula is_fp64 = instruction == Operation::fp64_fma;
    rows.where(instruction == Operation::fp32_fma)
        .set(limit, peak_fma_flops_per_cycle(analysis.device, "f32") / 2);
    rows.where(is_fp64).set(limit, peak_fma_flops_per_cycle(analysis.device, "f64") / 2);
    rows.set(to_fill, latency * rate / warp_lanes);
    for (const Row row : rows) {
        const std::string name = row.text(instruction);
        for (const Metric* figure : {&latency, &rate}) {
            // Some models have less FP64 than their architecture.
            analysis.expect("compute." + name + "." + figure->column.name, row,
                            as_baseline(*figure).of_model(row[is_fp64] > 0));
        }
        analysis.fact(Topic::instructions, "instruction.latency", row, latency);
        analysis.fact(Topic::instructions, "instruction.rate_per_sm", row, rate, {}, {},
                      rate / limit);
        analysis.fact({Topic::hiding, "hiding.in_flight", row.record(), row[to_fill],
                       "warps x chains",
                       row[to_fill * (spread_share(latency) + spread_share(rate))]});
        analysis.note(Rows(row).find(known(to_fill + limit)), "fma_peak",
                      {instruction, {"share_of_limit", row[rate / limit]}, to_fill},
                      "{} FMAs reach {:.1f}% of the architecture's {:.0f} operations a cycle. For "
                      "that an SM needs {:.0f} "
                      "independent instructions in flight.",
                      row[is_fp64] > 0 ? "FP64" : "FP32", 100 * rate / limit, limit, to_fill);
    }
    analysis.expect("compute.complete", present({latency, rate, clock_mhz}));
    name_unknown_peak(analysis, "compute.pipeline.limit",
                      rows.where(is_fp64 || instruction == Operation::fp32_fma), limit);
    analysis.expect(
        "compute.pipeline.limit",
        at_most(without_spread(rate), smaller(limit, most_lanes_per_cycle), {0, 0.002}));
    analysis.expect("compute.pipeline.chains_wait", at_least(latency, 2, latency.tolerance));
    analysis.expect("compute.pipeline.more_warps_no_slower",
                    at_least(rate, warp_lanes / latency, {0, 0.05}));
    note_clocks(analysis);
}

const Registration registration{{
    .name = "instruction_pipeline",
    .question = "How long does each instruction take, and how many can an SM finish in a cycle?",
    .reading = "The latency is what a dependent instruction waits. The rate is the ceiling for a "
               "kernel made of that instruction, and their product is the independent work that "
               "reaches it.",
    .columns = {instruction, latency, rate, limit, to_fill, clock_mhz},
    .labels = {{limit, "Hardware limit"}},
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {bars(latency).titled("Latency of each instruction"),
                        bars(rate).against({limit})},
             .listed = {instruction, latency, rate, to_fill},
             .barred = rate},
    .draws_power = true,
}};

}  // namespace gpuprobe::compute::instruction_pipeline
