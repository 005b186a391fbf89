#pragma once

#include <cstdint>

namespace gpuprobe::kernels {

/// A global load that passes L1 by. Clang, which lints the kernels, has no __ldcg for it.
__device__ __forceinline__ std::uint64_t load_from_l2(const std::uint64_t* word) {
    std::uint64_t value = 0;
    asm volatile("ld.global.cg.u64 %0, [%1];" : "=l"(value) : "l"(__cvta_generic_to_global(word)));
    return value;
}

/// tex1Dfetch of a texture of 4-byte words, which the compiler may not move or merge.
__device__ __forceinline__ std::uint32_t fetch_word(std::uint64_t texture, std::uint32_t index) {
    asm volatile("{ .reg .b32 y, z, w; tex.1d.v4.u32.s32 {%0, y, z, w}, [%1, {%0}]; }"
                 : "+r"(index)
                 : "l"(texture)
                 : "memory");
    return index;
}

}  // namespace gpuprobe::kernels
