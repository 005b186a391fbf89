#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace gpuprobe::kernels {

inline constexpr std::uint32_t line_bytes = 128;
inline constexpr std::uint32_t pointers_per_line = line_bytes / sizeof(std::uint64_t);

/// Lines of global memory in one scattered cycle. Each word points to the same word of the next
/// line.
struct Ring {
    std::uint64_t* words = nullptr;
    std::uint32_t lines = 0;  ///< a power of two
    bool cached = false;      ///< a race reads it all before it starts
};

/// The line at a place of the cycle. Each of these operations is one-to-one.
__host__ __device__ inline std::uint32_t line_at(std::uint32_t place, std::uint32_t lines) {
    std::uint32_t line = place * 0x9e3779b1U & (lines - 1);
    line ^= line >> 7U;
    return line * 0x85ebca6bU & (lines - 1);
}

cudaError_t launch_link(const Ring& ring, int blocks);

}  // namespace gpuprobe::kernels
