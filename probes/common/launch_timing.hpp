#pragma once

#include <functional>
#include <span>

#include "cuda/gpu.hpp"

namespace gpuprobe {

inline constexpr std::size_t most_timed_samples = 24;

struct TimedLaunch {
    /// Queued just before, to put the caches into the same state each time.
    std::function<void()> prepare;
    std::function<void()> launch;
    /// Queued just after.
    std::function<void()> finish = [] {};
};

/// The least of some times, and how far the second least is above it.
struct LeastTime {
    double ms = missing;
    double gap_ms = missing;
    std::vector<double> all_ms{};  ///< in the order taken

    [[nodiscard]] double gb_per_s(double bytes) const { return 1e-6 * bytes / ms; }
    [[nodiscard]] double gap_share() const { return gap_ms / (ms + gap_ms); }
    [[nodiscard]] double spread_gb_per_s(double bytes) const {
        return gb_per_s(bytes) * gap_share();
    }
};

/// Of two times or more.
LeastTime least_of(std::vector<double> times_ms);

/// What another process took of those times: one that is 0.1 ms and a tenth above the least was
/// interrupted.
double lost_ms(const std::vector<double>& times);

/// By CUDA events, in a new order for each repeat, and more often where the times are unsteady.
/// If `clock_may_fall`, a long repeat need not be an interrupted one, and the caller must tell.
std::vector<LeastTime> time_launches(Gpu& gpu, std::span<const TimedLaunch> launches,
                                     std::int64_t seed, bool clock_may_fall = false);

}  // namespace gpuprobe
