#include "measure/gpu.hpp"

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

#include "cuda/devices.hpp"
#include "cuda/diagnosis.hpp"
#include "cuda/nvml.hpp"
#include "gpuprobe/statistics.hpp"

namespace gpuprobe {
namespace {

/// Longer than a time slice, so that another process that wants the GPU shows.
constexpr double look_ms = 3;

bool is_recent(std::chrono::steady_clock::time_point look) {
    return std::chrono::steady_clock::now() - look < std::chrono::milliseconds(40);
}

double mhz_of(const kernels::Watch& watch) {
    return 1e3 * static_cast<double>(watch.running_cycles) / static_cast<double>(watch.running_ns);
}

}  // namespace

const Device& Gpu::describe() {
    if (!device_) {
        const auto nvml_loaded = std::async(std::launch::async, nvml::load);
        device_ = describe_device(index_);
        nvml_loaded.wait();
    }
    return *device_;
}

const Device& Gpu::use() {
    const Device& device = describe();
    if (!is_open_) {
        open(device);
    }
    wait_for_clearing();
    if (!std::exchange(run_.begun, true)) {
        run_.power_limit_w =
            std::async(std::launch::async, nvml::power_limit_w, device.pci_address);
        // In a suite, the look that ended the run before serves for this one too.
        is_recent(last_look_) ? count_look() : look_at_health();
        warm_up(mhz_of(last_seen_));
    }
    return device;
}

int Gpu::attribute(cudaDeviceAttr attribute) {
    if (!attributes_.contains(attribute)) {
        int value = 0;
        cuda_check(cudaDeviceGetAttribute(&value, attribute, index_), "cudaDeviceGetAttribute");
        attributes_.emplace(attribute, value);
    }
    return attributes_.at(attribute);
}

double Gpu::pin_gb_per_s() {
    const double khz = attribute(cudaDevAttrMemoryClockRate);
    const double bus_bytes = attribute(cudaDevAttrGlobalMemoryBusWidth) / 8.0;
    // An integrated GPU gives a clock that is not its memory's.
    const bool is_known = khz * bus_bytes > 0 && attribute(cudaDevAttrIntegrated) == 0;
    return is_known ? 2e-6 * khz * bus_bytes : missing;
}

void Gpu::wait_for_clearing() {
    if (const auto bytes = static_cast<double>(std::exchange(freed_bytes_, 0)); bytes > 0) {
        const double gb_per_s = std::clamp(std::fmax(pin_gb_per_s(), 0) / 8, 25.0, 300.0);
        std::this_thread::sleep_until(freed_at_ +
                                      std::chrono::duration<double, std::nano>(bytes / gb_per_s));
    }
}

void Gpu::open(const Device& device) {
    int khz = 0;
    cudaError_t status = cudaSetDevice(index_);
    if (status == cudaSuccess) {
        status = kernels::launch_watch(0, watch_.zeroed(1));
    }
    if (status == cudaSuccess) {
        status = cudaDeviceGetAttribute(&khz, cudaDevAttrClockRate, index_);
    }
    if (status != cudaSuccess) {
        throw open_failure(status, device);
    }
    top_mhz_ = khz / 1e3;
    is_open_ = true;
}

/// A clock that is at its top, or where it settled for an earlier run, has nowhere to ramp to.
void Gpu::warm_up(double mhz) {
    if (is_same_clock(mhz, top_mhz_) || is_same_clock(mhz, steady_mhz_)) {
        return;
    }
    const double steady_mhz = wait_for_steady_clock(
        [this](double ms) { return mhz_of(watch(ms)); },
        // A GPU that stayed low for one run is not waited for at such length again.
        std::fmin(top_mhz_, steady_mhz_));
    steady_mhz_ = is_missing(steady_mhz) ? 0 : steady_mhz;
    // What the clock did before is no part of the measurement.
    run_.clocks_mhz.clear();
    look_at_health();
}

kernels::Watch Gpu::watch(double ms) {
    cuda_check(kernels::launch_watch(static_cast<std::uint64_t>(1e6 * ms), watch_.data()),
               "the health kernel");
    const kernels::Watch seen = watch_.download(1).front();
    if (seen.lost_ns == 0) {
        run_.longest_quiet_ms = std::max(run_.longest_quiet_ms, ms);
    }
    return seen;
}

void Gpu::look_at_health() {
    last_seen_ = watch(look_ms);
    last_look_ = std::chrono::steady_clock::now();
    count_look();
}

void Gpu::count_look() {
    run_.log.watched_ms += static_cast<double>(last_seen_.running_ns + last_seen_.lost_ns) / 1e6;
    run_.log.lost_ms += static_cast<double>(last_seen_.lost_ns) / 1e6;

    if (last_seen_.running_ns > 0) {
        observe_clock(mhz_of(last_seen_));
    }
}

void Gpu::keep_watch() {
    if (!is_recent(last_look_)) {
        look_at_health();
    }
}

double Gpu::unavoidable_loss(double launch_ms) {
    constexpr double shortest_slice_ms = 1;
    constexpr double longest_watch_ms = 50;
    constexpr int most_tries = 8;
    const double watch_ms = std::min(launch_ms, longest_watch_ms);
    // Once anything was lost, an earlier quiet spell says nothing of now.
    const double safe_ms = run_.log.lost_ms > 0 ? 0 : run_.longest_quiet_ms;
    double least = watch_ms > std::max(shortest_slice_ms, safe_ms) ? 1 : 0;
    for (int tries = 0; tries < most_tries && least > 0; ++tries) {
        const kernels::Watch seen = watch(watch_ms);
        const auto all_ns = static_cast<double>(seen.running_ns + seen.lost_ns);
        least = std::min(least, static_cast<double>(seen.lost_ns) / all_ns);
    }
    return least;
}

bool Gpu::meets_another_process() {
    constexpr double several_frames_ms = 50;
    return watch(several_frames_ms).lost_ns > 0;
}

void Gpu::hold_queue() {
    constexpr std::uint64_t hold_ns = 100'000;
    cuda_check(kernels::launch_watch(hold_ns, watch_.data()), "the health kernel");
}

double Gpu::highest_clock_mhz() const {
    return health_so_far().clock_max_mhz;
}

Health Gpu::health_so_far() const {
    Health health;
    if (!run_.begun) {
        return health;
    }
    health.watched_ms = run_.log.watched_ms;
    health.lost_ms = run_.log.lost_ms;
    health.retakes = run_.log.retakes;
    health.clock_drift = run_.log.clock_drift;
    if (const auto clocks = without_spikes(run_.clocks_mhz, top_mhz_); !clocks.empty()) {
        health.clock_mhz = median(clocks);
        health.clock_min_mhz = std::ranges::min(clocks);
        health.clock_max_mhz = std::ranges::max(clocks);
    }
    if (is_missing(health.clock_drift)) {
        health.clock_drift = (health.clock_max_mhz - health.clock_min_mhz) / health.clock_mhz;
    }
    return health;
}

Health Gpu::finish_run() {
    if (!run_.begun || !device_) {
        return {};
    }
    // The GPU should be busy when NVML is asked what holds its clock back.
    auto throttles = std::async(std::launch::async, nvml::throttle_reasons, device_->pci_address);
    look_at_health();
    Health health = health_so_far();
    health.throttle_reasons = throttles.get();
    health.power_limit_w = run_.power_limit_w.get();
    run_ = {};
    return health;
}

}  // namespace gpuprobe
