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
    bool by_wgmma = false;
};

cudaError_t launch_roof(const Roof& roof);

/// The columns of B in one instruction, of which `fmas` is then a multiple.
inline constexpr int roof_mma_columns = 8;
inline constexpr int roof_wgmma_columns = 64;

/// Every element of that column of B. It repeats after eight.
__host__ __device__ constexpr int roof_weight(unsigned column) {
    return static_cast<int>(column * 5 % 8) * 2 - 5;
}

/// Takes the buffer as FP16 operands A, and multiplies each by `fmas` columns of B. The total is of
/// all the sums, as whole numbers.
cudaError_t launch_tensor_roof(const Roof& roof);

}  // namespace gpuprobe::kernels
