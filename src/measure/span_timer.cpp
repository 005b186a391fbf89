#include <bit>

#include "gpuprobe/statistics.hpp"
#include "gpuprobe/timers.hpp"

namespace gpuprobe {
namespace {

using kernels::Body;
using kernels::TimedLoop;

constexpr double launch_cycles = 300'000;
constexpr int most_threads = 1024;

double operations_of(const LoopKernel& kernel, const TimedLoop& loop) {
    const auto [chains, length] = kernel.shape(loop.body);
    return static_cast<double>(loop.count) * chains * length;
}

}  // namespace

SpanTimer span_timer(Bench& bench, double steady_share, Statistic statistic) {
    return span_timer(bench, {.statistic = statistic, .steady = {0, steady_share}});
}

SpanTimer span_timer(Bench& bench, const Sampling& sampling) {
    const auto take = [](const auto& launches) {
        return each(launches, [](const auto* launch) { return (*launch)(); });
    };
    return {bench, take, sampling};
}

Sample span_sample(std::span<const kernels::Span> spans, std::optional<double> rank) {
    std::vector<double> cycles;
    double all_cycles = 0;
    double all_ns = 0;
    std::uint64_t first_ns = UINT64_MAX;
    std::uint64_t last_ns = 0;
    for (const kernels::Span& span : spans) {
        all_cycles += cycles.emplace_back(span.end.cycles - span.start.cycles);
        all_ns += static_cast<double>(span.end.ns - span.start.ns);
        first_ns = std::min(first_ns, span.start.ns);
        last_ns = std::max(last_ns, span.end.ns);
    }
    std::ranges::sort(cycles);
    const auto last = static_cast<double>(cycles.size() - 1);
    return {.value = rank ? cycles.at(std::lround(*rank * last)) : median(cycles),
            .mhz = all_ns > 0 ? 1e3 * all_cycles / all_ns : missing,
            .detail = static_cast<double>(last_ns - first_ns) / 1e6};
}

Estimate elapsed_ms(const Estimate& cycles) {
    std::vector<Sample> near;
    for (const Sample& sample : cycles.samples) {
        if (sample.value <= 1.02 * cycles.value) {
            near.push_back({std::any_cast<double>(sample.detail), sample.mhz});
        }
    }
    return estimate_of(std::move(near), Statistic::median);
}

bool results_agree(std::span<const std::uint64_t> expected, std::span<const std::uint64_t> threads,
                   std::uint64_t last_places) {
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
        const auto [low, high] = std::minmax(threads[thread], expected[thread % expected.size()]);
        if (high - low > last_places) {
            return false;
        }
    }
    return true;
}

LoopTimer::LoopTimer(Bench& bench, const Sampling& sampling)
    : timer_(span_timer(bench, sampling)),
      plain_{.blocks = bench.device().sms,
             .shared_bytes = static_cast<int>(bench.device().shared_bytes_per_block)} {
    plain_.spans = spans_.zeroed(plain_.blocks);
    plain_.results = results_.zeroed(static_cast<std::size_t>(plain_.blocks) * most_threads);
}

Sample LoopTimer::read(const LoopKernel& kernel, const TimedLoop& loop, int times) {
    for (int i = 0; i < times; ++i) {
        cuda_check(kernel.launch(loop), "the launch of a timed loop");
    }
    return span_sample(spans_.download(loop.blocks), kernel.rank);
}

/// With a power of two of iterations.
TimedLoop LoopTimer::sized(const LoopKernel& kernel, Body body, int threads) {
    TimedLoop loop = plain_;
    loop.body = body;
    loop.threads = threads;
    loop.blocks = kernel.blocks > 0 ? std::min(kernel.blocks, plain_.blocks) : plain_.blocks;
    loop.count = 4;
    const double cycles = std::min(read(kernel, loop).value, read(kernel, loop).value);
    const double fitting = std::clamp(launch_cycles * loop.count / cycles, 2.0, 8192.0);
    loop.count = static_cast<int>(std::bit_floor(static_cast<unsigned>(fitting)));
    return loop;
}

std::function<Sample()> LoopTimer::verified(const LoopKernel& kernel, TimedLoop loop,
                                            double heat_ms) {
    TimedLoop checked = loop;
    checked.count = kernel.exact_launch ? 2 : loop.count;
    const std::size_t threads = static_cast<std::size_t>(loop.blocks) * loop.threads;
    results_.zeroed(threads);
    cuda_check((kernel.exact_launch ? kernel.exact_launch : kernel.launch)(checked),
               "the launch of a timed loop");
    // One iteration more than is timed loads the code.
    const std::vector<std::uint64_t> expected = kernel.expected(loop.body, checked.count + 1);
    verify(results_agree(expected, results_.download(threads), kernel.last_places));
    return [this, kernel, loop, heat_ms] {
        const Sample first = read(kernel, loop);
        const double ms = std::max(std::any_cast<double>(first.detail), 0.01);
        return heat_ms > 0 ? read(kernel, loop, 1 + static_cast<int>(heat_ms / ms)) : first;
    };
}

void LoopTimer::add_latency(const Rows& rows, const LoopKernel& kernel, Store store, int threads) {
    const TimedLoop longer = sized(kernel, Body::longer, threads);
    TimedLoop shorter = longer;
    shorter.body = Body::shorter;
    timer_.add_slope(rows, verified(kernel, shorter), verified(kernel, longer),
                     operations_of(kernel, longer) - operations_of(kernel, shorter),
                     std::move(store));
}

TimedLoop LoopTimer::checked_loop(const LoopKernel& kernel, int threads) {
    const TimedLoop loop = sized(kernel, Body::wide, threads);
    verified(kernel, loop);
    return loop;
}

void LoopTimer::add_throughput(const Rows& rows, const LoopKernel& kernel, int threads,
                               const std::function<void(const Estimate&, double)>& store,
                               double heat_ms) {
    const TimedLoop loop = sized(kernel, Body::wide, threads);
    timer_.add(rows, verified(kernel, loop, heat_ms),
               [store, operations = operations_of(kernel, loop)](const Estimate& cycles) {
                   store(cycles, operations);
               });
}

}  // namespace gpuprobe
