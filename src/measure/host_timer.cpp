#include <chrono>

#include "gpuprobe/timers.hpp"
#include "measure/gpu.hpp"

namespace gpuprobe {

Estimate time_on_host(Bench& bench, const Action& action) {
    using Clock = std::chrono::steady_clock;
    // The host has noise of its own, so a sample is the least time within a spell. That lasts for
    // some calls, unless they are long.
    constexpr std::chrono::microseconds least_spell{500};
    constexpr std::chrono::microseconds long_spell{3000};
    constexpr int least_calls = 8;
    const auto take_round = [&](const std::vector<std::size_t>& /*points*/, int /*round*/) {
        double least_ms = missing;
        const Clock::time_point first = Clock::now();
        Clock::time_point start = first;
        for (int calls = 0; start - first < (calls < least_calls ? long_spell : least_spell);
             ++calls) {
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
