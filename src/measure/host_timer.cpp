#include <chrono>

#include "gpuprobe/timers.hpp"
#include "measure/gpu.hpp"

namespace gpuprobe {

Estimate time_on_host(Bench& bench, const Action& action) {
    using Clock = std::chrono::steady_clock;
    // The host has noise of its own, so a sample is the least time within a short spell.
    constexpr std::chrono::microseconds spell{500};
    const auto take_round = [&](const std::vector<std::size_t>& /*points*/, int /*round*/) {
        double least_ms = missing;
        const Clock::time_point until = Clock::now() + spell;
        for (Clock::time_point start = Clock::now(); is_missing(least_ms) || start < until;) {
            action();
            cuda_check(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize");
            const Clock::time_point end = Clock::now();
            least_ms =
                std::fmin(least_ms, std::chrono::duration<double, std::milli>(end - start).count());
            start = end;
        }
        return std::vector<Sample>{{least_ms}};
    };
    bench.device();
    bench.gpu().keep_watch();
    return bench.sample(1, take_round, {.steady = {0, 0.02}}).front();
}

}  // namespace gpuprobe
