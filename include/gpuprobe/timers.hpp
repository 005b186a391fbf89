#pragma once

#include <span>

#include "gpuprobe/cuda/buffer.hpp"
#include "gpuprobe/timer.hpp"
#include "kernels/common/timed_loop.hpp"

/// The timers: CUDA events around a launch, cycles inside a kernel, and the host's clock.
namespace gpuprobe {

using Action = std::function<void()>;

struct EventLaunch {
    Action launch;
    /// Queued just before, to put the caches into the same state each time.
    Action prepare{};
};
using EventTimer = Timer<EventLaunch>;

/// Gives the least time, in milliseconds.
EventTimer event_timer(Bench& bench);
/// The same with each launch's own clock, since heavy work throttles. A `sustained` time is the
/// median.
EventTimer clocked_event_timer(Bench& bench, bool sustained = false);
EventTimer clocked_event_timer(Bench& bench, const Sampling& sampling);
/// Gives cycles, by the clock in MHz that `clock_of_launches` says those since its last call ran
/// at.
EventTimer cycle_event_timer(Bench& bench, double steady_cycles,
                             std::function<double()> clock_of_launches);
/// Of one launch, to size others by.
double rough_ms(const Action& launch);

/// For kernels whose blocks time themselves. Each launch gives its own sample.
using SpanTimer = Timer<std::function<Sample()>>;

/// Gives cycles. Sampling goes on while their spread is over `steady_share` of them.
SpanTimer span_timer(Bench& bench, double steady_share, Statistic statistic = Statistic::least);
SpanTimer span_timer(Bench& bench, const Sampling& sampling);
/// Of blocks that each had an SM: the median one's cycles, or those of another `rank` from 0 to 1.
Sample span_sample(std::span<const kernels::Span> spans, std::optional<double> rank = {});
/// From the first block's start to the last one's end, in the samples that came near the estimate.
Estimate elapsed_ms(const Estimate& cycles);

/// A kernel of `time_loop`: what repeats, and how its output is checked.
struct LoopKernel {
    using Launch = std::function<cudaError_t(const kernels::TimedLoop&)>;

    Launch launch;
    std::function<kernels::BodyShape(kernels::Body)> shape;
    /// What the first threads must store after so many iterations. The others repeat these.
    std::function<std::vector<std::uint64_t>(kernels::Body, int iterations)> expected;
    /// How far off a result may be, for an approximate instruction.
    std::uint64_t last_places = 0;
    /// If only a short run on special data has exact results: that launch, to be checked instead.
    Launch exact_launch{};
    int blocks = 0;  ///< if fewer than one for each SM
    /// Of the block whose time counts, from 0 for the fastest to 1, where the median would not do.
    std::optional<double> rank{};
};

bool results_agree(std::span<const std::uint64_t> expected, std::span<const std::uint64_t> threads,
                   std::uint64_t last_places);

/// Runs such kernels with a block alone on every SM, each for about a tenth of a millisecond, so
/// that another process leaves most launches alone.
class LoopTimer {
  public:
    static constexpr Tolerance steady{0, 0.002};

    explicit LoopTimer(Bench& bench, const Sampling& sampling = {.steady = steady});

    /// The cycles of a dependent operation, as the slope between two lengths of chain.
    void add_latency(const Rows& rows, const LoopKernel& kernel, Store store,
                     int threads = warp_lanes);
    /// The cycles of the wide body, and the operations of each thread in them. Each sample follows
    /// `heat_ms` of the same launch.
    void add_throughput(const Rows& rows, const LoopKernel& kernel, int threads,
                        const std::function<void(const Estimate& cycles, double operations)>& store,
                        double heat_ms = 0);
    /// A loop of the wide body whose output was checked, for another timer to launch.
    kernels::TimedLoop checked_loop(const LoopKernel& kernel, int threads);
    void each_row(const std::function<void(Row)>& add_row) { timer_.each_row(add_row); }
    void run() { timer_.run(); }

  private:
    kernels::TimedLoop sized(const LoopKernel& kernel, kernels::Body body, int threads);
    std::function<Sample()> verified(const LoopKernel& kernel, kernels::TimedLoop loop,
                                     double heat_ms = 0);
    Sample read(const LoopKernel& kernel, const kernels::TimedLoop& loop, int times = 1);

    SpanTimer timer_;
    kernels::TimedLoop plain_;
    DeviceBuffer<kernels::Span> spans_;
    DeviceBuffer<std::uint64_t> results_;
};

/// Gives the least milliseconds until the GPU has finished, by the host's clock, as a program feels
/// it.
Timer<Action> host_timer(Bench& bench);

}  // namespace gpuprobe
