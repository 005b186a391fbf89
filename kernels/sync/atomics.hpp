#pragma once

#include "kernels/common/timed_loop.hpp"

/// Atomics of lanes that share their addresses or have their own. A word starts at 1, and an
/// operand at 2. In a chain each result is the next operand; the wide body leaves its results
/// unused.
namespace gpuprobe::kernels {

enum class AtomicForm : std::uint8_t {
    add_u32,
    add_u64,
    add_f32,
    add_f64,
    add_f16x2,
    max_u32,
    exch_u32,
    cas_u32
};

/// What `cas_u32` writes where the word equals its operand.
inline constexpr std::uint32_t swapped_in = 3;

/// So short that three iterations stay exact even in FP16.
__host__ __device__ constexpr BodyShape atomic_shape(Body body) {
    if (body == Body::wide) {
        return {8, 1};
    }
    return {1, body == Body::shorter ? 2 : 4};
}

__host__ __device__ constexpr int bytes_of(AtomicForm form) {
    return form == AtomicForm::add_u64 || form == AtomicForm::add_f64 ? 8 : 4;
}

/// Each thread folds its last operand and then its word, as bits.
struct Atomics {
    TimedLoop loop;
    AtomicForm form = AtomicForm::add_u32;
    void* global = nullptr;  ///< null for shared memory
    int lanes = 1;           ///< that have one address
    int stride = 1;          ///< in elements, from one address to the next
    /// All warps have the same addresses. Otherwise each has 32 times `stride` elements of its own.
    bool is_common = false;
    std::uint64_t one = 1;  ///< in that type
    std::uint64_t two = 2;
};

cudaError_t launch_atomics(const Atomics& atomics);

}  // namespace gpuprobe::kernels
