#pragma once

#include <cstdint>

/// The instructions that access shared memory, by the bytes of a lane's registers. One that the
/// architecture lacks is a trap; the host does not ask for it.
namespace gpuprobe::kernels {

// Volatile in PTX as well as in C++, or ptxas would merge the accesses and narrow the wide ones.

template <int Width>
__device__ __forceinline__ std::uint32_t load(std::uint32_t address) {
    uint4 v;
    // NOLINTNEXTLINE(bugprone-branch-clone): it does not read the text of an asm
    if constexpr (Width == 1) {
        asm volatile("ld.volatile.shared.u8 %0, [%1];" : "=r"(v.x) : "r"(address) : "memory");
    } else if constexpr (Width == 2) {
        asm volatile("ld.volatile.shared.u16 %0, [%1];" : "=r"(v.x) : "r"(address) : "memory");
    } else if constexpr (Width == 4) {
        asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(v.x) : "r"(address) : "memory");
    } else if constexpr (Width == 8) {
        asm volatile("ld.volatile.shared.v2.u32 {%0, %1}, [%2];"
                     : "=r"(v.x), "=r"(v.y)
                     : "r"(address)
                     : "memory");
    } else {
        asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                     : "r"(address)
                     : "memory");
    }
    return v.x;
}

template <int Width>
__device__ __forceinline__ void store(std::uint32_t address, uint4 v) {
    // NOLINTNEXTLINE(bugprone-branch-clone): it does not read the text of an asm
    if constexpr (Width == 1) {
        asm volatile("st.volatile.shared.u8 [%0], %1;" ::"r"(address), "r"(v.x) : "memory");
    } else if constexpr (Width == 2) {
        asm volatile("st.volatile.shared.u16 [%0], %1;" ::"r"(address), "r"(v.x) : "memory");
    } else if constexpr (Width == 4) {
        asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(address), "r"(v.x) : "memory");
    } else if constexpr (Width == 8) {
        asm volatile("st.volatile.shared.v2.u32 [%0], {%1, %2};" ::"r"(address), "r"(v.x), "r"(v.y)
                     : "memory");
    } else {
        asm volatile("st.volatile.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(v.x),
                     "r"(v.y), "r"(v.z), "r"(v.w)
                     : "memory");
    }
}

// NOLINTBEGIN(bugprone-branch-clone): it does not read the text of an asm

template <int Width>
__device__ __forceinline__ void exchange(std::uint32_t address, uint4 v) {
    if constexpr (Width == 4) {
        asm volatile("atom.shared.exch.b32 _, [%0], %1;" ::"r"(address), "r"(v.x) : "memory");
    } else {
        asm volatile("atom.shared.exch.b64 _, [%0], %1;" ::"r"(address),
                     "l"(std::uint64_t{v.y} << 32 | v.x)
                     : "memory");
    }
}

template <int Width>
__device__ __forceinline__ void copy_async([[maybe_unused]] std::uint32_t address,
                                           [[maybe_unused]] const void* source) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(source), "n"(Width)
                 : "memory");
#else
    __trap();
#endif
}

__device__ __forceinline__ void await_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// The text of an asm must be a literal, so a macro gives each form its .trans.
#define GPUPROBE_MATRIX_ASM(head, ...)                                  \
    if constexpr (Transposes) {                                         \
        asm volatile(head ".trans.shared.b16 " __VA_ARGS__ : "memory"); \
    } else {                                                            \
        asm volatile(head ".shared.b16 " __VA_ARGS__ : "memory");       \
    }

template <int Width, bool Transposes>
__device__ __forceinline__ uint4 load_matrices(std::uint32_t address) {
    uint4 v{};
    if constexpr (Width == 4) {
        GPUPROBE_MATRIX_ASM("ldmatrix.sync.aligned.m8n8.x1",
                            "{%0}, [%1];" : "=r"(v.x) : "r"(address))
    } else if constexpr (Width == 8) {
        GPUPROBE_MATRIX_ASM("ldmatrix.sync.aligned.m8n8.x2", "{%0, %1}, [%2];" : "=r"(v.x),
                            "=r"(v.y) : "r"(address))
    } else {
        GPUPROBE_MATRIX_ASM("ldmatrix.sync.aligned.m8n8.x4", "{%0, %1, %2, %3}, [%4];" : "=r"(v.x),
                            "=r"(v.y), "=r"(v.z), "=r"(v.w) : "r"(address))
    }
    return v;
}

template <int Width, bool Transposes>
__device__ __forceinline__ void store_matrices([[maybe_unused]] std::uint32_t address,
                                               [[maybe_unused]] uint4 v) {
#if __CUDA_ARCH__ >= 900
    if constexpr (Width == 4) {
        GPUPROBE_MATRIX_ASM("stmatrix.sync.aligned.m8n8.x1", "[%0], {%1};" ::"r"(address), "r"(v.x))
    } else if constexpr (Width == 8) {
        GPUPROBE_MATRIX_ASM("stmatrix.sync.aligned.m8n8.x2", "[%0], {%1, %2};" ::"r"(address),
                            "r"(v.x), "r"(v.y))
    } else {
        GPUPROBE_MATRIX_ASM("stmatrix.sync.aligned.m8n8.x4",
                            "[%0], {%1, %2, %3, %4};" ::"r"(address), "r"(v.x), "r"(v.y), "r"(v.z),
                            "r"(v.w))
    }
#else
    __trap();
#endif
}

#undef GPUPROBE_MATRIX_ASM
// NOLINTEND(bugprone-branch-clone)

/// Of the matrix of 8 x 8 halves that the warp holds in that register.
template <bool Transposes>
__device__ __forceinline__ std::uint32_t transposed_if(std::uint32_t part) {
    if constexpr (Transposes) {
        asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(part));
    }
    return part;
}

}  // namespace gpuprobe::kernels
