#include "probes/compute/tensor_shapes.hpp"

namespace gpuprobe::compute::tensor_core_throughput {

const Axis<std::string> instruction(
    "instruction", "",
    "mma.sync, or Hopper's wgmma with A in shared memory or in registers; sparse is 2:4",
    one_of(each(tensor_shapes(), &TensorShape::instruction)));
const Axis<Dtype> dtype(
    "dtype", "", "of A and B; s8 is INT8 with INT32 sums, e4m3 is FP8, and other sums are FP32",
    one_of<Dtype>());
const Axis<std::string> size(
    "shape", "", "of one instruction; for each instruction and dtype, those that it has",
    one_of(each(tensor_shapes(), &TensorShape::name)));
const Axis<int> warps("warps", "warps",
                      "on each SM; for wgmma, the multiples of 4 whose sums fit the registers",
                      between(1, 32), "1,4,8,16");
const Metric rate = per_cycle_metric(
    "flops", "a multiply-add is two, for integers too; those of a sparse A's zeros count", 0.03);
const Metric tflops = tflops_metric("of the whole GPU, by the time that it took", TimedBy::cycles);
const Metric latency =
    latency_metric("latency", "of a lone chain through the sums; the same for any warps");
const Derived share(
    "share_of_peak", "",
    "of the architecture's data sheet, by the cycle; with FP32 sums a GeForce has half");
const Strings shape_axes{instruction, dtype, size};
/// With two warps on each scheduler, the widest shape is at its peak.
const Formula is_full = warps >= 8 && warps % 4 == 0;

const TensorShape& shape_at(Row row) {
    for (const TensorShape& shape : tensor_shapes()) {
        if (shape.instruction == row[instruction] && shape.dtype == row[dtype] &&
            shape.name == row[size]) {
            return shape;
        }
    }
    throw bad_input("there is no " + row.name(shape_axes));
}

void choose_rows(Plan& plan) {
    Strings offered;
    bool exists = false;
    for (const TensorShape& shape : tensor_shapes()) {
        if (contains(plan.params[instruction], shape.instruction) &&
            contains(plan.params[dtype], shape.dtype)) {
            offered.push_back(name_of(shape.dtype) + " " + shape.name);
            const bool is_wanted = contains(plan.params[size], shape.name);
            exists = exists || is_wanted;
            plan.set(instruction, {shape.instruction});
            plan.set(dtype, {name_of(shape.dtype)});
            plan.set(size, {shape.name});
            plan.add_grid(is_wanted && warps % shape.warps == 0 &&
                          warps <= kernels::most_wgmma_warps(shape.n));
        }
    }
    refuse_if(!exists, "no instruction has that dtype and shape; there are {}",
              join(offered, ", "));
    refuse_if(plan.rows().empty(),
              "wgmma takes warps in fours, up to 12 from n192 and 16 from n96");
}

LoopKernel::Launch launch_of(const TensorShape& shape, bool exact) {
    const auto a = on_device(tensor_operand(shape, kernels::most_rows_of_a, exact).words);
    const auto b =
        on_device(tensor_operand(shape, kernels::most_columns_of_b * shape.gain, exact).words);
    return [&shape, a, b](const kernels::TimedLoop& loop) {
        const kernels::Tensor tensor{shape.dtype, shape.form, shape.n, shape.k_words,
                                     loop,        a.get(),    b.get()};
        return shape.is_wgmma ? kernels::launch_wgmma(tensor) : kernels::launch_mma(tensor);
    };
}

void measure(Bench& bench) {
    // A short heat meets the power limit in some samples and not in others.
    const int lead_ms = bench.params[heat_ms];
    LoopTimer timer(bench, {.least_samples = lead_ms > 0 ? std::clamp(200 / lead_ms, 3, 24) : 3,
                            .steady = LoopTimer::steady});
    for (const Rows& rows : bench.rows.by(shape_axes)) {
        const TensorShape& shape = shape_at(rows[0]);
        const bool is_built = shape.dtype != Dtype::e4m3 || kernels::loaded_code_has_fp8_mma();
        if (!rows.admit(shape.obstacle(bench.device())) ||
            !rows.admit(is_built ? "" : "needs a build for sm_89")) {
            continue;
        }
        const LoopKernel kernel{launch_of(shape, false), shape.body,
                                std::bind_front(tensor_results, shape), 0, launch_of(shape, true)};
        if (!shape.is_emulated_on(bench.device())) {
            timer.add_latency({}, kernel, store_in(rows, latency), shape.warps * warp_lanes);
        }
        for (const Row row : rows) {
            const auto store = [&bench, &shape, row](const Estimate& cycles, double instructions) {
                const double flops = instructions * shape.flops * row[warps] / shape.warps;
                row.set(rate, flops / cycles);
                // The clock is that of the launch whose time this is.
                store_rate(row, tflops, 1e-9 * flops * bench.device().sms)(elapsed_ms(cycles));
            };
            timer.add_throughput(row, kernel, warp_lanes * row[warps], store, lead_ms);
        }
    }
    timer.run();
}

/// Of the rows that are level with the best by the cycle, the one whose clock held up best.
Row fastest_of(const Rows& rows) {
    return best_row(rows.where(rate >= 0.99 * rows.max(rate)), tflops);
}

void analyse_shape(Analysis& analysis, const Rows& rows) {
    const TensorShape& shape = shape_at(rows[0]);
    const bool is_native = !shape.is_emulated_on(analysis.device);
    const bool is_widest =
        shape.is_wgmma ? shape.n == kernels::most_columns_of_b : shape.k_words == operand_words;
    const std::string id = "compute." + shape.instruction + "." + name_of(shape.dtype) + ".";
    const double peak =
        shape.gain * peak_tensor_flops_per_cycle(analysis.device, name_of(shape.dtype));
    rows.set(share, rate / peak);
    // Some models have slower tensor cores than their architecture.
    if (is_widest && is_native && rows[0].reason().empty()) {
        // Older baselines know only the dense forms.
        const auto as_known = [&](const Metric& metric) {
            const Claim claim = as_baseline(metric).of_model();
            return shape.form == kernels::Form::dense ? claim : claim.if_known();
        };
        analysis.expect(id + "latency_cycles", rows[0], as_known(latency));
        if (rows.find(is_full)) {
            analysis.expect(id + rate.column.name, rows.where(is_full), as_known(rate));
        }
    }
    analysis.expect("compute.latency.complete", rows.where(is_native), present({latency}));
    const double most =
        shape.gain * most_tensor_flops_per_cycle(analysis.device, name_of(shape.dtype));
    analysis.expect("compute.tensor.limit", rows, at_most(without_spread(rate), most, {0, 0.002}));
    analysis.expect("compute.tensor.no_slower_than_a_chain", rows,
                    at_least(rate, shape.flops / latency, {0, 0.05}));

    analysis.fact(Topic::tensor, "tensor.latency", rows[0], latency, shape_axes);
    // With too few warps the best row would pass for the peak.
    if (const Row best = fastest_of(rows); best && rows.find(is_full)) {
        const Record heat{{"heat_ms", analysis.params[heat_ms]}};
        analysis.fact(Topic::tensor, "tensor.peak_per_sm", best, rate, shape_axes, {}, share);
        analysis.fact(Topic::tensor, "tensor.peak", best, tflops, shape_axes, heat, share);
        analysis.fact({Topic::tensor, "tensor.clock", best.record(shape_axes) + heat,
                       best[clock_mhz], "MHz", best[clock_mhz * spread_share(tflops)]});
    }
}

/// What it gains a narrow wgmma that A need not come from shared memory too.
void note_operands(Analysis& analysis) {
    Listing gains;
    Strings alike;
    for (const Rows& rows : analysis.rows.where(dtype == Dtype::f16 && is_full).by({size})) {
        const double staged = rows.where(instruction == "wgmma").max(rate);
        const double held = rows.where(instruction == "wgmma_registers").max(rate);
        if (const int n = shape_at(rows[0]).n; std::abs(held / staged - 1) > 0.03) {
            gains.add(
                fmt::format("{:.0f} FLOP a cycle instead of {:.0f} at n = {}", held, staged, n),
                {{"shape", rows[0][size]}, {"from_registers", held}, {"from_shared", staged}});
        } else if (held > 0 && staged > 0) {
            alike.push_back(std::to_string(n));
        }
    }
    if (!alike.empty()) {
        gains.texts.push_back("as many at n = " + join_and(alike));
    }
    if (!gains.texts.empty()) {
        analysis.note("a_in_registers", {{"shapes", gains.records}},
                      "With A in registers and not in shared memory, an FP16 wgmma makes {}.",
                      join(gains.texts, ", and "));
    }
}

void analyse(Analysis& analysis) {
    analysis.expect("compute.complete", present({rate, tflops, clock_mhz}));
    analysis.for_each(analysis.rows.by(shape_axes), analyse_shape);
    name_unknown_peak(analysis, "compute.tensor.limit", analysis.rows,
                      peak_tensor_flops_per_cycle(analysis.device, "f16"));
    // Both are of the same launches, so a wandering clock does not part them.
    analysis.expect(
        "compute.tensor.timers_agree",
        close_to(without_spread(tflops), 1e-6 * rate * analysis.device.sms * clock_mhz, {0, 0.1}));
    std::vector<Rows> by_instruction =
        analysis.rows.where(rate > 0 && tflops > 0).by({instruction});
    std::ranges::stable_partition(by_instruction,
                                  [](const Rows& rows) { return rows[0][instruction] == "wgmma"; });
    for (const Rows& rows : by_instruction) {
        const std::vector<Row> bests = each(rows.by({dtype}), fastest_of);
        const Strings texts = each(bests, [](Row row) {
            return fmt::format("{:.0f} in {}", row[tflops], row.text(dtype));
        });
        const auto peaks = each(bests, [](Row row) {
            return row.record({dtype, size, warps, rate, tflops, clock_mhz});
        });
        analysis.note(
            rows[0], "peaks", {instruction, {"peaks", peaks}},
            "The most TFLOP/s of {} are {}. In {} that is {:.0f} FLOP a cycle on each SM.",
            instruction, join_and(texts), bests[0].text(dtype), bests[0][rate]);
    }
    note_operands(analysis);
    note_clocks(analysis);
    const auto is_emulated = [&](Row row) { return shape_at(row).is_emulated_on(analysis.device); };
    analysis.note(analysis.rows.with({rate}).find(is_emulated), "emulated", {},
                  "This GPU has no FP8 mma: the compiler makes it of conversions, two FP16 ones "
                  "and additions, so those rows have no latency.");
}

const Registration registration{{
    .name = "tensor_core_throughput",
    .question = "How fast are the tensor cores, by instruction, type, shape and warps?",
    .reading = "No operand comes from global memory, so each figure is a ceiling for a GEMM built "
               "of that instruction. Figures by the cycle belong to the chip; TFLOP/s also follow "
               "the clock, which falls under heavy work.",
    .columns = {instruction, dtype, size, warps, rate, tflops, latency, share, clock_mhz},
    .parameters = {heat_ms},
    .plan = choose_rows,
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {curves(warps, {rate}).by({dtype, instruction}),
                        curves(warps, {tflops})
                            .by({instruction})
                            .where("dtype=f16")
                            .titled("Throughput of the whole GPU in FP16")},
             .listed = {instruction, dtype, size, warps, rate, tflops, latency},
             .decimals = 0,
             .barred = rate},
    .draws_power = true,
}};

}  // namespace gpuprobe::compute::tensor_core_throughput
