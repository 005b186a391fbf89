#include "gpuprobe/model/small_float.hpp"
#include "kernels/compute/roof.hpp"
#include "probes/compute/compute.hpp"

namespace gpuprobe::compute::roofline {

/// The buffer repeats after this many 8-byte words, so that the host has few to work out.
constexpr std::size_t period_words = 1021;
using Period = std::array<std::uint64_t, period_words>;

const Axis<std::string> dtype("dtype", "",
                              "of the elements; FP16 is on the tensor cores, by that instruction",
                              one_of({"f32", "f64", "f16_mma", "f16_wgmma"}));
const Axis<int> fmas("fmas_per_element", "FMAs",
                     "on each element that is read; mma takes multiples of 8, and wgmma of 64",
                     between(1, 1024), "1,2,4,8,12,16,24,32,40,48,64,96,128,256,512,1024");
const Predicted intensity("flops_per_byte", "FLOP/byte", "the arithmetic intensity");
const Metric tflops = tflops_metric("of the whole GPU", TimedBy::events);
const Derived roof("roof_tflops", "TFLOP/s",
                   "the lower of the two roofs that the rows show, at this clock");
const Derived gb_per_s("gb_per_s", "GB/s", "read from DRAM");
const Measured per_cycle("flops_per_cycle_per_sm", "flops/cycle", "tflops by the SM's clock");
const Measured buffer("buffer_bytes", "bytes", "that the launch reads");
const Formula on_tensor_cores = dtype == "f16_mma" || dtype == "f16_wgmma";
const Formula element_bytes = when(on_tensor_cores, 2, when(dtype == "f64", 8, 4));
const Formula flops_per_byte = 2 * fmas / element_bytes;

void choose_rows(Plan& plan) {
    const Formula columns =
        when(dtype == "f16_mma", kernels::roof_mma_columns, kernels::roof_wgmma_columns);
    refuse_if(plan.add_grid(!on_tensor_cores || fmas % columns == 0) == 0,
              "f16_mma takes fmas_per_element in multiples of 8, and f16_wgmma of 64");
}

template <class T>
Period period_after(int steps) {
    std::array<T, sizeof(Period) / sizeof(T)> values{};
    std::ranges::generate(values, [i = 0]() mutable {
        return static_cast<T>(0.01 + 1.8 * 0x1p-32 * kernels::word_at(i++, 1));
    });
    for (int step = 0; step < steps; ++step) {
        std::ranges::transform(values, values.begin(),
                               [](T x) { return std::fma(x, x, static_cast<T>(chaotic_addend)); });
    }
    return std::bit_cast<Period>(values);
}

/// With no steps, small whole numbers in FP16. After some, what each word adds to the tensor
/// kernel's total.
Period tensor_period_after(int steps) {
    const auto eight = std::views::iota(0U, 8U) | std::views::transform(kernels::roof_weight);
    const std::int64_t weight =
        std::int64_t{steps} / 8 * std::accumulate(eight.begin(), eight.end(), 0);
    Period words{};
    for (std::size_t i = 0; i < 4 * period_words; ++i) {
        const int element = static_cast<int>(kernels::word_at(i * i, 1) >> 26U) * 2 - 61;
        words.at(i / 4) += steps == 0 ? std::uint64_t{f16_format.encode(element)} << (i % 4 * 16)
                                      : element * weight;
    }
    return words;
}

void measure(Bench& bench) {
    const int sms = bench.device().sms;
    bench.rows.where(dtype == "f16_mma").admit(needs_sm(bench.device(), 80));
    bench.rows.where(dtype == "f16_wgmma").admit(needs_wgmma(bench.device()));
    const Workspace space(bench, bench.rows, std::bit_floor(std::uint64_t{8 << 20} * sms));
    for (const Rows& rows : bench.rows.admitted().by({dtype})) {
        const int bytes = static_cast<int>(rows[0][element_bytes]);
        const auto period =
            std::array{tensor_period_after, period_after<float>, period_after<double>}.at(bytes /
                                                                                          4);
        const auto launch = bytes == 2 ? kernels::launch_tensor_roof : kernels::launch_roof;
        const int level_fmas = bytes == 2 ? 1024 : 256;
        fill_repeating(space.data(), space.bytes(),
                       std::as_bytes(std::span<const std::uint64_t>(period(0))));
        const Action evict = evictor(bench);
        EventTimer timer = clocked_event_timer(bench);
        for (const Row row : rows) {
            // Past so many FMAs the work stays the same, so that no launch grows long.
            const auto tiles = static_cast<unsigned>(space.bytes() / kernels::roof_tile_bytes *
                                                     level_fmas / std::max(row[fmas], level_fmas));
            const std::uint64_t words = tiles * kernels::roof_tile_bytes / 8;
            const Period after = period(row[fmas]);
            const std::uint64_t sum =
                words / period_words * std::reduce(after.begin(), after.end()) +
                std::reduce(after.begin(), after.begin() + words % period_words);
            kernels::Roof kernel{bytes, row[fmas], chaotic_addend, space.data(), tiles};
            kernel.by_wgmma = row[dtype] == "f16_wgmma";
            timer.add(row, {checksummed(kernel, launch, sum), evict},
                      [&, row, words](const Estimate& ms) {
                          row.set(buffer, 8 * words);
                          store_rate(row, tflops, 1e-9 * row[buffer * flops_per_byte])(ms);
                          row.set(per_cycle, 1e6 * tflops / (clock_mhz * sms));
                          row.set(pin_rate, bench.pin_gb_per_s());
                      });
        }
        timer.run();
    }
}

/// The best row, if the figure is level between that end and the nearest row of twice or half its
/// intensity.
Row roof_at(const Rows& rows, Row end, const Number& figure) {
    const Formula apart = larger(intensity / end[intensity], end[intensity] / intensity);
    const Row other = rows.where(apart >= 2).least(apart);
    return std::abs(other[figure] / end[figure] - 1) <= 0.05 ? best_row(rows, figure) : Row{};
}

double peak_per_cycle(const Device& device, Row row) {
    return row[on_tensor_cores] > 0 ? peak_tensor_flops_per_cycle(device, "f16")
                                    : peak_fma_flops_per_cycle(device, row[dtype]);
}

std::string work_words(const std::string& type) {
    if (type.starts_with("f16_")) {
        return "FP16 " + type.substr(4) + " instructions";
    }
    return "FP" + type.substr(1) + " FMAs";
}

void analyse_dtype(Analysis& analysis, const Rows& all) {
    const std::string& type = all[0][dtype];
    const bool is_tensor = all[0][on_tensor_cores] > 0;
    const Rows rows = all.along(intensity, tflops);
    const Row memory = roof_at(rows, rows.first(), gb_per_s);
    const Row cores = roof_at(rows, rows.last(), per_cycle);
    for (const auto& [row, figure] :
         {std::pair<Row, Number>(memory, gb_per_s), {cores, per_cycle}}) {
        // Older baselines know only the ordinary cores.
        const Claim claim = inferred_as_baseline(figure, {0, 0.04}).of_model().by_events();
        analysis.expect("compute.roofline." + type + "." + figure.column.name, row,
                        is_tensor ? claim.if_known() : claim);
    }
    const Formula by_tflops = 1e6 * tflops / (clock_mhz * analysis.device.sms);
    analysis.expect("compute.roofline.core_limit", all.where(clock_mhz > 0),
                    at_most(larger(per_cycle, by_tflops),
                            is_tensor ? most_tensor_flops_per_cycle(analysis.device, "f16")
                                      : most_fma_flops_per_cycle(analysis.device, type),
                            {0, 0.02}));
    const Formula by_memory = 1e-3 * memory[gb_per_s] * intensity;
    const Formula by_cores = tflops * cores[per_cycle] / per_cycle;  // at this row's own clock
    analysis.expect("compute.roofline.overlaps", rows.where(memory && cores),
                    at_least(tflops, 1 / (1 / by_memory + 1 / by_cores), {0, 0.2})
                        .or_not_applicable("these rows do not show both roofs"));
    if (is_tensor && rows.empty()) {
        return;
    }
    if (!memory || !cores) {
        analysis.note("no_ridge", {{"dtype", type}},
                      "For {}, the curve does not level off at its {} end, so no ridge is named.",
                      work_words(type), memory ? "high" : "low");
        return;
    }
    rows.set(roof, smaller(by_memory, by_cores));
    const Row worst = rows.least(tflops / roof);
    const double ridge = 1e3 * cores[tflops] / memory[gb_per_s];
    analysis.note(worst, "ridge",
                  {dtype,
                   {"ridge_flops_per_byte", ridge},
                   memory.record({gb_per_s}),
                   cores.record({tflops}),
                   {"least_share_of_roof", worst[tflops / roof]}},
                  "A kernel of {} needs {:.1f} FLOP for each byte that it reads to be bound by "
                  "arithmetic, at {:.1f} TFLOP/s, and not by DRAM, at {:.0f} GB/s. This one "
                  "reaches {:.0f}% of that roof or more.",
                  work_words(type), ridge, cores[tflops], memory[gb_per_s],
                  std::floor(100 * worst[tflops / roof]));
    analysis.fact(Topic::ridge, "roofline.peak", cores, tflops, {dtype}, {},
                  per_cycle / peak_per_cycle(analysis.device, cores));
    analysis.fact({Topic::ridge, "roofline.ridge", cores.record({dtype}), ridge, "FLOP/byte",
                   ridge * (memory[spread_share(tflops)] + cores[spread_share(tflops)])});
}

void analyse(Analysis& analysis) {
    analysis.rows.set(gb_per_s, 1e3 * tflops / intensity);
    analysis.expect("compute.complete", present({tflops, per_cycle, clock_mhz}));
    name_unknown_peak(analysis, "compute.roofline.core_limit", analysis.rows,
                      [&](Row row) { return peak_per_cycle(analysis.device, row); });
    analysis.expect("compute.roofline.memory_limit",
                    at_most(1e3 * tflops / intensity,
                            analysis.dram_bound(analysis.rows, gb_per_s, pin_rate), {0, 0.01}));
    analysis.for_each(analysis.rows.by({dtype}), analyse_dtype);
    note_clocks(analysis);
}

const Registration registration{{
    .name = "roofline",
    .question = "At what arithmetic intensity does a kernel stop waiting for DRAM?",
    .reading =
        "The curve climbs with DRAM's bandwidth and levels off at the cores' peak. The ridge is "
        "where those two lines cross: a kernel with fewer FLOP a byte gains only by moving less.",
    .columns = {dtype, fmas, intensity, tflops, roof, gb_per_s, per_cycle, pin_rate, buffer,
                clock_mhz},
    .labels = {{intensity, "Arithmetic intensity"},
               {roof, "The roof"},
               {fmas, "FMAs for each element"}},
    .plan = choose_rows,
    .predict = [](const Params&, const Rows& rows) { rows.set(intensity, flops_per_byte); },
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {curves(intensity, {tflops}).following(fmas).against({roof}).loglog()},
             .listed = {dtype, fmas, intensity, tflops, gb_per_s, clock_mhz}},
    .draws_power = true,
}};

}  // namespace gpuprobe::compute::roofline
