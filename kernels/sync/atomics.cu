#include "kernels/sync/atomics.hpp"

#include <array>
#include <type_traits>

#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

// The text of an asm must be a literal.
#define ATOM(text, kind)                                                    \
    if constexpr (Shared) {                                                 \
        asm volatile("atom.shared." text                                    \
                     : "+" kind(x)                                          \
                     : "r"(static_cast<unsigned>(address)), "r"(swapped_in) \
                     : "memory");                                           \
    } else {                                                                \
        asm volatile("atom.global." text                                    \
                     : "+" kind(x)                                          \
                     : "l"(address), "r"(swapped_in)                        \
                     : "memory");                                           \
    }

/// ptxas makes a reduction of one whose result is not used.
template <AtomicForm Form, bool Shared, class Bits>
__device__ __forceinline__ Bits atomic(std::uint64_t address, Bits x) {
    // NOLINTBEGIN(bugprone-branch-clone): it does not read the text of an asm
    if constexpr (Form == AtomicForm::add_u32) {
        ATOM("add.u32 %0, [%1], %0;", "r")
    } else if constexpr (Form == AtomicForm::add_u64) {
        ATOM("add.u64 %0, [%1], %0;", "l")
    } else if constexpr (Form == AtomicForm::add_f32) {
        ATOM("add.f32 %0, [%1], %0;", "r")
    } else if constexpr (Form == AtomicForm::add_f64) {
        ATOM("add.f64 %0, [%1], %0;", "l")
    } else if constexpr (Form == AtomicForm::add_f16x2) {
        ATOM("add.noftz.f16x2 %0, [%1], %0;", "r")
    } else if constexpr (Form == AtomicForm::max_u32) {
        ATOM("max.u32 %0, [%1], %0;", "r")
    } else if constexpr (Form == AtomicForm::exch_u32) {
        ATOM("exch.b32 %0, [%1], %0;", "r")
    } else {
        ATOM("cas.b32 %0, [%1], %0, %2;", "r")
    }
    // NOLINTEND(bugprone-branch-clone)
    return x;
}

template <AtomicForm Form, bool Shared, Body Of>
__global__ void __launch_bounds__(1024) sync_atomic(Atomics work) {
    using Bits = std::conditional_t<bytes_of(Form) == 8, std::uint64_t, std::uint32_t>;
    extern __shared__ std::uint64_t shared_words[];
    // Small blocks lie as far apart as full ones, so that their words are in both halves of L2.
    const unsigned warp = (Shared ? 0 : 32 * blockIdx.x) + threadIdx.x / 32;
    const unsigned place = (work.is_common ? 0 : 32 * warp) + threadIdx.x % 32 / work.lanes;
    Bits* const plain =
        static_cast<Bits*>(Shared ? shared_words : work.global) + std::size_t{place} * work.stride;
    volatile Bits* const word = plain;
    const std::uint64_t address =
        Shared ? __cvta_generic_to_shared(plain) : __cvta_generic_to_global(plain);
    *word = static_cast<Bits>(work.one);
    auto x = static_cast<Bits>(work.two);
    time_loop(work.loop, [&] {
#pragma unroll
        for (int i = 0; i < atomic_shape(Of).chains * atomic_shape(Of).length; ++i) {
            const Bits old = atomic<Form, Shared>(address, x);
            x = Of == Body::wide ? x : old;
        }
    });
    store_result(work.loop, folded(x, *word));
}

template <AtomicForm Form, bool Shared>
cudaError_t launch_in(const Atomics& work) {
    return launch_body(work, sync_atomic<Form, Shared, Body::shorter>,
                       sync_atomic<Form, Shared, Body::longer>,
                       sync_atomic<Form, Shared, Body::wide>);
}

template <AtomicForm Form>
cudaError_t launch_of(const Atomics& work) {
    return work.global == nullptr ? launch_in<Form, true>(work) : launch_in<Form, false>(work);
}

}  // namespace

cudaError_t launch_atomics(const Atomics& atomics) {
    using enum AtomicForm;
    constexpr std::array launchers{launch_of<add_u32>,  launch_of<add_u64>,   launch_of<add_f32>,
                                   launch_of<add_f64>,  launch_of<add_f16x2>, launch_of<max_u32>,
                                   launch_of<exch_u32>, launch_of<cas_u32>};
    return launchers.at(static_cast<std::size_t>(atomics.form))(atomics);
}

}  // namespace gpuprobe::kernels
