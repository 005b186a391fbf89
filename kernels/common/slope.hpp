#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace gpuprobe::kernels {

/// Cycles or nanoseconds. An integer, because the compiler would schedule a conversion to float
/// inside the next timed region.
using Ticks = std::uint32_t;

/// How often a timing is repeated. Only its own spread asks for more, never its value.
struct Sampling {
    int least_samples;
    int most_samples;
    float steady_spread;  ///< ticks per operation
};

/// The two least of a series. A disturbance only ever adds time, so the least is the estimate,
/// and its distance from the second says whether it was seen again.
struct TwoLeast {
    Ticks least = UINT32_MAX;
    Ticks second = UINT32_MAX;

    __host__ __device__ void add(Ticks time) {
        const Ticks larger = time > least ? time : least;
        least = time < least ? time : least;
        second = larger < second ? larger : second;
    }
    [[nodiscard]] __host__ __device__ Ticks gap() const { return second - least; }
};

/// The cost of one operation from runs of two lengths, which cancels the timer's own cost.
struct Slope {
    float extra_operations = 1;  ///< in the longer run
    TwoLeast shorter{};
    TwoLeast longer{};
    int samples = 0;

    __host__ __device__ void add(Ticks shorter_time, Ticks longer_time) {
        shorter.add(shorter_time);
        longer.add(longer_time);
        ++samples;
    }
    [[nodiscard]] __host__ __device__ float cost() const {
        return (static_cast<float>(longer.least) - static_cast<float>(shorter.least)) /
               extra_operations;
    }
    [[nodiscard]] __host__ __device__ float spread() const { return gap() / extra_operations; }
    [[nodiscard]] __host__ __device__ bool wants_more(const Sampling& sampling) const {
        return samples < sampling.least_samples ||
               (samples < sampling.most_samples &&
                gap() > sampling.steady_spread * extra_operations);
    }

  private:
    [[nodiscard]] __host__ __device__ float gap() const {
        return static_cast<float>(shorter.gap() > longer.gap() ? shorter.gap() : longer.gap());
    }
};

}  // namespace gpuprobe::kernels
