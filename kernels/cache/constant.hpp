#pragma once

#include "kernels/common/timed_loop.hpp"

/// A warp follows a ring through the lines of constant memory.
namespace gpuprobe::kernels {

inline constexpr int most_constant_bytes = 64 << 10;
inline constexpr int constant_line_bytes = 64;

__host__ __device__ constexpr BodyShape constant_shape(Body body) {
    return {1, body == Body::shorter ? 8 : 24};
}

struct ConstantChase {
    TimedLoop loop;
    /// Each word holds the byte offset of the same word in the ring's next line.
    const std::uint32_t* ring = nullptr;
    int lines = 0;  ///< all of which are read once before the loop
    /// Lane l starts at word l % addresses, and stores the offset where it ends.
    int addresses = 1;
};

cudaError_t launch_constant_chase(const ConstantChase& chase);

}  // namespace gpuprobe::kernels
