#pragma once

#include "kernels/common/timed_loop.hpp"

namespace gpuprobe::kernels {

/// Divisions in a iteration.
__host__ __device__ constexpr int divisions(Body body) {
    return body == Body::shorter ? 4 : 12;
}

/// The host runs the same step, to check the kernel. The divisor is never zero.
template <class Word>
__host__ __device__ constexpr Word divided(Word x, Word dividend) {
    return dividend / (x | 1U) + x;
}

struct Divide {
    TimedLoop loop;
    int bits = 32;
    std::uint64_t dividend = 0;  ///< an argument, so that the compiler cannot work with its value
};

/// Each thread starts from its own index.
cudaError_t launch_divide(const Divide& divide);

}  // namespace gpuprobe::kernels
