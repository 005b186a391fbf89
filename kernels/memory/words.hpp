#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace gpuprobe::kernels {

inline constexpr std::uint32_t word_step = 0x9E3779B1U;

/// What a filled buffer holds in its 4-byte word `index`. Every bit keeps changing, so nothing can
/// compress it, and yet the host can add up any run of them without visiting each.
__host__ __device__ inline std::uint32_t word_at(std::uint64_t index, std::uint32_t salt) {
    return (static_cast<std::uint32_t>(index) + salt) * word_step;
}

}  // namespace gpuprobe::kernels
