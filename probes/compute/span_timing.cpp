#include "probes/compute/span_timing.hpp"

#include <bit>

#include "gpuprobe/statistics.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t least_samples = 6;
constexpr std::size_t most_samples = 24;
constexpr double launch_cycles = 300'000;
constexpr int most_threads = 1024;

Readings summary_of(std::vector<Reading> all) {
    std::ranges::sort(all, {}, &Reading::cycles);
    const double least = all.at(0).cycles;
    std::vector<double> ns;
    std::vector<double> mhz;
    for (const Reading& one : all) {
        if (one.cycles <= 1.02 * least) {
            ns.push_back(one.ns);
            mhz.push_back(one.mhz);
        }
    }
    return {least, all.at(1).cycles - least, median(ns), middle_range(ns), median(mhz)};
}

}  // namespace

Reading reading_of(std::span<const kernels::Span> spans) {
    std::vector<double> cycles;
    double all_cycles = 0;
    double all_ns = 0;
    std::uint64_t first_ns = UINT64_MAX;
    std::uint64_t last_ns = 0;
    for (const kernels::Span& span : spans) {
        all_cycles += cycles.emplace_back(span.end.cycles - span.start.cycles);
        all_ns += static_cast<double>(span.end.ns - span.start.ns);
        first_ns = std::min(first_ns, span.start.ns);
        last_ns = std::max(last_ns, span.end.ns);
    }
    return {median(cycles), static_cast<double>(last_ns - first_ns),
            all_ns > 0 ? 1e3 * all_cycles / all_ns : missing};
}

std::vector<Readings> take_readings(Gpu& gpu, std::span<const std::function<Reading()>> launches,
                                    std::int64_t seed, double steady_share) {
    std::vector<std::vector<Reading>> all(launches.size());
    std::vector<Readings> summaries(launches.size());
    std::vector<std::size_t> wanting = first_indices(launches.size());
    for (std::size_t samples = 1; !wanting.empty(); ++samples) {
        for (const std::size_t i : shuffled(wanting, seed++)) {
            all[i].push_back(launches[i]());
        }
        if (samples >= least_samples) {
            gpu.count_retakes(samples > least_samples ? std::ssize(wanting) : 0);
            std::erase_if(wanting, [&](std::size_t i) {
                summaries[i] = summary_of(all[i]);
                return samples == most_samples || summaries[i].gap_share() <= steady_share;
            });
        }
    }
    return summaries;
}

LapTimer::LapTimer(const Device& device)
    : plain_{.blocks = device.sms,
             .shared_bytes = static_cast<int>(device.shared_bytes_per_block)} {
    plain_.spans = spans_.zeroed(device.sms);
    plain_.results = results_.zeroed(static_cast<std::size_t>(device.sms) * most_threads);
}

kernels::TimedLoop LapTimer::laps_for(const Launcher& launcher, kernels::Body body, int threads) {
    kernels::TimedLoop laps = plain_;
    laps.body = body;
    laps.threads = threads;
    laps.count = 4;
    const double cycles = std::min(read(launcher, laps).cycles, read(launcher, laps).cycles);
    const double fitting = std::clamp(launch_cycles * laps.count / cycles, 2.0, 8192.0);
    laps.count = static_cast<int>(std::bit_floor(static_cast<unsigned>(fitting)));
    return laps;
}

Reading LapTimer::read(const Launcher& launcher, const kernels::TimedLoop& laps, double heat_ms) {
    const auto launch = [&](int times) {
        for (int i = 0; i < times; ++i) {
            cuda_check(launcher(laps), "the launch of a timed loop");
        }
        return reading_of(spans_.download(laps.blocks));
    };
    const Reading first = launch(1);
    return heat_ms > 0 ? launch(1 + static_cast<int>(1e6 * heat_ms / std::max(first.ns, 1e4)))
                       : first;
}

std::vector<std::uint64_t> LapTimer::results(const Launcher& launcher,
                                             const kernels::TimedLoop& laps) {
    const std::size_t threads = static_cast<std::size_t>(laps.blocks) * laps.threads;
    results_.zeroed(threads);
    cuda_check(launcher(laps), "the launch of a timed loop");
    return results_.download(threads);
}

void store_slope(Table& table, std::size_t row, const std::string& stem, const Readings& shorter,
                 const Readings& longer, double extra) {
    table.numbers(stem + "_cycles")[row] = (longer.cycles - shorter.cycles) / extra;
    table.numbers(stem + "_spread_cycles")[row] =
        std::max(shorter.gap_cycles, longer.gap_cycles) / extra;
}

}  // namespace gpuprobe
