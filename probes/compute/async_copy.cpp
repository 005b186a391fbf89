#include "probes/compute/async_copy.hpp"

namespace gpuprobe::compute::async_copy {

/// Of a block.
const Formula in_flight = tile * stages;
const Formula is_narrow = method == "tma_2d_swizzled_64" || method == "tma_2d_swizzled_32";

void choose_rows(Plan& plan) {
    const bool is_given = plan.params.has(stages);
    for (const std::string& name : plan.params[method]) {
        // A plain load holds its warp, so it has one stage whatever is asked.
        const Integers asked =
            is_given ? plan.params.values<Integers>(stages.name) : Integers{1, 2, 4};
        plan.set(method, {name});
        plan.set(stages, name == "plain" ? Integers{1} : asked);
        plan.add_grid(is_given || stages == 1 ||
                      in_flight * blocks_in(plan.params) < plan.device().shared_bytes_per_block);
    }
}

void note_method(Analysis& analysis, const Rows& rows) {
    const Row best = best_row(rows, rate);
    const Formula from_sm = in_flight * blocks_in(analysis.params);
    const double enough = rows.where(rate >= 0.95 * best[rate]).min(from_sm);
    const bool levels_off = enough < rows.max(from_sm);
    analysis.note(
        best, "method",
        {method,
         rate,
         share,
         {"in_flight_bytes", levels_off ? enough : missing},
         rows[0].record({latency, from_l2})},
        "From DRAM, {} reaches {:.0f} GB/s, or {:.1f}% of a read into registers, {} {} in flight "
        "on each SM. A "
        "tile of {} takes {:.0f} cycles from L2{}.",
        method, rate, 100 * share, levels_off ? "and comes near that with" : "with the most tried,",
        size_text(enough), size_text(rows[0][tile]), rows[0][from_l2],
        best[is_narrow] > 0 ? "" : fmt::format(" and {:.0f} from DRAM", rows[0][latency]));
}

/// Of the rows that come near the best for one size of tile: the fewest stages, then the fewest
/// blocks, and then the simplest method.
void note_choice(Analysis& analysis, const Rows& rows) {
    constexpr double near = 0.97;
    const Formula per_sm = blocks_in(analysis.params);
    const Rows good = rows.where(overlapped >= near * rows.max(overlapped));
    const Row choice = good.by_value(stages * per_sm + per_sm / 8).front().first();
    const Row plain =
        best_row(rows.where(method == "plain" && !(method == choice[method])), overlapped);
    analysis.note(
        choice, "choice",
        {tile, method, stages, {"blocks_per_sm", choice[per_sm]}, overlapped, busy_share},
        "For tiles of {} from {} with {} FMAs a word, use {} with {} and {} on each SM: the "
        "arithmetic "
        "runs at {:.0f}% of its speed without copies{}.",
        size_text(choice[tile]), overlaps_dram(analysis.params) ? "DRAM" : "L2",
        fmas_in(analysis.params), method, counted(choice[stages], "stage"),
        counted(static_cast<std::size_t>(choice[per_sm]), "block"), 100 * busy_share,
        plain ? fmt::format(", and with plain loads at {:.0f}%", 100 * plain[busy_share]) : "");
}

/// A result from before there were such columns has no figure in any of them.
void analyse_pipelines(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    if (!rows.find(known(l2_rate) || known(overlapped) || known(compute_rate))) {
        return;
    }
    rows.set(busy_share, overlapped / compute_rate);
    analysis.expect("compute.complete", present({l2_rate, overlapped, compute_rate}));
    analysis.expect("compute.copy.l2_is_no_slower", at_least(l2_rate, rate, {0, 0.15}));
    analysis.expect(
        "compute.copy.sm_limit",
        at_most(without_spread(l2_rate),
                1e-3 * most_bytes_per_cycle * analysis.device.sms * clock_mhz, {0, 0.03}));
    analysis.expect("compute.copy.overlap_limit", at_most(overlapped, compute_rate, {0, 0.1}));
    analysis.fact(Topic::bandwidth, "copy.l2_bandwidth", rows, l2_rate);
    analysis.fact(Topic::hiding, "copy.overlapped_bandwidth", rows, overlapped, {},
                  {{"fmas_per_word", fmas_in(analysis.params)},
                   {"from", overlaps_dram(analysis.params) ? "dram" : "l2"}});
    // A size that was asked for has its own advice. Of a long sweep, the largest three have.
    const std::vector<Rows> sizes = rows.where(overlapped > 0).by_value(0 - tile);
    for (const Rows& own : sizes | std::views::take(3)) {
        note_choice(analysis, own);
    }
    Listing list;
    for (const Rows& own : rows.where(l2_rate > 0).by({method})) {
        list.add(fmt::format("{} {:.0f}", own[0][method] + (list.texts.empty() ? " reaches" : ""),
                             own.max(l2_rate)) +
                     (list.texts.empty() ? " GB/s at best" : ""),
                 own.greatest(l2_rate).record({method, tile, stages, l2_rate}));
    }
    analysis.note(sizes.empty() ? Row{} : rows[0], "from_l2", {{"methods", list.records}},
                  "From L2, {}.", join_and(list.texts));
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    const Formula per_sm = blocks_in(analysis.params);
    rows.set(share, rate / read_rate);
    std::vector<Rows> by_method = rows.along(tile, rate).by({method});
    for (const Rows& group : by_method) {
        // With that much in flight from each SM, the rate no longer hangs on the latency.
        const Formula is_ample =
            per_sm == 1 &&
            when(method == "plain", tile == kernels::batch_bytes, in_flight >= (64 << 10));
        // Older baselines lack the narrow boxes.
        const Claim claim = as_baseline(rate).of_model().if_any();
        analysis.expect("compute.copy." + group[0][method] + ".gb_per_s",
                        best_row(group.where(is_ample), rate),
                        group[0][is_narrow] > 0 ? claim.if_known() : claim);
    }
    analysis.expect("compute.complete", present({rate, latency, from_l2, read_rate, clock_mhz}));
    analysis.follow_clock(rows);
    analysis.expect(
        "compute.copy.limit",
        at_most(without_spread(rate), analysis.dram_bound(rows, rate, pin_rate), {0, 0.01}));
    // A large tile, or one of narrow boxes, waits for the SM more than for the memory.
    analysis.expect(
        "compute.copy.l2_is_nearer",
        at_most(from_l2, when(is_narrow || tile > kernels::batch_bytes, 1, 0.8) * latency,
                {0, 0.15}));
    analysis.expect(
        "compute.copy.little_bound", rows.where(stages == 1),
        at_most(rate, analysis.device.sms * per_sm * in_flight * 1e-3 * clock_mhz / latency,
                {0, 0.2})
            .or_not_applicable("no row has one stage"));
    for (const Rows& group : rows.by(with_blocks(analysis.params, {method, tile}))) {
        const Rows deeper = group.along(stages, rate);
        // Boxes that take half of what DRAM fetches can lose by having more in flight.
        analysis.expect("compute.copy.more_stages_no_slower",
                        deeper.where(method != "tma_2d_swizzled_32"),
                        at_least(rate, deeper.previous(rate), {0, 0.15}));
        // A narrow box finds sectors in L2 that the box beside it has fetched.
        analysis.fact(Topic::hiding, "copy.latency", Rows(group[0]).where(!is_narrow), latency,
                      {method, tile});
    }
    analysis.fact(Topic::bandwidth, "copy.bandwidth", rows, rate);
    analyse_pipelines(analysis);
    std::ranges::stable_sort(by_method, {}, [](const Rows& group) { return -group.max(rate); });
    analysis.for_each(by_method, note_method);
    note_clocks(analysis);
}

View view_for(const Params& params) {
    const Strings panels = with_blocks(params, {stages});
    return {.charts = {curves(tile, {rate}).by(panels).against({read_rate}).semilog_x(),
                       curves(tile, {l2_rate}).by(panels).semilog_x(),
                       curves(tile, {busy_share})
                           .by(panels)
                           .semilog_x()
                           .titled("Speed of arithmetic beside the copies"),
                       curves(tile, {latency})
                           .where("stages=1")
                           .semilog_x()
                           .titled("Latency of one tile from DRAM"),
                       curves(tile, {from_l2})
                           .where("stages=1")
                           .semilog_x()
                           .titled("Latency of one tile from L2")},
            .listed = with_blocks(
                params, {method, tile, stages, rate, l2_rate, overlapped, latency, from_l2}),
            .decimals = 0};
}

const Registration registration{{
    .name = "async_copy",
    .question = "How fast do plain loads, cp.async and TMA bring tiles into shared memory?",
    .reading =
        "Each block keeps tile_bytes times stages in flight. The rate grows with that product "
        "until "
        "DRAM or L2 is full. With arithmetic on each tile, a share of compute near 1 says that the "
        "pipeline hides its copies.",
    .columns = {method, tile, stages, rate, latency, from_l2, read_rate, share, pin_rate, clock_mhz,
                l2_rate, overlapped, compute_rate, busy_share},
    .labels = {{tile, "Tile size"},
               {blocks, "Blocks"},
               {rate, "Bandwidth from DRAM"},
               {l2_rate, "Bandwidth from L2"},
               {busy_share, "Share of the speed without copies"},
               {latency, "Latency from DRAM"},
               {from_l2, "Latency from L2"},
               {read_rate, "A plain read into registers"}},
    .parameters = {blocks, fmas, source},
    .axes_for =
        [](const Params& params) { return params.has(blocks) ? Columns{blocks} : Columns{}; },
    .plan = choose_rows,
    .measure = measure,
    .analyse = analyse,
    .view_for = view_for,
    .between_cards = 0.12,
}};

}  // namespace gpuprobe::compute::async_copy
