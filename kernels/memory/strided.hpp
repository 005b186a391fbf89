#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace gpuprobe::kernels {

/// Access n loads the element (offset + n * stride) & mask, and neighbouring lanes make
/// neighbouring accesses.
struct Strided {
    const void* from = nullptr;
    int width_bytes = 4;         ///< 4, 8 or 16
    std::uint64_t accesses = 0;  ///< below 2^31
    std::uint64_t stride = 1;
    std::uint64_t offset = 0;
    std::uint64_t mask = ~std::uint64_t{0};
    /// Adds every 4-byte word that is read to `total`.
    bool verifying = false;
    unsigned long long* total = nullptr;
};

cudaError_t launch_strided(const Strided& strided);

}  // namespace gpuprobe::kernels
