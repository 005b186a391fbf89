#include "gpuprobe/gpuprobe.hpp"
#include "kernels/sync/primitives.hpp"

template <>
inline constexpr std::array gpuprobe::names_of<gpuprobe::kernels::Primitive>{
    "warp_sync",    "block_sync", "mbarrier",    "cluster_barrier_relaxed",
    "cluster_sync", "grid_sync",  "fence_block", "fence_gpu",
    "fence_system"};

namespace gpuprobe::sync::sync_cost {

using kernels::Primitive;
using enum Primitive;

/// In the order of `Primitive`.
constexpr std::array calls{"__syncwarp()",          "__syncthreads()",
                           "an mbarrier",           "the relaxed cluster barrier",
                           "cluster.sync()",        "grid.sync()",
                           "__threadfence_block()", "__threadfence()",
                           "__threadfence_system()"};

const Axis<Primitive> primitive("primitive", "", "the barrier or fence", one_of<Primitive>());
const Param<int> threads("threads", "of each block, for block_latency_cycles",
                         between(32, 1024, 32), "256");
const Param<int> cluster_blocks("cluster_blocks", "of each cluster", among({2, 4, 8}), "2");
const Metric latency = latency_metric(
    "latency",
    "of each in a row of them: a barrier with one warp on every SM, a fence with one in all",
    {1, 0.05});
const Metric block_latency = latency_metric(
    "block_latency",
    "the same with a block of many warps on every SM; none for the two widest fences", {1, 0.1});
const Metric after_store =
    latency_metric("after_store", "as latency_cycles, with a global store before each", {1, 0.1});
const Formula is_fence = [](Row row) { return row[primitive] >= fence_block; };
/// The fences of many warps are served together only while they happen to stay in step, so what
/// they take differs by half or more from one launch to the next.
const Formula has_block_latency = !(primitive == fence_gpu || primitive == fence_system);
const Formula waits_for_l2 = primitive == cluster_sync || primitive == grid_sync ||
                             primitive == fence_gpu || primitive == fence_system;

void measure(Bench& bench) {
    LoopTimer timer(bench);
    const int sms = bench.device().sms;
    const int cluster = bench.params[cluster_blocks];
    timer.each_row([&](Row row) {
        const Primitive own = row[primitive];
        if (!row.admit(needs_sm(bench.device(), kernels::least_sm_of(own)))) {
            return;
        }
        const auto launch = [=](bool stores, const kernels::TimedLoop& loop) {
            return kernels::launch_primitive({loop, own, cluster, stores});
        };
        LoopKernel kernel{
            .launch = std::bind_front(launch, false),
            .shape = kernels::primitive_shape,
            .expected =
                [](kernels::Body body, std::uint64_t iterations) {
                    return std::vector{iterations * kernels::primitive_shape(body).length};
                },
            .blocks = kernels::needs_cluster(own) ? sms - sms % cluster : sms};
        if (row[has_block_latency] > 0) {
            timer.add_latency(row, kernel, store_in(row, block_latency), bench.params[threads]);
        }
        // Fences of several SMs would queue behind each other.
        kernel.blocks = row[is_fence] > 0 ? 1 : kernel.blocks;
        timer.add_latency(row, kernel, store_in(row, latency));
        kernel.launch = std::bind_front(launch, true);
        timer.add_latency(row, kernel, store_in(row, after_store));
    });
}

void note_costs(Analysis& analysis, const std::string& id, const Rows& rows,
                const std::string& lead) {
    Listing list;
    for (const Row row : rows.with({latency})) {
        list.add(fmt::format("{} {}{:.0f}{}", calls.at(static_cast<std::size_t>(row[primitive])),
                             list.texts.empty() ? "takes " : "", row[latency],
                             list.texts.empty() ? " cycles" : ""),
                 row.record({primitive, latency, block_latency}));
    }
    if (!list.texts.empty()) {
        analysis.note(id, {{"costs", list.records}}, "{}, {}.", lead, join_and(list.texts));
    }
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    const auto row_of = [&](Primitive one) { return rows.find(primitive == one); };
    analysis.follow_clock(rows.where(waits_for_l2));
    analysis.expect("sync.complete",
                    present({latency, when(has_block_latency, block_latency, 1), after_store}));
    for (const auto& [narrow, wide] : {std::pair(block_sync, cluster_sync),
                                       {block_sync, grid_sync},
                                       {cluster_barrier_relaxed, cluster_sync},
                                       {fence_block, fence_gpu},
                                       {fence_gpu, fence_system}}) {
        analysis.expect("sync.wider_scope_costs_more", row_of(wide),
                        at_least(latency, row_of(narrow)[latency], {1, 0.1}));
    }
    analysis.expect("sync.more_warps_cost_no_less", rows.where(has_block_latency),
                    at_least(block_latency, latency, {2, 0.25}));
    const Record setting{{"cluster_blocks", analysis.params[cluster_blocks]}};
    for (const Row row : rows) {
        const bool is_usual =
            !kernels::needs_cluster(row[primitive]) || analysis.params[cluster_blocks] == 2;
        analysis.expect("sync." + row.text(primitive) + ".latency_cycles",
                        Rows(row).where(is_usual),
                        as_baseline(latency).of_model(row[waits_for_l2] > 0).if_known().if_any());
        const Record conditions = kernels::needs_cluster(row[primitive]) ? setting : Record{};
        analysis.fact(Topic::sync, "sync.latency", row, latency, {}, conditions);
        analysis.fact(Topic::sync, "sync.block_latency", row, block_latency, {},
                      conditions + Record{{"threads", analysis.params[threads]}});
    }
    note_costs(analysis, "barriers", rows.where(!is_fence), "With one warp on each SM");
    note_costs(analysis, "fences", rows.where(is_fence), "For a lone warp");
    analysis.fact(Topic::sync, "sync.after_store", rows, after_store);
    const Row relaxed = row_of(cluster_barrier_relaxed);
    if (const Row full = row_of(cluster_sync); full[latency] > 2 * relaxed[latency]) {
        analysis.note(full, "cluster_fence", {{"fence_cycles", full[latency] - relaxed[latency]}},
                      "{:.0f} of the {:.0f} cycles of cluster.sync() go to its fence. Where no "
                      "writes must be "
                      "seen, use barrier.cluster.arrive.relaxed.",
                      latency - relaxed[latency], latency);
    }
}

const Registration registration{{
    .name = "sync_cost",
    .question = "What does each barrier and fence cost, from a warp's to the whole grid's?",
    .reading =
        "Each runs over and over with no work between, so these are the least that it can cost. "
        "In a real kernel a barrier also waits for the slowest warp, and a fence for all earlier "
        "stores.",
    .columns = {primitive, latency, block_latency, after_store},
    .labels = {{block_latency, "Latency"}},
    .parameters = {threads, cluster_blocks},
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {bars(latency).titled("Cycles for one warp"),
                        bars(block_latency).titled("Cycles with a block on each SM")},
             .decimals = 1},
    .between_cards = when(waits_for_l2, 0.3, 0),
    .between_runs = when(waits_for_l2, when(primitive == fence_system, 0.3, 0.1), 0),
}};

}  // namespace gpuprobe::sync::sync_cost
