#include "kernels/health/watch.hpp"

#include "kernels/common/timers.cuh"

namespace gpuprobe::kernels {
namespace {

// Ends the spin even if %globaltimer stands still: a fifth of a second or so.
constexpr std::uint64_t deadline_cycles = 300'000'000;

__global__ void watch_clocks(std::uint64_t duration_ns, Watch* out) {
    Watch watch{};
    std::uint64_t last_ns = read_nanoseconds();
    std::uint64_t last_cycles = read_cycles();
    while (watch.running_ns + watch.lost_ns < duration_ns &&
           watch.running_cycles < deadline_cycles) {
        const std::uint64_t ns = read_nanoseconds();
        const std::uint64_t cycles = read_cycles();
        // A gap may open between the two readings, so each clock is asked. No SM runs at 8 GHz.
        if (ns - last_ns > gap_ns || cycles - last_cycles > 8 * gap_ns) {
            watch.lost_ns += ns - last_ns;
        } else {
            watch.running_ns += ns - last_ns;
            watch.running_cycles += cycles - last_cycles;
        }
        last_ns = ns;
        last_cycles = cycles;
    }
    *out = watch;
}

}  // namespace

cudaError_t launch_watch(std::uint64_t duration_ns, Watch* watch) {
    watch_clocks<<<1, 1>>>(duration_ns, watch);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
