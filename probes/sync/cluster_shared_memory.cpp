#include "gpuprobe/gpuprobe.hpp"
#include "gpuprobe/model/peaks.hpp"
#include "kernels/sync/cluster.hpp"

namespace gpuprobe::sync::cluster_shared_memory {

const Axis<std::string> target("target", "",
                               "the block's own shared memory, or that of the next in its cluster",
                               one_of({"local", "remote"}));
const Axis<int> cluster_blocks("cluster_blocks", "blocks", "of a cluster, each alone on its SM",
                               between(2, 16, 2), "2,4,8,16");
const Metric latency =
    latency_metric("latency", "of a load through shared::cluster that needs the one before");
const Metric rate("bytes_per_cycle_per_sm", "bytes/cycle",
                  "with 32 warps of every block reading 16 bytes a lane",
                  "spread_bytes_per_cycle_per_sm", Better::higher, {0, 0.05});
const Metric one_way("one_way_bytes_per_cycle_per_sm", "bytes/cycle",
                     "the same where every second block reads, and the others are only read",
                     "one_way_spread_bytes_per_cycle_per_sm", Better::higher, {0, 0.05});

std::vector<std::uint64_t> expected(kernels::Body body, std::uint64_t iterations) {
    const auto [chains, length] = kernels::cluster_shape(body);
    const std::uint64_t loads = iterations * chains * length;
    return {body == kernels::Body::wide ? 4 * loads : loads % kernels::cluster_ring_words};
}

void measure(Bench& bench) {
    const Device& device = bench.device();
    if (!bench.rows.admit(needs_sm(device, 90))) {
        return;
    }
    int largest = 0;
    cuda_check(kernels::largest_cluster(static_cast<int>(device.shared_bytes_per_block), largest),
               "the occupancy API");
    bench.rows.where(cluster_blocks > largest)
        .admit(
            not_applicable("a cluster of this GPU has " + counted(largest, "block") + " at most"));
    LoopTimer timer(bench);
    timer.each_row([&](Row row) {
        const auto launch = [row](bool is_one_way, const kernels::TimedLoop& loop) {
            return kernels::launch_cluster_reads(
                {loop, row[cluster_blocks], row[target] == "remote" ? 1 : 0, is_one_way});
        };
        LoopKernel kernel{.launch = std::bind_front(launch, false),
                          .shape = kernels::cluster_shape,
                          .expected = expected,
                          .blocks = device.sms - device.sms % row[cluster_blocks]};
        timer.add_latency(row, kernel, store_in(row, latency), 1);
        const auto store = [row](const Metric* metric, const Estimate& cycles, double loads) {
            row.set(*metric, 16 * 1024 * loads / cycles);
        };
        timer.add_throughput(row, kernel, 1024, std::bind_front(store, &rate));
        kernel.launch = std::bind_front(launch, true);
        kernel.rank = 0.75;  // the middle one of those that read
        timer.add_throughput(row, kernel, 1024, std::bind_front(store, &one_way));
    });
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    const Rows local = rows.where(target == "local");
    const Rows remote = rows.where(target == "remote");
    analysis.expect("sync.complete", present({latency, rate, one_way}));
    analysis.expect("sync.cluster.limit",
                    at_most(larger(without_spread(rate), without_spread(one_way)),
                            most_bytes_per_cycle, {0, 0.01}));
    analysis.expect("sync.cluster.remote_is_further", remote,
                    at_least(latency, 1.5 * local.median(latency)));
    for (const Row row : rows.where(cluster_blocks == 2)) {
        for (const Metric* metric : {&latency, &rate, &one_way}) {
            analysis.expect("sync.cluster." + row[target] + "." + metric->column.name, row,
                            as_baseline(*metric).of_model(row[target] == "remote").if_known());
        }
    }
    analysis.fact(Topic::sync, "cluster.latency", rows, latency);
    analysis.fact(Topic::bandwidth, "cluster.bandwidth", rows, rate);
    analysis.fact(Topic::bandwidth, "cluster.one_way_bandwidth", rows, one_way);
    const Rows sizes = remote.with({rate, one_way}).along(cluster_blocks, latency);
    const Row own = local.with({latency, rate}).first();
    analysis.note(
        sizes.first(), "remote", {cluster_blocks, latency, rate, one_way},
        "In a cluster of {}, another block's shared memory answers in {:.0f} cycles and delivers "
        "{:.1f} bytes a cycle, or {:.1f} to each SM while all read.",
        cluster_blocks, latency, one_way, rate);
    analysis.note(own, "local", {latency, rate},
                  "Through the same instruction, a block's own shared memory answers in {:.0f} "
                  "cycles and delivers "
                  "{:.0f} bytes a cycle.",
                  latency, rate);
    analysis.note(sizes.size() > 1 ? sizes.last() : Row{}, "larger_cluster",
                  {cluster_blocks, latency, rate},
                  "In a cluster of {}, the other block's figures are {:.0f} cycles and {:.1f} "
                  "bytes a cycle while all read.",
                  cluster_blocks, latency, rate);
}

const Registration registration{{
    .name = "cluster_shared_memory",
    .question = "How fast is another block's shared memory, by the size of the cluster?",
    .reading =
        "Every block reads the next one in its cluster at the same time, as in a ring exchange, "
        "and "
        "each figure is the median block's. Hold them against L2's latency and bandwidth, which is "
        "the other way for blocks to share data.",
    .columns = {target, cluster_blocks, latency, rate, one_way},
    .labels = {{cluster_blocks, "Blocks in the cluster"},
               {rate, "Every block reads"},
               {one_way, "Every second block reads"}},
    .measure = measure,
    .analyse = analyse,
    .view =
        {.charts = {curves(cluster_blocks, {latency}).semilog_x().titled("Latency by cluster size"),
                    curves(cluster_blocks, {rate, one_way})
                        .semilog_x()
                        .titled("Bandwidth by cluster size")},
         .decimals = 1},
    // Where a cluster's blocks lie in their GPC changes from run to run.
    .between_cards = when(target == "remote", 0.2, 0),
    .between_runs = when(target == "remote" && cluster_blocks > 2, 0.15, 0),
}};

}  // namespace gpuprobe::sync::cluster_shared_memory
