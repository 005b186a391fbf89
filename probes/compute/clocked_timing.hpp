#pragma once

#include "probes/common/launch_timing.hpp"

namespace gpuprobe {

struct ClockedTime : LeastTime {
    double mhz = missing;  ///< that this launch ran at
};

/// `time_launches`, with the clock read on either side of each launch, since heavy work throttles.
/// A `sustained` time is not the least but the median, with the range of the middle half as its
/// gap.
std::vector<ClockedTime> time_with_clocks(Gpu& gpu, std::span<const TimedLaunch> launches,
                                          std::int64_t seed, bool sustained = false);

}  // namespace gpuprobe
