#include "cuda/gpu.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <utility>

#include "core/statistics.hpp"
#include "cuda/devices.hpp"
#include "cuda/diagnosis.hpp"
#include "cuda/nvml.hpp"

namespace gpuprobe {
namespace {

/// Longer than a time slice, so that another process that wants the GPU shows.
constexpr std::uint64_t look_ns = 3'000'000;

double mhz_of(const kernels::Watch& watch) {
    return 1e3 * static_cast<double>(watch.running_cycles) / static_cast<double>(watch.running_ns);
}

}  // namespace

const Device& Gpu::use() {
    if (!device_) {
        device_ = open();
    }
    if (!std::exchange(run_.begun, true)) {
        look_at_health();
    }
    return *device_;
}

Device Gpu::open() {
    const auto nvml_loaded = std::async(std::launch::async, nvml::load);
    Device device = describe_device(index_);
    cudaError_t status = cudaSetDevice(index_);
    if (status == cudaSuccess) {
        status = kernels::launch_watch(0, watch_.zeroed(1));
    }
    if (status != cudaSuccess) {
        throw open_failure(status, device);
    }
    return device;
}

kernels::Watch Gpu::watch(std::uint64_t duration_ns) {
    cuda_check(kernels::launch_watch(duration_ns, watch_.data()), "the health kernel");
    return watch_.download(1).front();
}

void Gpu::look_at_health() {
    const kernels::Watch seen = watch(look_ns);
    run_.watched.running_ns += seen.running_ns;
    run_.watched.lost_ns += seen.lost_ns;
    if (seen.running_ns > 0) {
        observe_clock(mhz_of(seen));
    }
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

void Gpu::observe_drift(double drift) {
    run_.health.clock_drift = std::fmax(run_.health.clock_drift, drift);
}

Health Gpu::finish_run() {
    if (!run_.begun || !device_) {
        return {};
    }
    Health& health = run_.health;
    // NVML takes as long to answer as the look does, and the GPU should be busy when it is asked.
    auto asked = std::async(std::launch::async, [&health, &address = device_->pci_address] {
        health.throttle_reasons = nvml::throttle_reasons(address);
        health.power_limit_w = nvml::power_limit_w(address);
    });
    look_at_health();
    asked.get();
    health.lost_ms = static_cast<double>(run_.watched.lost_ns) / 1e6;
    health.watched_ms = health.lost_ms + static_cast<double>(run_.watched.running_ns) / 1e6;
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
