#include <memory>

#include "cuda/events.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/timers.hpp"
#include "measure/gpu.hpp"

namespace gpuprobe {
namespace {

using kernels::Stamp;
using kernels::stamped_sms;

/// So few that the host has queued them all before the GPU comes to the last.
constexpr std::size_t launches_per_chunk = 16;

/// Of the stamps before a launch, and as many after it.
double mhz_between(std::span<const Stamp> stamps) {
    std::vector<double> clocks;
    for (std::size_t sm = 0; sm < stamped_sms; ++sm) {
        const Stamp& before = stamps[sm];
        if (const Stamp& after = stamps[stamped_sms + sm]; before.ns > 0 && after.ns > before.ns) {
            clocks.push_back(1e3 * static_cast<double>(after.cycles - before.cycles) /
                             static_cast<double>(after.ns - before.ns));
        }
    }
    return median(clocks);
}

/// Takes a sample of each launch, in milliseconds.
class EventQueue {
  public:
    EventQueue(Bench& bench, bool reads_clocks) : bench_(&bench), reads_clocks_(reads_clocks) {}

    std::vector<Sample> take(std::span<const EventLaunch* const> launches) {
        std::vector<Sample> samples;
        while (samples.size() < launches.size()) {
            const auto rest = launches.subspan(samples.size());
            take_chunk(rest.first(std::min(rest.size(), launches_per_chunk)), samples);
        }
        return samples;
    }

  private:
    static constexpr std::size_t launch_stamps = std::size_t{2} * stamped_sms;

    void take_chunk(std::span<const EventLaunch* const> chunk, std::vector<Sample>& samples) {
        const std::size_t all_stamps = reads_clocks_ ? chunk.size() * launch_stamps : 0;
        Stamp* next = reads_clocks_ ? stamps_.zeroed(all_stamps) : nullptr;
        const auto stamp = [&] {
            if (reads_clocks_) {
                cuda_check(kernels::launch_stamps(bench_->device().sms, next));
                next += stamped_sms;
            }
        };
        std::vector<std::size_t> ends;
        events_.restart();
        bench_->gpu().hold_queue();
        for (const EventLaunch* one : chunk) {
            if (one->prepare) {
                one->prepare();
            }
            stamp();
            if (one->prepare || reads_clocks_ || ends.empty()) {
                events_.mark();
            }
            one->launch();
            ends.push_back(events_.mark());
            stamp();
        }
        const std::vector<Stamp> stamps =
            reads_clocks_ ? stamps_.download(all_stamps) : std::vector<Stamp>{};
        for (std::size_t i = 0; i < chunk.size(); ++i) {
            const double ms = events_.ms_until(ends[i]);
            const double mhz =
                reads_clocks_ ? mhz_between(std::span(stamps).subspan(i * launch_stamps)) : missing;
            samples.push_back({ms, mhz, ms});
        }
    }

    Bench* bench_;
    bool reads_clocks_;
    Events events_;
    DeviceBuffer<Stamp> stamps_;
};

EventTimer millisecond_timer(Bench& bench, bool reads_clocks, Sampling sampling) {
    const auto take = [queue = std::make_shared<EventQueue>(bench, reads_clocks)](
                          const auto& launches) { return queue->take(launches); };
    const auto add_unavoidable_loss = [&bench](std::vector<Estimate>& times) {
        bench.gpu().keep_watch();  // the clock may have risen under this load
        for (Estimate& time : times) {
            const double lost_ms = time.value * bench.unavoidable_loss(time.value);
            time.spread = std::max(time.spread, lost_ms);
            // Every sample lost that much more than its excess shows.
            bench.observe_time(0, lost_ms * static_cast<double>(time.samples.size()));
        }
    };
    return {bench, take, sampling, add_unavoidable_loss};
}

}  // namespace

EventTimer event_timer(Bench& bench) {
    // Now and then one launch reads about 5% shorter than all its like, even past a physical limit.
    return millisecond_timer(bench, false, {.outlier_gap = 0.1});
}

EventTimer clocked_event_timer(Bench& bench, bool sustained) {
    return clocked_event_timer(bench, sustained ? Sampling{Statistic::median, 6} : Sampling{});
}

EventTimer clocked_event_timer(Bench& bench, const Sampling& sampling) {
    // Each figure has its own clock, so none is spoiled by another's being different.
    double& drift = bench.gpu().log().clock_drift;
    drift = std::fmax(drift, 0);
    return millisecond_timer(bench, true, sampling);
}

EventTimer cycle_event_timer(Bench& bench, double steady_cycles,
                             std::function<double()> clock_of_launches) {
    const auto take = [queue = std::make_shared<EventQueue>(bench, false),
                       clock = std::move(clock_of_launches)](const auto& launches) {
        std::vector<Sample> samples = queue->take(launches);
        const double mhz = clock();
        for (Sample& sample : samples) {
            sample = {1e3 * sample.value * mhz, mhz, sample.elapsed_ms};
        }
        return samples;
    };
    const auto observe_clock = [&bench](const std::vector<Estimate>& batch) {
        if (!batch.empty()) {
            bench.gpu().observe_clock(batch.front().mhz);
        }
    };
    return {bench, take, {.steady = {steady_cycles}, .needs_one_clock = true}, observe_clock};
}

double rough_ms(const Action& launch) {
    Events events;
    events.mark();
    launch();
    return events.ms_until(events.mark());
}

}  // namespace gpuprobe
