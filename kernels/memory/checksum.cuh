#pragma once

#include <cstdint>

namespace gpuprobe::kernels {

/// Millions of atomics would show in a timing, so only an untimed launch is `verifying`. The
/// compiler cannot rule the other condition out, so a timed launch makes every load all the same.
__device__ __forceinline__ void add_to_total(std::uint64_t sum, bool verifying,
                                             unsigned long long* total) {
    if (verifying) {
        for (int lanes = 16; lanes > 0; lanes /= 2) {
            sum += __shfl_xor_sync(~0U, sum, lanes);
        }
        if (threadIdx.x % 32 == 0) {
            atomicAdd(total, sum);
        }
    } else if (sum == 0x4C957F2DU) {
        *total = sum;
    }
}

}  // namespace gpuprobe::kernels
