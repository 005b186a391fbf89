#pragma once

#include <functional>

#include "cuda/gpu.hpp"
#include "kernels/common/timed_loop.hpp"

/// Launches that time themselves. They are short, so that another process leaves most of them
/// alone.
namespace gpuprobe {

/// What one launch showed.
struct Reading {
    double cycles = missing;
    double ns = missing;  ///< from the first block's start to the last one's end
    double mhz = missing;
};

/// Of blocks that each had an SM: the median one's cycles.
Reading reading_of(std::span<const kernels::Span> spans);

/// The least cycles of some readings. Time and clock are medians of those that came near it.
struct Readings {
    double cycles = missing;
    double gap_cycles = missing;  ///< to the second least
    double ns = missing;
    double spread_ns = missing;
    double mhz = missing;

    [[nodiscard]] double gap_share() const { return gap_cycles / (cycles + gap_cycles); }
};

/// In a new order for each repeat, and more often where the two least lie over `steady_share`
/// apart.
std::vector<Readings> take_readings(Gpu& gpu, std::span<const std::function<Reading()>> launches,
                                    std::int64_t seed, double steady_share = 0.002);

/// Runs kernels of `time_loop` with a block alone on every SM.
class LapTimer {
  public:
    using Launcher = std::function<cudaError_t(const kernels::TimedLoop&)>;

    explicit LapTimer(const Device& device);

    /// With as many laps, a power of two, as take about a tenth of a millisecond.
    [[nodiscard]] kernels::TimedLoop laps_for(const Launcher& launcher, kernels::Body body,
                                              int threads);

    /// After `heat_ms` of the same launch, without a pause.
    Reading read(const Launcher& launcher, const kernels::TimedLoop& laps, double heat_ms = 0);

    /// Launches it, and gives every thread's result.
    std::vector<std::uint64_t> results(const Launcher& launcher, const kernels::TimedLoop& laps);

  private:
    kernels::TimedLoop plain_;
    DeviceBuffer<kernels::Span> spans_;
    DeviceBuffer<std::uint64_t> results_;
};

/// Stores the cost of each of `extra` operations that the longer launch had over the shorter.
void store_slope(Table& table, std::size_t row, const std::string& stem, const Readings& shorter,
                 const Readings& longer, double extra);

}  // namespace gpuprobe
