#pragma once

#include <cstdint>
#include <future>
#include <optional>
#include <vector>

#include "gpuprobe/cuda/buffer.hpp"
#include "gpuprobe/result.hpp"
#include "kernels/health/watch.hpp"

namespace gpuprobe {

/// The GPU that a worker measures, and the health record of the run in progress.
class Gpu {
  public:
    explicit Gpu(int index) : index_(index) {}

    /// Asks the driver about the GPU without opening it. Throws as `use` does.
    const Device& describe();

    /// A probe calls this before any launch. The first call opens the GPU, and the first of each
    /// run looks at its health. Throws an Error with `Exit::no_gpu` that says what is missing.
    const Device& use();

    /// Spins until the clock has stopped ramping, or for a fifth of a second at most.
    void warm_up();

    /// Keeps the GPU busy for a moment, so that what is launched next is queued before it starts.
    void hold_queue();

    /// Watches the clock, and for another process, for a few milliseconds.
    void look_at_health();

    /// The share of a launch of that length that another process takes even at the best of times.
    /// A launch that outlasts a time slice is held up alike in every repeat, and so looks steady.
    double unavoidable_loss(double launch_ms);

    void observe_clock(double mhz) { run_.clocks_mhz.push_back(mhz); }
    /// Of those observed in this run.
    [[nodiscard]] double highest_clock_mhz() const;
    /// The relative change of the clock between timings that were compared with each other.
    void observe_drift(double drift);
    /// Of `watched_ms`, the GPU spent `lost_ms` on something else.
    void observe_time(double watched_ms, double lost_ms);
    void count_retakes(std::int64_t retakes) {
        run_.health.retakes += static_cast<double>(retakes);
    }

    /// Looks at the GPU's health once more, and ends the run.
    Health finish_run();

    /// Nothing, if no probe has used it.
    [[nodiscard]] const std::optional<Device>& device() const { return device_; }

  private:
    struct Run {
        bool begun = false;
        std::vector<double> clocks_mhz;
        std::future<double> power_limit_w;
        Health health;
    };

    void open(const Device& device);
    kernels::Watch watch(std::uint64_t duration_ns);

    int index_;
    bool is_open_ = false;
    std::optional<Device> device_;
    DeviceBuffer<kernels::Watch> watch_;
    Run run_;
};

}  // namespace gpuprobe
