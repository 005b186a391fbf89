#include "probes/compute/clocked_timing.hpp"

#include <numeric>

#include "gpuprobe/statistics.hpp"
#include "kernels/common/timed_loop.hpp"

namespace gpuprobe {
namespace {

using kernels::Stamp;
using kernels::stamped_sms;

/// Before and after.
constexpr std::size_t sample_stamps = std::size_t{2} * stamped_sms;
constexpr std::size_t launch_stamps = most_timed_samples * sample_stamps;

double mhz_between(std::span<const Stamp> stamps) {
    std::vector<double> clocks;
    for (std::size_t sm = 0; sm < stamped_sms; ++sm) {
        const Stamp& before = stamps[sm];
        if (const Stamp& after = stamps[stamped_sms + sm]; before.ns > 0 && after.ns > before.ns) {
            clocks.push_back(1e3 * static_cast<double>(after.cycles - before.cycles) /
                             static_cast<double>(after.ns - before.ns));
        }
    }
    return median(clocks);
}

}  // namespace

std::vector<ClockedTime> time_with_clocks(Gpu& gpu, std::span<const TimedLaunch> launches,
                                          std::int64_t seed, bool sustained) {
    const int sms = gpu.use().sms;
    DeviceBuffer<Stamp> stamps;
    stamps.zeroed(launches.size() * launch_stamps);
    std::vector<std::size_t> taken(launches.size());
    std::vector<TimedLaunch> stamped;
    for (std::size_t i = 0; i < launches.size(); ++i) {
        const auto stamp = [&, i] {
            Stamp* const next = stamps.data() + i * launch_stamps + taken[i]++ * stamped_sms;
            cuda_check(kernels::launch_stamps(sms, next), "the launch that reads the clocks");
        };
        const auto prepare = [&, i, stamp] {
            launches[i].prepare();
            stamp();
        };
        stamped.push_back({prepare, launches[i].launch, stamp});
    }
    const std::vector<LeastTime> times = time_launches(gpu, stamped, seed, true);
    const std::vector<Stamp> all = stamps.download(launches.size() * launch_stamps);
    std::vector<ClockedTime> clocked;
    for (std::size_t i = 0; i < times.size(); ++i) {
        const std::vector<double>& ms = times[i].all_ms;
        std::vector<std::size_t> rising = first_indices(ms.size());
        std::ranges::sort(rising, {}, [&](std::size_t sample) { return ms[sample]; });
        const std::size_t sample = rising[sustained ? ms.size() / 2 : 0];
        std::vector<double> mhz;
        for (std::size_t first = i * launch_stamps; mhz.size() < ms.size();
             first += sample_stamps) {
            mhz.push_back(mhz_between(std::span(all).subspan(first, sample_stamps)));
        }
        clocked.push_back(
            {{ms[sample], std::max(sustained ? middle_range(ms) : 0, times[i].gap_ms)},
             mhz[sample]});
        // A repeat that is long only for its clock was not interrupted.
        std::vector<double> at_one_clock;
        std::ranges::transform(
            ms, mhz, std::back_inserter(at_one_clock),
            [&](double time, double clock) { return time * std::fmin(clock / mhz[sample], 2); });
        gpu.observe_time(std::reduce(ms.begin(), ms.end()),
                         std::min(lost_ms(ms), lost_ms(at_one_clock)));
    }
    // Each figure has its own clock, so none is spoiled by another's being different.
    gpu.observe_drift(0);
    return clocked;
}

}  // namespace gpuprobe
