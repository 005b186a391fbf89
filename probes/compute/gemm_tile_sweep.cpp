#include "probes/compute/gemm_problem.hpp"
#include "probes/compute/gemm_variants.hpp"

namespace gpuprobe::compute::gemm_tile_sweep {

using Epilogue = GemmVariant::Epilogue;

/// In steps of 16 bytes of FP16, which every kernel here loads at once.
const IntegerDomain side = between(8, 32768, 8);
const Axis<int> m("m", "elements", "rows of A and D", side, "4096");
const Axis<int> n("n", "elements", "columns of B and D", side, "4096");
const Axis<int> k("k", "elements", "the length of each sum", side, "4096");
const Axis<std::string> variant("variant", "", "the kernel",
                                one_of(each(gemm_variants(), &GemmVariant::name)));
const WithRole<Role::derived, Text> dtype("dtype", "", "of A, B and D; sums are FP32");
const Measured ms("ms", "ms", "of one product");
const Metric tflops = tflops_metric("2 m n k over that", TimedBy::events);
const Derived of_cublas("share_of_cublas", "",
                        "tflops over cuBLAS's for that dtype, in the same run");
const Derived per_cycle("flops_per_cycle_per_sm", "flops/cycle", "tflops by the SM's clock");
const Derived of_peak("share_of_peak", "",
                      "that over the architecture's data sheet; in FP16 a GeForce has half");
const MeasuredText kernel("kernel", "", "the block's tile and the warp's, or cuBLAS's version");
const Measured warps("warps", "warps", "of a block; cuBLAS does not say");
const Measured shared("shared_bytes", "bytes", "of a block");
const Measured stages("stages", "tiles", "that shared memory holds");
const Measured error("error", "", "the largest difference from cuBLAS, over a typical element");

const GemmVariant& variant_at(Row row) {
    const auto& all = gemm_variants();
    return all.at(std::ranges::find(all, row[variant], &GemmVariant::name) - all.begin());
}
const Formula element_bytes = [](Row row) { return variant_at(row).element_bytes; };
const Formula is_cublas = [](Row row) { return variant_at(row).tile.empty(); };

double peak_of(const Device& device, Row row) {
    return row[element_bytes] == 2 ? peak_tensor_flops_per_cycle(device, "f16")
                                   : peak_fma_flops_per_cycle(device, "f32");
}

void admit(Bench& bench, Row row, const GemmSize& size, const Cublas& cublas) {
    const Device& device = bench.device();
    const GemmVariant& own = variant_at(row);
    row.admit(own.least_sm == 90 ? needs_wgmma(device) : needs_sm(device, own.least_sm));
    row.admit(own.make == nullptr && !own.tile.empty() ? "is not built for this architecture" : "");
    // Even the slowest kernel must end in a second: a display's watchdog allows two.
    const double peak = peak_of(device, row);
    const double slowest =
        size.element_bytes == 2 ? std::fmax(peak, 1024) / 10 : std::fmax(peak, 128) / 4;
    const bool is_long =
        size.flops() > slowest * device.sms * 1e3 * bench.attribute(cudaDevAttrClockRate);
    row.admit(is_long ? not_applicable("is so large that one launch might take over a second")
                      : "");
    row.admit(own.tile.empty() ? cublas.obstacle() : "");
}

/// Stores what is known of its kernel, or else gives the row a reason.
Action launch_of(Row row, const GemmProblem& problem, const Cublas& cublas) {
    const GemmVariant& own = variant_at(row);
    if (own.tile.empty()) {
        row.set(kernel, "cuBLAS " + cublas.version());
        return [&problem] { problem.launch_cublas(problem.gemm().d); };
    }
    kernels::Gemm scaled = problem.gemm();
    scaled.scale = relu_scale;
    const kernels::ReadyGemm ready =
        own.make(own.epilogue == Epilogue::fused ? scaled : problem.gemm());
    if (row.admit(ready.launch
                      ? ""
                      : not_applicable(std::string("is refused by CUTLASS: ") + ready.refusal))) {
        row.set(kernel, own.tile);
        row.set(warps, ready.threads / warp_lanes);
        row.set(shared, ready.shared_bytes);
        row.set(stages, ready.stages);
    }
    return [ready, scaled, then_relu = own.epilogue == Epilogue::separate] {
        cuda_check(ready.launch(), "the launch of a GEMM");
        cuda_check(then_relu ? kernels::launch_scale_relu(scaled) : cudaSuccess);
    };
}

void measure_problem(Bench& bench, const Rows& rows, const Cublas& cublas) {
    const GemmSize size{rows[0][m], rows[0][n], rows[0][k], variant_at(rows[0]).element_bytes};
    std::ranges::for_each(rows, [&](Row row) { admit(bench, row, size, cublas); });
    const Workspace space(bench, rows, size.bytes());
    if (space.bytes() == 0) {
        return;
    }
    GemmProblem problem(size, space, cublas);
    EventTimer timer = clocked_event_timer(bench, bench.params[heat_ms] > 0);
    for (const Row row : rows.admitted()) {
        if (const Action launch = launch_of(row, problem, cublas); row.reason().empty()) {
            row.set(error, problem.error_of(launch, variant_at(row).epilogue != Epilogue::none));
            // Its like goes before it, to leave the caches as a loop would and to fill heat_ms. A
            // long launch needs none for the caches, and the power that it saves keeps the clock
            // up.
            const double once = std::max(rough_ms(launch), 0.005);
            const int more =
                static_cast<int>(std::ceil(bench.params[heat_ms] / once)) + (once < 2 ? 1 : 0);
            const Action prepare = [=] {
                std::ranges::for_each(std::views::iota(0, more), [&](int) { launch(); });
            };
            timer.add(row, {launch, prepare}, [row, size](const Estimate& time) {
                row.set(ms, time.value);
                store_rate(row, tflops, 1e-9 * size.flops())(time);
            });
        }
    }
    timer.run();
}

void measure(Bench& bench) {
    bench.device();
    const Cublas cublas;
    for (const Rows& of_size : bench.rows.by({m, n, k})) {
        for (const Rows& rows : of_size.by_value(element_bytes)) {
            measure_problem(bench, rows, cublas);
        }
    }
}

void analyse_size(Analysis& analysis, const Rows& of_size) {
    const std::string lead =
        of_size.size() < analysis.rows.size() ? " at " + of_size[0].name({m, n, k}) : "";
    for (const Rows& rows : of_size.by_value(element_bytes)) {
        rows.set(dtype, rows[0][element_bytes] == 2 ? "f16" : "f32");
        rows.set(of_cublas, tflops / rows.find(is_cublas && tflops > 0)[tflops]);
        const Formula is_plain = [](Row row) { return variant_at(row).epilogue == Epilogue::none; };
        const Row best = best_row(rows.where(is_plain && !is_cublas), tflops);
        const std::string against =
            fmt::format(", or {:.0f}% of cuBLAS's rate", 100 * best[of_cublas]);
        analysis.note(best, "best_tile", {dtype, variant, tflops, of_cublas, m, n, k},
                      "For {}{}, the fastest tile is {}, with {:.1f} TFLOP/s{}.", dtype, lead,
                      variant, tflops, is_missing(best[of_cublas]) ? "" : against);
    }
    const Row fused = of_size.find(variant == "relu_fused" && tflops > 0);
    const Row apart = of_size.find(known(fused[ms]) && variant == "relu_separate" && tflops > 0);
    analysis.note(
        apart, "fusion", {{"fused_ms", fused[ms]}, {"separate_ms", apart[ms]}, m, n, k},
        "A GEMM with scale and ReLU{} takes {:.3f} ms as one fused kernel, and {:.3f} ms as two.",
        lead, fused[ms], ms);
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    const Formula peak = [&](Row row) { return peak_of(analysis.device, row); };
    rows.where(analysis.device.sms > 0)
        .set(per_cycle, 1e6 * tflops / (clock_mhz * analysis.device.sms));
    rows.set(of_peak, per_cycle / peak);
    // cuBLAS's speed is its version's.
    for (const Row row :
         rows.with({per_cycle}).where(m == 4096 && n == m && k == m && !is_cublas)) {
        const Formula figure = with_spread(per_cycle, per_cycle * spread_share(tflops));
        const Claim claim = as_baseline(figure, tflops.tolerance).of_model().by_events();
        // Older baselines lack that kernel.
        analysis.expect("compute.gemm." + row[variant] + "." + per_cycle.column.name, row,
                        row[variant] == "fp32_pipelined" ? claim.if_known() : claim);
    }
    if (rows.find(known(tflops) && !known(error))) {
        analysis.skip("compute.gemm.against_cublas",
                      "without cuBLAS, only the host's samples verified each product");
    } else {
        analysis.expect("compute.gemm.against_cublas",
                        at_most(error, when(element_bytes == 2, most_error(2), most_error(4))));
    }
    analysis.expect("compute.complete", present({tflops, ms, clock_mhz, per_cycle}));
    analysis.expect_agreement(tflops, 2e-9 * m * n * k / ms, tflops.tolerance.relative);
    const Formula most =
        when(element_bytes == 2, most_tensor_flops_per_cycle(analysis.device, "f16"),
             most_fma_flops_per_cycle(analysis.device, "f32"));
    analysis.expect("compute.gemm.limit", at_most(per_cycle, most, {0, 0.02}).by_events());
    name_unknown_peak(analysis, "compute.gemm.limit", rows, peak);
    analysis.for_each(rows.by({m, n, k}), analyse_size);
    note_clocks(analysis);
    analysis.fact(Topic::tensor, "gemm.rate", rows, tflops, {},
                  {{"heat_ms", analysis.params[heat_ms]}});
}

const Registration registration{{
    .name = "gemm_tile_sweep",
    .question =
        "Which of CUTLASS's tiles multiplies matrices fastest, and how near is it to cuBLAS?",
    .reading =
        "A larger tile loads less for each FLOP, but leaves fewer blocks to share out. The share "
        "of peak goes by the cycle, so it tells the kernel's part from the clock's.",
    .columns = {m, n, k, variant, dtype, ms, tflops, of_cublas, per_cycle, of_peak, kernel, warps,
                shared, stages, error, clock_mhz},
    .labels = {{of_peak, "Share of the hardware's peak"}},
    .parameters = {heat_ms},
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {bars(tflops).by({m, n, k}), bars(of_peak).by({m, n, k})},
             .listed = {m, n, k, variant, ms, tflops, of_peak, warps, shared},
             .decimals = 3},
    .between_cards = 0.15,
    .draws_power = true,
    .not_built = built_with_cutlass()
                     ? ""
                     : "this build lacks CUTLASS; configure it with -DGPUPROBE_CUTLASS=ON",
}};

}  // namespace gpuprobe::compute::gemm_tile_sweep
