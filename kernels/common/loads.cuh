#pragma once

#include <cstdint>

namespace gpuprobe::kernels {

/// A global load that passes L1 by. Clang, which lints the kernels, has no __ldcg for it.
__device__ __forceinline__ std::uint64_t load_from_l2(const std::uint64_t* word) {
    std::uint64_t value = 0;
    asm volatile("ld.global.cg.u64 %0, [%1];" : "=l"(value) : "l"(__cvta_generic_to_global(word)));
    return value;
}

}  // namespace gpuprobe::kernels
