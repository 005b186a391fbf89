#pragma once

#include "kernels/common/timed_loop.hpp"

/// Coalesced reads of 4 bytes a lane that all hit L1, by one of its three paths.
namespace gpuprobe::kernels {

enum class ReadPath : std::uint8_t { texture, plain, read_only };

inline constexpr int hit_chains = 4;
inline constexpr int hit_words = 1024 * hit_chains;

__host__ __device__ constexpr BodyShape hits_shape(Body /*body*/) {
    return {hit_chains, 8};
}

/// Chain c of thread t starts at word 1024 c + t, and each word holds the index of the next.
struct Hits {
    TimedLoop loop;
    ReadPath path = ReadPath::plain;
    const std::uint32_t* words = nullptr;
    cudaTextureObject_t texture = 0;  ///< of those words
};

cudaError_t launch_hits(const Hits& hits);

}  // namespace gpuprobe::kernels
