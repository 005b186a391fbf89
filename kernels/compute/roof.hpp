#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

/// Reads a buffer once, and takes each element through x x + addend some number of times.
namespace gpuprobe::kernels {

inline constexpr std::int64_t roof_tile_bytes = 16 << 10;

struct Roof {
    int element_bytes = 4;  ///< FP32 or FP64
    int fmas = 0;           ///< for each element
    double addend = 0;
    const void* from = nullptr;
    unsigned tiles = 0;
    /// Adds to `total` all the results, as 8-byte words.
    bool verifying = false;
    unsigned long long* total = nullptr;
};

cudaError_t launch_roof(const Roof& roof);

}  // namespace gpuprobe::kernels
