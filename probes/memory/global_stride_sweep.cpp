#include "gpuprobe/gpuprobe.hpp"
#include "gpuprobe/model/coalescing.hpp"
#include "kernels/memory/strided.hpp"

namespace gpuprobe::memory::global_stride_sweep {

/// A shorter launch is mostly its own start and end.
constexpr double least_judged_ms = 0.03;

const Axis<Reach> mode("mode", "",
                       "past its end the array grows (fixed), wraps, or stops (bounded)",
                       one_of<Reach>(), "fixed");
const Axis<int> width("width", "bytes", "of an element", among({4, 8, 16}), "4,16");
const Axis<std::uint32_t> offset("offset", "elements",
                                 "of the first access, from the start of a line", between(0, 4096),
                                 "0,1");
const Axis<std::uint32_t> stride("stride", "elements", "from one lane to the next",
                                 between(1, 65536),
                                 unless_given("1 to 256, as far as a third of the memory goes"));
const Param<std::int64_t> bytes("bytes", "of the array at stride 1; a power of two",
                                between(1 << 20, 1LL << 31), "128MiB");
const Predicted sectors("sectors_per_request", "", "of 32 bytes, that one warp's load touches");
const Predicted lines("lines_per_request", "", "of 128 bytes");
const Predicted accesses("accesses", "", "loads of all lanes, which the checksum confirms");
const Predicted footprint("footprint_bytes", "bytes", "of the distinct sectors that they touch");
const Predicted span("span_bytes", "bytes", "of the array");
const Metric time("time_ms", "ms", "of all accesses, with L2 emptied before", "time_spread_ms",
                  Better::lower, {0.002, 0.05}, TimedBy::events);
const Measured limit("limit_gb_per_s", "GB/s", "DRAM's pin rate");
const Restated useful("useful_gb_per_s", "GB/s", "of the bytes that were asked for");
const Restated moved("footprint_gb_per_s", "GB/s", "of the footprint");

StridedLoads loads_at(const Params& params, Row row) {
    return {row[mode], row[width], row[stride], row[offset], params[bytes] / row[width]};
}

void choose_rows(Plan& plan) {
    const std::int64_t size = plan.params[bytes];
    refuse_if(!std::has_single_bit<std::uint64_t>(size), "bytes: {} is no power of two", size);
    const bool may_grow = !plan.params.has(stride) && contains(plan.params[mode], Reach::fixed);
    plan.set_default(stride, {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256});
    plan.add_grid(!may_grow || stride == 1 || stride * size <= plan.device().memory_bytes / 3);
}

void predict(const Params& params, const Rows& rows) {
    for (const Row row : rows) {
        const StridedLoads loads = loads_at(params, row);
        row.set(sectors, loads.blocks_per_request(sector_bytes));
        row.set(lines, loads.blocks_per_request(cache_line_bytes));
        row.set(accesses, loads.accesses());
        row.set(footprint, loads.touched_bytes(sector_bytes));
        row.set(span, loads.span_bytes());
    }
}

void measure(Bench& bench) {
    const Action evict = evictor(bench);
    const Workspace space(bench, bench.rows,
                          [&](Row row) { return loads_at(bench.params, row).span_bytes(); });
    fill(space.data(), space.bytes());
    bench.rows.admitted().set(limit, bench.pin_gb_per_s());
    EventTimer timer = event_timer(bench);
    timer.each_row([&](Row row) {
        const StridedLoads loads = loads_at(bench.params, row);
        const std::uint32_t words = row[width] / 4;
        std::uint64_t sum = 0;
        for (const auto [first, count] : loads.runs()) {
            for (std::uint32_t word = 0; word < words; ++word) {
                sum += progression_sum(kernels::word_at(first * words + word, 0),
                                       row[stride] * words * kernels::word_step, count);
            }
        }
        const std::uint64_t count = loads.accesses();
        const std::uint64_t mask = loads.reach == Reach::wrapped ? loads.elements - 1 : -1;
        const kernels::Strided strided{space.data(), row[width],  count,
                                       row[stride],  row[offset], mask};
        timer.add(row, {checksummed(strided, kernels::launch_strided, sum), evict},
                  store_in(row, time));
    });
}

void note_costs(Analysis& analysis) {
    const Number& cost = analysis.is_measured ? static_cast<const Number&>(time) : sectors;
    for (const Rows& group : analysis.rows.by({mode, width, offset})) {
        const Rows rows = group.along(stride, cost);
        const Row widest = rows.size() > 1 ? rows.last() : Row{};
        const auto ratio = [&](const Number& of) { return widest[of] / rows.first()[of]; };
        const std::string caveat =
            fmt::format(", but for {:.3g} times the accesses and {:.3g} times the footprint",
                        ratio(accesses), ratio(footprint));
        analysis.note(
            widest, "stride_cost", {{"ratio", ratio(cost)}, widest.record()},
            "For {}-byte loads at offset {}{}, stride {} takes {:.3g} times the {} of stride {}{}.",
            width, offset, widest[mode] == Reach::fixed ? "" : " in " + widest.text(mode) + " mode",
            stride, ratio(cost), analysis.is_measured ? "time" : "sectors a request",
            rows.first()[stride], widest[mode] == Reach::fixed ? "" : caveat);
    }
}

void analyse(Analysis& analysis) {
    for (const auto& [rate, amount] :
         {std::pair<Number, Formula>(useful, accesses * width), {moved, footprint}}) {
        analysis.expect_agreement(rate, 1e-6 * amount / time, time.tolerance.relative);
        analysis.rows.set(rate, 1e-6 * amount / time);
    }
    analysis.expect("memory.complete", present({time}));
    // L2 was emptied, so each sector came through the pins at least once.
    const Formula most = analysis.dram_bound(analysis.rows, moved, limit);
    analysis.expect("memory.stride.limit",
                    at_least(without_spread(time), 1e-6 * footprint / most, {0, 0.01}));
    note_costs(analysis);

    // With 4 bytes from lane to lane, a fast DRAM waits for the SMs' requests.
    const Rows fixed = analysis.rows.where(mode == Reach::fixed && time >= least_judged_ms);
    const Rows apart = fixed.where(stride * width > 4);
    // While every sector of the span is touched, any fetch size moves the same bytes.
    const Rows dense = apart.where(stride * width <= sector_bytes);
    const double ms_per_byte = dense.size() > 1 ? dense.median(time / footprint) : missing;
    analysis.expect("memory.stride.follows_sectors", dense,
                    close_to(time, ms_per_byte * footprint, {0.01, 0.2}));

    const auto timed = [&](Row row) {
        return TimedLoads{loads_at(analysis.params, row), row[time]};
    };
    const std::optional<std::int64_t> fitted = fit_fetch_bytes(each(apart, timed));
    const double fetch = fitted ? static_cast<double>(*fitted) : missing;
    analysis.expect("memory.dram.fetch_bytes", fixed.first(),
                    inferred_as_baseline(fetch).by_events());
    analysis.fact({Topic::caches, "cache.fetch", {{"level", "dram"}}, fetch, "bytes", 0});
    analysis.note("fetch_size", {{"fetch_bytes", fetch}},
                  fitted ? fmt::format("DRAM seems to fetch {} bytes{}: the time follows the "
                                       "blocks of that size that are touched.",
                                       *fitted, *fitted == cache_line_bytes ? " or more" : "")
                         : "These rows do not show DRAM's fetch size; it takes fixed work at "
                           "strides from below 32 to 128 bytes.");
}

const Registration registration{{
    .name = "global_stride_sweep",
    .question = "What do global loads cost when the lanes of a warp lie apart?",
    .reading =
        "Lane l of request r loads the element offset + (32 r + l) x stride. With fixed work "
        "the time doubles with the stride until each lane has a fetch from DRAM to itself. The "
        "modes wrapped and bounded look faster at large strides only because they touch less: "
        "read them beside accesses and footprint_bytes.",
    .columns = {mode, width, offset, stride, sectors, lines, accesses, footprint, span, time, limit,
                useful, moved},
    .labels = {{mode, "Mode"},
               {moved, "Bandwidth in sectors"},
               {sectors, "Sectors for each request"}},
    .parameters = {bytes},
    .plan = choose_rows,
    .predict = predict,
    .measure = measure,
    .analyse = analyse,
    .explain_model = note_costs,
    .view = {.charts = {curves(stride, {time}).by({mode}).predicted({sectors}).loglog(),
                        curves(stride, {moved}).by({mode}).against({limit}).semilog_x()},
             .listed = {mode, width, offset, stride, sectors, accesses, footprint, time},
             .decimals = 3},
    .between_cards = 0.1,
}};

}  // namespace gpuprobe::memory::global_stride_sweep
