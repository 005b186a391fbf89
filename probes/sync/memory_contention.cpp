#include "gpuprobe/gpuprobe.hpp"
#include "gpuprobe/model/peaks.hpp"
#include "kernels/memory/chase.hpp"
#include "kernels/sync/crowd.hpp"

namespace gpuprobe::sync::memory_contention {

using kernels::Crowd;
using kernels::window_bytes;

constexpr std::uint32_t lead_cycles = 80'000;
constexpr std::uint32_t all_cycles = 320'000;
/// So few that a stream never pushes them out of L2, and so far apart that they lie all over it.
constexpr kernels::Chain chain_shape{.nodes = 16, .slot_bytes = 33UL * 128};

const Axis<std::string> crowd("crowd", "",
                              "the 31 other warps of the observer's SM, or 32 on every other SM",
                              one_of({"warps", "sms"}));
const Axis<std::string> op("op", "", "of the crowd, 16 bytes a lane and past L1",
                           one_of({"load", "store"}));
const Axis<std::string> lines("lines", "",
                              "each warp keeps to 2 KiB: the same, half its neighbour's, or its "
                              "own; or it streams through lines that are not in L2",
                              one_of({"same", "overlapping", "dispersed", "streaming"}));
const Param<int> repeats = repeats_parameter("31");
const Metric rate = bandwidth_metric(
    "", "that the whole crowd issues; requests for one line may be merged on the way", 0.1);
const Metric latency = latency_metric(
    "latency", "of the observer's L2 hits, on lines of its own, beside the crowd", {1, 0.15});
const Metric alone =
    latency_metric("alone", "the same with no crowd; the same in every row", {1, 0.1});
const Measured observed(
    "observer_loads", "loads",
    "that it made while timed; it has no latency with under 16, or if all SMs use the same lines");
const Derived slowdown("slowdown", "", "latency_cycles over that");
const Derived per_cycle("bytes_per_cycle_per_sm", "bytes/cycle", "of each SM of the crowd");
/// A starved observer's wait may have ended only because the crowd did. Where all SMs use the
/// same lines, its wait depends on where its own happen to lie in L2, and does not repeat.
const Formula has_no_latency = observed < chain_shape.nodes || (crowd == "sms" && lines == "same");

struct Traffic {
    double gb_per_s = 0;
    double observer_loads = 0;
};

/// The observer's latency, with the `Traffic` as its detail.
Sample sample_of(Bench& bench, Crowd launch, DeviceBuffer<kernels::CrowdReport>& reports) {
    launch.report = reports.zeroed(1);
    cuda_check(kernels::launch_crowd(launch, bench.device().sms));
    const kernels::CrowdReport report = reports.download(1).front();
    verify(report.wrong_sums == 0 &&
           report.end == launch.chain.address(report.loads % launch.chain.nodes));
    const double ms = static_cast<double>(report.all_ns) / 1e6;
    const bool was_interrupted = report.all_cycles > std::uint64_t{2} * all_cycles;
    bench.observe_time(ms, was_interrupted ? ms : 0);
    const double mhz = 1e-3 * static_cast<double>(report.all_cycles) / ms;
    const double gb_per_s = 1e-3 * mhz * static_cast<double>(report.windows) * window_bytes /
                            (all_cycles - lead_cycles);
    return {.value = was_interrupted
                         ? missing
                         : static_cast<double>(report.counted_cycles) / report.counted_loads,
            .mhz = mhz,
            .detail = Traffic{gb_per_s, static_cast<double>(report.counted_loads)}};
}

Crowd crowd_of(Row row, Crowd idle, unsigned sms) {
    const bool is_near = row[crowd] == "warps";
    idle.stores = row[op] == "store";
    idle.first_block = is_near ? 0 : 1;
    idle.end_block = is_near ? 1 : sms;
    idle.spacing_bytes = row[lines] == "overlapping" ? window_bytes / 2 : window_bytes;
    idle.spacing_bytes = row[lines] == "same" ? 0 : idle.spacing_bytes;
    idle.advance_bytes = row[lines] == "streaming"
                             ? idle.end_block * kernels::crowd_threads / warp_lanes * window_bytes
                             : 0;
    return idle;
}

void measure(Bench& bench) {
    const Device& device = bench.device();
    // More than a launch can go through, or than L2 can hold.
    const auto bytes =
        std::min(std::bit_ceil(std::max<std::uint64_t>(8 * device.l2_bytes, 64 << 20)), 1UL << 31U);
    const Workspace space(bench, bench.rows, bytes + window_bytes + chain_shape.bytes());
    if (space.bytes() == 0) {
        return;
    }
    const Action evict = evictor(bench);
    Crowd idle{.chain = chain_shape,
               .base = space.address(),
               .mask = static_cast<std::uint32_t>(bytes - 1),
               .lead_cycles = lead_cycles,
               .all_cycles = all_cycles};
    idle.chain.base = space.address() + bytes + window_bytes;
    cuda_check(cudaMemsetAsync(space.data(), kernels::crowd_byte, space.bytes()),
               "cudaMemsetAsync");
    cuda_check(kernels::launch_link(idle.chain));
    DeviceBuffer<kernels::CrowdReport> reports;
    SpanTimer timer = span_timer(bench, bench.repeats(true));
    timer.add(
        {}, [&] { return sample_of(bench, idle, reports); },
        store_in(bench.rows.admitted(), alone));
    timer.each_row([&](Row row) {
        const Crowd own = crowd_of(row, idle, device.sms);
        if (own.stores) {  // they must mend a word of the crowd's last warp
            const std::size_t place = (own.end_block * std::size_t{32} - 1) * own.spacing_bytes;
            cuda_check(cudaMemsetAsync(space.data() + place, 0, 8), "cudaMemsetAsync");
            sample_of(bench, own, reports);
            verify(download_spaced(space.words<std::uint64_t>(place), 1, 1).front() ==
                   kernels::crowd_word);
        }
        const auto launch = [&, own] {
            evict();
            return sample_of(bench, own, reports);
        };
        timer.add(row, launch, [row](const Estimate& cycles) {
            const auto traffic = each(cycles.samples, [](const Sample& one) {
                return std::any_cast<Traffic>(one.detail);
            });
            row.set(observed, median(each(traffic, &Traffic::observer_loads)));
            Rows(row).where(!has_no_latency).set(latency, cycles);
            row.set(rate, estimate_of(each(traffic, &Traffic::gb_per_s), Statistic::median));
            row.set(clock_mhz, cycles.mhz);
        });
    });
}

void note_crowd(Analysis& analysis, const Rows& rows) {
    const char* const who = rows[0][crowd] == "sms" ? "all other SMs" : "31 warps of one SM";
    const Row dispersed = rows.find(lines == "dispersed");
    const Row overlapping = rows.find(lines == "overlapping");
    const std::string between =
        overlapping ? fmt::format(", {:.0f} on overlapping ones", overlapping[rate]) : "";
    analysis.note(
        dispersed ? rows.find(lines == "same") : Row{}, "same_lines",
        {crowd, op, rate, {"dispersed_gb_per_s", dispersed[rate]}},
        "When {} {} the same lines they issue {:.0f} GB/s{}, and {:.0f} on lines of their own.",
        who, rows[0][op] == "load" ? "load" : "store to", rate, between, dispersed[rate]);
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    rows.set(slowdown, latency / alone);
    rows.set(per_cycle, 1e3 * rate / clock_mhz / when(crowd == "sms", analysis.device.sms - 1, 1));
    analysis.follow_clock(rows);
    analysis.expect_uninterrupted(
        "sync.complete", rows,
        {rate, when(has_no_latency, 1, latency), observed, alone, clock_mhz});
    analysis.expect("sync.contention.limit",
                    at_most(per_cycle, most_bytes_per_cycle, {0, 0.02}).by_events());
    analysis.expect("sync.contention.crowd_never_helps", rows.where(!has_no_latency),
                    at_least(slowdown, 0.9));
    for (const Rows& alike : rows.where(crowd == "sms").by({op})) {
        analysis.expect("sync.contention.l2_beats_dram", alike.where(lines == "dispersed"),
                        at_least(rate, alike.find(lines == "streaming")[rate], {0, 0.25}));
    }
    analysis.fact(Topic::bandwidth, "contention.bandwidth", rows, rate);
    analysis.fact(Topic::caches, "contention.latency", rows, latency);
    const Rows measured = rows.with({rate});
    for (const Row row : measured.where(lines == "streaming" && op == "load" && slowdown > 0) |
                             std::views::reverse) {
        analysis.note(row, "streaming_neighbour", {crowd, latency, alone, slowdown},
                      "While {} stream from DRAM, an L2 hit takes {:.0f} cycles instead of {:.0f}.",
                      row[crowd] == "sms" ? "all other SMs" : "the other warps of its SM", latency,
                      alone);
    }
    const Formula share_of_loads = observed * alone / (all_cycles - lead_cycles);
    for (const Row row : measured.where(has_no_latency && share_of_loads < 0.1)) {
        analysis.note(
            row, "starved", {crowd, op, lines, observed},
            "{} on {} lines starve a warp that reads unrelated lines: it finishes only {} in "
            "{} cycles.",
            row[op] == "load" ? "Loads" : "Stores", row[lines] == "same" ? "the same" : row[lines],
            counted(static_cast<std::size_t>(row[observed]), "load"), all_cycles - lead_cycles);
    }
    for (const Rows& alike : measured.by({crowd, op}) | std::views::reverse) {
        note_crowd(analysis, alike);
    }
}

const Registration registration{{
    .name = "memory_contention",
    .question = "What do warps and SMs lose by meeting on the same lines, and what does their "
                "traffic do to a neighbour's latency?",
    .reading =
        "A crowd of warps loads or stores as fast as it can, while one observer follows a chain "
        "that L2 "
        "holds. A few hot lines are served by a few slices of L2. The observer shares no line with "
        "the crowd, so what it loses is time in the queues.",
    .columns = {crowd, op, lines, rate, per_cycle, latency, observed, alone, slowdown, clock_mhz},
    .labels = {{crowd, "Other"}, {alone, "Without the other warps"}},
    .parameters = {repeats},
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {bars(rate).by({crowd}).titled("Bandwidth of the contending traffic"),
                        bars(latency).by({crowd}).against({alone}).titled(
                            "Latency of an L2 hit under contention")},
             .listed = {crowd, op, lines, rate, latency, slowdown},
             .decimals = 1},
    // Which SMs the queues favour changes from launch to launch.
    .between_cards = when(crowd == "sms", 0.4, 0.2),
    .between_runs = when(crowd == "sms", when(op == "store" && lines == "streaming", 0.5, 0.3), 0),
}};

}  // namespace gpuprobe::sync::memory_contention
