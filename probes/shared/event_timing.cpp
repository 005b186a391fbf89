#include "probes/shared/event_timing.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "checks/judge.hpp"
#include "cuda/timeline.hpp"
#include "gpuprobe/statistics.hpp"

namespace gpuprobe {
namespace {

/// Groups are queued in chunks, so that the GPU never waits for the host between two events.
constexpr std::size_t groups_per_chunk = 32;
constexpr int least_samples = 3;
/// Once any launch of a chunk was interrupted. Time slices are all alike, so two interrupted
/// launches can agree, and only more samples make it likely that one was left alone.
constexpr int least_disturbed_samples = 8;
constexpr int most_samples = 16;
constexpr float steady_share = 0.02F;
constexpr int most_attempts = 3;
/// A launch this much slower than its fastest was interrupted: some 25 us, far above jitter.
constexpr kernels::Ticks gap_cycles = 50'000;

struct Job {
    kernels::PatternLaunch launch{};
    int visits = 0;
    std::array<int, 2> rounds{};
    std::uint32_t checksum = 0;
    kernels::Slope slope;
    std::vector<std::pair<kernels::Ticks, kernels::Ticks>> samples;

    [[nodiscard]] double all_cycles() const {
        double sum = 0;
        for (const auto& [shorter, longer] : samples) {
            sum += static_cast<double>(shorter) + longer;
        }
        return sum;
    }

    [[nodiscard]] double lost_cycles() const {
        double sum = 0;
        for (const auto& [shorter, longer] : samples) {
            for (const auto excess : {shorter - slope.shorter.least, longer - slope.longer.least}) {
                sum += excess > gap_cycles ? excess : 0;
            }
        }
        return sum;
    }
};

Job job_for(const PatternBatch& batch, const PatternGroup& group, double extra_cycles) {
    // With eight visits to a warp or more, the last warps to finish idle the SM for under 1%.
    constexpr std::size_t least_visits = std::size_t{8} * kernels::saturating_warps;
    const std::size_t laps = (least_visits + group.count - 1) / group.count;
    Job job;
    job.launch = batch.launch_of(group.first, group.count);
    job.visits = static_cast<int>(laps * group.count);
    const double per_round = static_cast<double>(job.visits) * kernels::accesses_per_round;
    const auto extra = static_cast<int>(std::ceil(extra_cycles / (per_round * group.wavefronts)));
    job.rounds[0] = std::max(1, extra / 2);
    job.rounds[1] = job.rounds[0] + extra;
    job.slope.extra_operations = static_cast<float>(extra * per_round);
    for (std::size_t i = 0; i < group.count; ++i) {
        job.checksum += batch.patterns().checksums()[group.first + i];
    }
    job.checksum *=
        static_cast<std::uint32_t>(laps) * static_cast<std::uint32_t>(job.launch.blocks);
    return job;
}

class EventTimer {
  public:
    explicit EventTimer(Gpu& gpu) : gpu_(&gpu) {}

    /// Samples the jobs until they are steady, and again from the start if the clock moved
    /// meanwhile. Returns the clock in MHz.
    double time_chunk(std::vector<Job>& jobs) {
        for (int attempt = 1;; ++attempt) {
            std::vector<Job> tried = jobs;
            const std::vector<double> clocks = sample_until_steady(tried);
            const double mhz = median(clocks);
            const double drift = (std::ranges::max(clocks) - std::ranges::min(clocks)) / mhz;
            const bool kept = drift <= most_clock_drift || attempt == most_attempts;
            for (const Job& job : tried) {
                gpu_->count_retakes(job.slope.samples - (kept ? least_samples : 0));
            }
            if (kept) {
                gpu_->observe_clock(mhz);
                gpu_->observe_drift(drift);
                for (const Job& job : tried) {
                    gpu_->observe_time(job.all_cycles() / mhz / 1e3, job.lost_cycles() / mhz / 1e3);
                }
                jobs = std::move(tried);
                return mhz;
            }
        }
    }

  private:
    std::vector<double> sample_until_steady(std::vector<Job>& jobs) {
        std::vector<double> clocks;
        for (;;) {
            const bool disturbed =
                std::ranges::any_of(jobs, [](const Job& job) { return job.lost_cycles() > 0; });
            const int least = disturbed ? least_disturbed_samples : least_samples;
            // In the same order, another process's time slices would hit the same launch each time.
            std::vector<Job*> wanting;
            for (const std::size_t i : shuffled(first_indices(jobs.size()), ++passes_)) {
                const kernels::Slope& slope = jobs[i].slope;
                if (slope.wants_more({least, most_samples, steady_share * slope.cost()})) {
                    wanting.push_back(&jobs[i]);
                }
            }
            if (wanting.empty()) {
                return clocks;
            }
            clocks.push_back(sample_once(wanting));
        }
    }

    /// Adds a sample, in cycles, to each job. Returns the clock in MHz.
    double sample_once(const std::vector<Job*>& jobs) {
        kernels::GridReport* next_report = reports_.zeroed(2 * jobs.size());
        gpu_->hold_queue();
        timeline_.mark();
        for (const Job* job : jobs) {
            for (const int rounds : job->rounds) {
                cuda_check(kernels::launch_grid(job->launch, job->visits, rounds, next_report++),
                           "the launch of a shared-memory grid");
                timeline_.mark();
            }
        }
        const std::vector<double> ms = timeline_.take_intervals_ms();
        const std::vector<kernels::GridReport> reports = reports_.download(ms.size());
        double cycles = 0;
        double ns = 0;
        for (std::size_t i = 0; i < reports.size(); ++i) {
            if (reports[i].checksum != jobs[i / 2]->checksum) {
                throw wrong_checksum();
            }
            cycles += reports[i].cycles;
            ns += reports[i].ns;
        }
        const double mhz = 1e3 * cycles / ns;
        const auto ticks = [&](std::size_t i) {
            return static_cast<kernels::Ticks>(std::fmin(1e3 * ms[i] * mhz, UINT32_MAX));
        };
        for (std::size_t i = 0; i < jobs.size(); ++i) {
            jobs[i]->slope.add(ticks(2 * i), ticks(2 * i + 1));
            jobs[i]->samples.emplace_back(ticks(2 * i), ticks(2 * i + 1));
        }
        return mhz;
    }

    Gpu* gpu_;
    std::int64_t passes_ = 0;
    Timeline timeline_;
    DeviceBuffer<kernels::GridReport> reports_;
};

}  // namespace

std::vector<EventTiming> time_by_events(const PatternBatch& batch,
                                        std::span<const PatternGroup> groups, double extra_cycles) {
    EventTimer timer(batch.gpu());
    std::vector<EventTiming> timings;
    while (!groups.empty()) {
        std::vector<Job> jobs;
        for (; !groups.empty() && jobs.size() < groups_per_chunk; groups = groups.subspan(1)) {
            jobs.push_back(job_for(batch, groups.front(), extra_cycles));
        }
        const double mhz = timer.time_chunk(jobs);
        for (const Job& job : jobs) {
            const double cycles = job.slope.cost();
            timings.push_back({cycles, job.slope.spread(), 1e3 * cycles / mhz, job.slope.samples});
        }
    }
    return timings;
}

}  // namespace gpuprobe
