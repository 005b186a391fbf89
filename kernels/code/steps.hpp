#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

/// An elementwise kernel: it reads each word, takes it through some steps, and writes it.
namespace gpuprobe::kernels {

inline constexpr int steps_tile_bytes = 4096;

__host__ __device__ constexpr std::uint32_t stepped(std::uint32_t word, int steps) {
    for (int step = 0; step < steps; ++step) {
        word = word * word + 0x2C9277B5U;
    }
    return word;
}

/// `to` may be `from`.
cudaError_t launch_steps(const void* from, void* to, unsigned tiles, int steps);

}  // namespace gpuprobe::kernels
