#pragma once

#include "kernels/common/timed_loop.hpp"

/// Coalesced reads of 4 bytes a lane that all hit L1, by one of its three paths.
namespace gpuprobe::kernels {

enum class ReadPath : std::uint8_t { texture, plain, read_only };

/// An iteration reads so many words for each thread, a line apart, and none waits for another.
__host__ __device__ constexpr BodyShape hits_shape(Body /*body*/) {
    return {32, 1};
}

inline constexpr int hit_words = 1024 + 32 * hits_shape(Body::wide).chains;

/// Thread t starts at word t, and stores the sum of all that it read.
struct Hits {
    TimedLoop loop;
    ReadPath path = ReadPath::plain;
    const std::uint32_t* words = nullptr;
    cudaTextureObject_t texture = 0;  ///< of those words
    /// Each iteration's reads move on by this, or ptxas would make them once for all iterations.
    unsigned zero = 0;
};

cudaError_t launch_hits(const Hits& hits);

}  // namespace gpuprobe::kernels
