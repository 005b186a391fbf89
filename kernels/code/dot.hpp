#pragma once

#include <cmath>

#include "kernels/common/timed_loop.hpp"

/// A dot product of 64 terms, each a weight times the result of the product before.
namespace gpuprobe::kernels {

inline constexpr int dot_terms = 64;
inline constexpr int dot_weights = 32;
inline constexpr int most_accumulators = 16;
/// In place of a count of accumulators: the terms are added pair by pair.
inline constexpr int as_tree = dot_weights;

__host__ __device__ constexpr BodyShape dot_shape(Body body) {
    return {1, body == Body::shorter ? 1 : 3};
}

struct Dot {
    TimedLoop loop{};
    int accumulators = 1;
    float weights[dot_weights] = {};  // NOLINT(*-c-arrays): the kernel reads them
};

/// The host runs the same steps. Every product is an FMA, so that no compiler may fuse others.
__host__ __device__ inline float dot_product(const Dot& dot, int accumulators, float x) {
    float sums[as_tree] = {};  // NOLINT(*-c-arrays): likewise
#ifdef __CUDA_ARCH__
#define GPUPROBE_UNROLL _Pragma("unroll")
#else
#define GPUPROBE_UNROLL
#endif
    GPUPROBE_UNROLL
    for (int i = 0; i < dot_terms; ++i) {
        sums[i % accumulators] = fmaf(dot.weights[i % dot_weights], x, sums[i % accumulators]);
    }
    // A tree halves its sums again and again. Accumulators are added one after another.
    int half = as_tree / 2;
    GPUPROBE_UNROLL
    for (int last = accumulators - 1; last > 0; --last) {
        half = last < half ? half / 2 : half;
        sums[accumulators == as_tree ? last - half : 0] += sums[last];
    }
#undef GPUPROBE_UNROLL
    return sums[0];
}

/// Each thread starts at 1, and stores the bits of its last result.
cudaError_t launch_dot(const Dot& dot);

}  // namespace gpuprobe::kernels
