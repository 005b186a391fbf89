#include "kernels/compute/pipeline.hpp"

#include <array>
#include <type_traits>

#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

/// `other` is what an operation keeps beside x: an earlier x, a lane or an address.
template <Operation Op, class Bits>
__device__ __forceinline__ void step(Bits& x, std::uint32_t& other, Bits operand) {
    // NOLINTBEGIN(bugprone-branch-clone): it does not read the text of an asm
    if constexpr (Op == Operation::fp32_fma) {
        asm volatile("fma.rn.f32 %0, %0, %0, %1;" : "+r"(x) : "r"(operand));
    } else if constexpr (Op == Operation::fp64_fma) {
        asm volatile("fma.rn.f64 %0, %0, %0, %1;" : "+l"(x) : "l"(operand));
    } else if constexpr (Op == Operation::fp16x2_fma) {
        asm volatile("fma.rn.f16x2 %0, %0, %0, %1;" : "+r"(x) : "r"(operand));
    } else if constexpr (Op == Operation::int_add) {
        const std::uint32_t earlier = other;
        other = x;
        asm volatile("add.u32 %0, %0, %1; add.u32 %0, %0, %2;"
                     : "+r"(x)
                     : "r"(earlier), "r"(operand));
    } else if constexpr (Op == Operation::int_mul) {
        asm volatile("mad.lo.u32 %0, %0, %1, 1;" : "+r"(x) : "r"(operand));
    } else if constexpr (Op == Operation::exp2) {
        asm volatile("neg.f32 %0, %0; ex2.approx.ftz.f32 %0, %0;" : "+r"(x));
    } else if constexpr (Op == Operation::shuffle) {
        asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(x) : "r"(other));
    } else if constexpr (Op == Operation::shared_atomic) {
        asm volatile("atom.shared.add.u32 %0, [%1], %0;" : "+r"(x) : "r"(other) : "memory");
    } else {
        asm volatile("bar.sync 0;" ::: "memory");
    }
    // NOLINTEND(bugprone-branch-clone)
}

template <Operation Op, Body Of>
__global__ void __launch_bounds__(1024) compute_pipeline(Pipeline pipeline) {
    using Bits = std::conditional_t<Op == Operation::fp64_fma, std::uint64_t, std::uint32_t>;
    constexpr int chains = pipeline_shape(Of).chains;
    constexpr int length = pipeline_shape(Of).length;
    extern __shared__ std::uint32_t words[];
    const unsigned lane = threadIdx.x % 32;
    Bits x[chains];
    std::uint32_t other[chains];
#pragma unroll
    for (int chain = 0; chain < chains; ++chain) {
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it cannot work out `chains`
        x[chain] = static_cast<Bits>(pipeline.starts[chain * 32 + lane]);
        other[chain] = Op == Operation::shuffle ? shuffled_from(lane) : before_start;
        if constexpr (Op == Operation::shared_atomic) {
            std::uint32_t* const word = words + std::ptrdiff_t{chain} * 1024 + threadIdx.x;
            *word = before_start;
            other[chain] = static_cast<std::uint32_t>(__cvta_generic_to_shared(word));
        }
    }
    time_loop(pipeline.loop, [&] {
#pragma unroll
        for (int i = 0; i < length * chains; ++i) {
            step<Op>(x[i % chains], other[i % chains], static_cast<Bits>(pipeline.operand));
        }
        x[0] += Op == Operation::barrier ? 1 : 0;
    });
    std::uint64_t result = 0;
#pragma unroll
    for (const Bits value : x) {
        // The host cannot fold an approximation bit for bit, so it gets the largest.
        result = Op == Operation::exp2 ? max(result, std::uint64_t{value}) : folded(result, value);
    }
    store_result(pipeline.loop, result);
}

template <Operation Op>
cudaError_t launch_of(const Pipeline& pipeline) {
    return launch_body(pipeline, compute_pipeline<Op, Body::shorter>,
                       compute_pipeline<Op, Body::longer>, compute_pipeline<Op, Body::wide>);
}

}  // namespace

cudaError_t launch_pipeline(const Pipeline& pipeline) {
    constexpr std::array launchers{
        launch_of<Operation::fp32_fma>,   launch_of<Operation::fp64_fma>,
        launch_of<Operation::fp16x2_fma>, launch_of<Operation::int_add>,
        launch_of<Operation::int_mul>,    launch_of<Operation::exp2>,
        launch_of<Operation::shuffle>,    launch_of<Operation::shared_atomic>,
        launch_of<Operation::barrier>};
    return launchers.at(static_cast<std::size_t>(pipeline.operation))(pipeline);
}

}  // namespace gpuprobe::kernels
