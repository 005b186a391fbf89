#include <chrono>

#include "gpuprobe/cuda/stream.hpp"
#include "gpuprobe/gpuprobe.hpp"
#include "kernels/health/watch.hpp"
#include "kernels/launch/empty.hpp"

namespace gpuprobe::launch::launch_overhead {

constexpr int few_kernels = 16;
constexpr int many_kernels = 64;
constexpr std::size_t stream_count = 4;

Metric time_metric(const std::string& stem, const char* help, Tolerance tolerance) {
    return {stem + "_us",  "us",      help,           stem + "_spread_us",
            Better::lower, tolerance, TimedBy::events};
}

const Axis<std::string> method(
    "method", "", "one stream, four in turn, a graph of a chain, or programmatic dependent launch",
    one_of({"stream", "streams", "graph", "dependent"}));
const Axis<int> argument_bytes("argument_bytes", "bytes", "of each kernel",
                               among({kernels::argument_sizes.begin(),
                                      kernels::argument_sizes.end()}));
const Metric on_gpu = time_metric(
    "gpu", "from one empty kernel to the next, when all are queued already", {0.3, 0.2});
// A host's speed depends on the core that the process was given, and on who else uses its cache.
const Metric on_host = time_metric("host", "that the host spends on each kernel of 64", {1, 0.6});
const Metric round_trip = time_metric(
    "round_trip", "of one kernel, from the call until the host has seen it end", {1, 0.6});

/// Launches in every way, and keeps count.
class Launcher {
  public:
    Launcher() {
        count_.zeroed(1);
        std::ranges::generate(streams_, new_stream);
    }

    /// Queues that many kernels as the row says.
    Action batch(Row row, int size) {
        const kernels::EmptyLaunch launch{count_.data(), row[argument_bytes],
                                          row[method] == "dependent"};
        const Action one_by_one = [=, this, streams = row[method] == "streams" ? stream_count : 1] {
            for (int i = 0; i < size; ++i) {
                cuda_check(kernels::launch_empty(launch, streams_.at(i % streams).get()));
            }
        };
        return [=, this, queue = row[method] == "graph" ? as_graph(one_by_one) : one_by_one] {
            queue();
            launched_ += size;
        };
    }

    void wait_for_first_stream() const {
        cuda_check(cudaStreamSynchronize(streams_[0].get()), "a kernel");
    }
    void verify_count() const { verify(count_.download(1).front() == launched_); }

  private:
    Action as_graph(const Action& launches) {
        cudaStream_t stream = streams_[0].get();
        cudaGraph_t graph = nullptr;
        cudaGraphExec_t made = nullptr;
        cuda_check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal),
                   "cudaStreamBeginCapture");
        launches();
        cuda_check(cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");
        const std::shared_ptr<CUgraph_st> captured(graph, cudaGraphDestroy);
        cuda_check(cudaGraphInstantiate(&made, graph), "cudaGraphInstantiate");
        return [stream, ready = std::shared_ptr<CUgraphExec_st>(made, cudaGraphExecDestroy)] {
            cuda_check(cudaGraphLaunch(ready.get(), stream), "cudaGraphLaunch");
        };
    }

    std::array<SharedStream, stream_count> streams_;
    DeviceBuffer<std::uint32_t> count_;
    std::uint32_t launched_ = 0;
};

