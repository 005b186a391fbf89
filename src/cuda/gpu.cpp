#include "cuda/gpu.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <utility>

#include "cuda/devices.hpp"
#include "cuda/diagnosis.hpp"
#include "cuda/nvml.hpp"
#include "gpuprobe/statistics.hpp"

namespace gpuprobe {
namespace {

/// Longer than a time slice, so that another process that wants the GPU shows.
constexpr std::uint64_t look_ns = 3'000'000;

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
    if (!std::exchange(run_.begun, true)) {
        run_.health.watched_ms = 0;
        run_.health.lost_ms = 0;
        run_.power_limit_w =
            std::async(std::launch::async, nvml::power_limit_w, device.pci_address);
        look_at_health();
    }
    return device;
}

void Gpu::open(const Device& device) {
    cudaError_t status = cudaSetDevice(index_);
    if (status == cudaSuccess) {
        status = kernels::launch_watch(0, watch_.zeroed(1));
    }
    if (status != cudaSuccess) {
        throw open_failure(status, device);
    }
    is_open_ = true;
}

kernels::Watch Gpu::watch(std::uint64_t duration_ns) {
    cuda_check(kernels::launch_watch(duration_ns, watch_.data()), "the health kernel");
    return watch_.download(1).front();
}

void Gpu::look_at_health() {
    const kernels::Watch seen = watch(look_ns);
    observe_time(static_cast<double>(seen.running_ns + seen.lost_ns) / 1e6,
                 static_cast<double>(seen.lost_ns) / 1e6);
    if (seen.running_ns > 0) {
        observe_clock(mhz_of(seen));
    }
}

double Gpu::unavoidable_loss(double launch_ms) {
    constexpr double shortest_slice_ms = 1;
    constexpr double longest_watch_ms = 50;
    constexpr int most_tries = 8;
    double least = launch_ms > shortest_slice_ms ? 1 : 0;
    for (int tries = 0; tries < most_tries && least > 0; ++tries) {
        const kernels::Watch seen =
            watch(static_cast<std::uint64_t>(1e6 * std::min(launch_ms, longest_watch_ms)));
        const auto all_ns = static_cast<double>(seen.running_ns + seen.lost_ns);
        least = std::min(least, static_cast<double>(seen.lost_ns) / all_ns);
    }
    return least;
}

void Gpu::warm_up() {
    constexpr std::uint64_t step_ns = 10'000'000;
    constexpr int most_steps = 20;
    double previous = 0;
    for (int step = 0; step < most_steps; ++step) {
        const double mhz = mhz_of(watch(step_ns));
        if (std::abs(mhz - previous) < 0.005 * mhz) {
            return;
        }
        previous = mhz;
    }
}

void Gpu::hold_queue() {
    constexpr std::uint64_t hold_ns = 100'000;
    cuda_check(kernels::launch_watch(hold_ns, watch_.data()), "the health kernel");
}

double Gpu::highest_clock_mhz() const {
    return run_.clocks_mhz.empty() ? missing : std::ranges::max(run_.clocks_mhz);
}

void Gpu::observe_drift(double drift) {
    run_.health.clock_drift = std::fmax(run_.health.clock_drift, drift);
}

void Gpu::observe_time(double watched_ms, double lost_ms) {
    run_.health.watched_ms += watched_ms;
    run_.health.lost_ms += lost_ms;
}

Health Gpu::finish_run() {
    if (!run_.begun || !device_) {
        return {};
    }
    Health& health = run_.health;
    // The GPU should be busy when NVML is asked what holds its clock back.
    auto throttles = std::async(std::launch::async, nvml::throttle_reasons, device_->pci_address);
    look_at_health();
    health.throttle_reasons = throttles.get();
    health.power_limit_w = run_.power_limit_w.get();
    if (!run_.clocks_mhz.empty()) {
        health.clock_mhz = median(run_.clocks_mhz);
        health.clock_min_mhz = std::ranges::min(run_.clocks_mhz);
        health.clock_max_mhz = std::ranges::max(run_.clocks_mhz);
    }
    if (is_missing(health.clock_drift)) {
        health.clock_drift = (health.clock_max_mhz - health.clock_min_mhz) / health.clock_mhz;
    }
    return std::exchange(run_, {}).health;
}

}  // namespace gpuprobe
