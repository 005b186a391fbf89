#pragma once

#include "kernels/common/timed_loop.hpp"

/// Chains of one instruction, in which each takes the result of the one before.
namespace gpuprobe::kernels {

enum class Operation : std::uint8_t {
    fp32_fma,       ///< x x + operand
    fp64_fma,       ///< likewise
    fp16x2_fma,     ///< likewise, in both halves
    int_add,        ///< x + the x before it + operand; with two terms ptxas would multiply too
    int_mul,        ///< x operand + 1
    exp2,           ///< 2 to the power of -x
    shuffle,        ///< the x of `shuffled_from(lane)`
    shared_atomic,  ///< adds x to a word of the chain's own, and takes what that held
    barrier,        ///< x counts the iterations
};

/// What `int_add` and `shared_atomic` take to have come before a chain's start.
inline constexpr std::uint32_t before_start = 1;

/// A cycle of 31 lanes, so that whole iterations do not bring the values back.
__host__ __device__ constexpr unsigned shuffled_from(unsigned lane) {
    return lane == 31 ? lane : (lane + 1) % 31;
}

__host__ __device__ constexpr BodyShape pipeline_shape(Body body) {
    if (body == Body::wide) {
        return {8, 64};
    }
    return {1, body == Body::shorter ? 32 : 96};
}

struct Pipeline {
    Operation operation = Operation::fp32_fma;
    TimedLoop loop;
    const std::uint64_t* starts = nullptr;  ///< the bits of x for each lane, chain by chain
    std::uint64_t operand = 0;
};

cudaError_t launch_pipeline(const Pipeline& pipeline);

}  // namespace gpuprobe::kernels