/// The least microseconds of a few calls, each to an idle GPU.
Sample least_us(const Action& call) {
    using Clock = std::chrono::steady_clock;
    double least = missing;
    for (int i = 0; i < 4; ++i) {
        cuda_check(cudaDeviceSynchronize(), "a kernel");
        const Clock::time_point start = Clock::now();
        call();
        least = std::fmin(least,
                          std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    }
    return {least};
}

void measure(Bench& bench) {
    bench.rows.where(method == "dependent").admit(needs_sm(bench.device(), 90));
    Launcher launcher;
    SpanTimer calls = span_timer(bench, 0.05);
    calls.each_row([&](Row row) {
        const Action and_wait = [&launcher, one = launcher.batch(row, 1)] {
            one();
            launcher.wait_for_first_stream();
        };
        calls.add({}, std::bind_front(least_us, and_wait), store_in(row, round_trip));
        calls.add({}, std::bind_front(least_us, launcher.batch(row, many_kernels)),
                  [row](const Estimate& us) { row.set(on_host, 1.0 / many_kernels * us); });
    });
    DeviceBuffer<kernels::Watch> watch;
    watch.zeroed(1);
    EventTimer timer = clocked_event_timer(bench, {.most_samples = 8, .steady = {0.002, 0.02}});
    timer.each_row([&](Row row) {
        // A kernel holds the GPU back until the host has queued them all.
        const auto held = [&](int size) -> EventLaunch {
            const auto hold_ns =
                static_cast<std::uint64_t>(100'000 + 3e3 * size * std::fmax(row[on_host], 0));
            return {launcher.batch(row, size), [&watch, hold_ns] {
                        cuda_check(kernels::launch_watch(hold_ns, watch.data()));
                    }};
        };
        timer.add_slope(row, held(few_kernels), held(many_kernels), many_kernels - few_kernels,
                        [row](const Estimate& ms) { row.set(on_gpu, 1e3 * ms); });
    });
    launcher.verify_count();
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    analysis.expect("launch.complete", present({on_gpu, on_host, round_trip}));
    analysis.expect("launch.waiting_costs",
                    at_least(round_trip, larger(on_gpu, on_host), {1, 0.1}));
    const Rows smallest =
        rows.with({on_gpu, on_host, round_trip}).where(argument_bytes == rows.min(argument_bytes));
    const Row plain = smallest.find(method == "stream");
    const Row graph = smallest.find(method == "graph");
    analysis.expect("launch.graph_spares_the_host", graph, at_most(on_host, plain[on_host] / 2));
    for (const Row row : smallest.where(argument_bytes == kernels::argument_sizes[0])) {
        analysis.expect("launch." + row[method] + ".gpu_us", row,
                        as_baseline(on_gpu).of_model().if_known());
    }
    analysis.fact(Topic::launch, "launch.gpu_time", rows, on_gpu);
    analysis.fact(Topic::launch, "launch.host_time", rows, on_host);
    analysis.fact(Topic::launch, "launch.round_trip", rows, round_trip);
    analysis.note(plain, "stream", {on_host, on_gpu, round_trip},
                  "In one stream, each launch costs the host {:.1f} us and the GPU {:.1f} us. A "
                  "launch that is "
                  "waited for takes {:.1f} us.",
                  on_host, on_gpu, round_trip);
    analysis.note(graph, "graph", {on_host, on_gpu},
                  "In a graph of 64 kernels, each costs the host {:.2f} us and the GPU {:.1f} us.",
                  on_host, on_gpu);
    analysis.note(smallest.find(method == "dependent"), "dependent", {on_gpu},
                  "With programmatic dependent launch, kernels follow each other every {:.1f} us.",
                  on_gpu);
    analysis.note(smallest.find(method == "streams"), "streams", {on_gpu},
                  "Over four streams, the GPU takes a kernel every {:.1f} us.", on_gpu);
    const Row largest = rows.where(method == "stream" && argument_bytes > plain[argument_bytes])
                            .along(argument_bytes, on_gpu)
                            .last();
    analysis.note(plain ? largest : Row{}, "arguments", {argument_bytes, on_host, on_gpu},
                  "With {} of arguments, a launch in one stream costs the host {:.1f} us and the "
                  "GPU {:.1f} us.",
                  size_text(largest[argument_bytes]), on_host, on_gpu);
}

const Registration registration{{
    .name = "launch_overhead",
    .question = "What does a launch cost the host and the GPU, in streams, in a graph and as a "
                "dependent launch?",
    .reading =
        "The kernels are empty. A program that launches many goes at the pace of the larger of "
        "host_us "
        "and gpu_us, so kernels shorter than that leave the GPU idle. The host's figures belong to "
        "the machine more than to the GPU.",
    .columns = {method, argument_bytes, on_gpu, on_host, round_trip},
    .labels = {{argument_bytes, "Arguments"}, {on_gpu, "GPU time"}, {on_host, "Host time"}},
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {bars(on_gpu).titled("The GPU's time for each kernel"),
                        bars(on_host).titled("The host's time for each kernel")}},
    .between_cards = 0.3,
}};

}  // namespace gpuprobe::launch::launch_overhead
