#include "probes/common/launch_timing.hpp"

#include <numeric>

#include "cuda/timeline.hpp"
#include "gpuprobe/statistics.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t least_samples = 6;
/// Once anything was interrupted. A longer look also tells better how much time is being lost.
constexpr std::size_t least_disturbed_samples = 14;
constexpr double steady_share = 0.005;
/// So few that the host has queued them all before the GPU comes to the last.
constexpr std::size_t launches_per_chunk = 16;

struct Samples {
    std::vector<double> prepare_ms;
    std::vector<double> launch_ms;
};

std::vector<std::size_t> wanting_more(const std::vector<Samples>& all) {
    const bool disturbed =
        std::ranges::any_of(all, [](const Samples& one) { return lost_ms(one.launch_ms) > 0; });
    std::vector<std::size_t> wanting = first_indices(all.size());
    std::erase_if(wanting, [&](std::size_t i) {
        if (all[i].launch_ms.size() < (disturbed ? least_disturbed_samples : least_samples)) {
            return false;
        }
        const LeastTime time = least_of(all[i].launch_ms);
        return time.all_ms.size() == most_timed_samples || time.gap_ms <= steady_share * time.ms;
    });
    return wanting;
}

}  // namespace

double lost_ms(const std::vector<double>& times) {
    double lost = 0;
    for (const double time : times) {
        const double excess = time - std::ranges::min(times);
        lost += excess > 0.1 && excess > 0.1 * time ? excess : 0;
    }
    return lost;
}

LeastTime least_of(std::vector<double> times_ms) {
    std::vector<double> rising = times_ms;
    std::ranges::sort(rising);
    return {rising.at(0), rising.at(1) - rising[0], std::move(times_ms)};
}

std::vector<LeastTime> time_launches(Gpu& gpu, std::span<const TimedLaunch> launches,
                                     std::int64_t seed, bool clock_may_fall) {
    std::vector<Samples> all(launches.size());
    Timeline timeline;
    for (std::vector<std::size_t> order; !(order = shuffled(wanting_more(all), seed++)).empty();) {
        for (std::span rest(order); !rest.empty();) {
            const auto chunk = rest.first(std::min(rest.size(), launches_per_chunk));
            rest = rest.subspan(chunk.size());
            gpu.hold_queue();
            timeline.mark();
            for (const std::size_t i : chunk) {
                launches[i].prepare();
                timeline.mark();
                launches[i].launch();
                timeline.mark();
                launches[i].finish();
            }
            const std::vector<double> ms = timeline.take_intervals_ms();
            for (std::size_t place = 0; place < chunk.size(); ++place) {
                all[chunk[place]].prepare_ms.push_back(ms[2 * place]);
                all[chunk[place]].launch_ms.push_back(ms[2 * place + 1]);
            }
        }
    }
    std::vector<LeastTime> times;
    for (const auto& [prepare_ms, launch_ms] : all) {
        LeastTime& time = times.emplace_back(least_of(launch_ms));
        const double lost = time.ms * gpu.unavoidable_loss(time.ms);
        time.gap_ms = std::max(time.gap_ms, lost);
        // Every repeat lost that much more than its excess shows.
        gpu.observe_time(0, lost * static_cast<double>(launch_ms.size()));
        gpu.count_retakes(static_cast<std::int64_t>(launch_ms.size() - least_samples));
        for (const auto* series : {&prepare_ms, &launch_ms}) {
            if (!clock_may_fall) {
                gpu.observe_time(std::reduce(series->begin(), series->end()), lost_ms(*series));
            }
        }
    }
    return times;
}

}  // namespace gpuprobe
