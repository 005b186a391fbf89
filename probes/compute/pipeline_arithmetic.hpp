#pragma once

#include "gpuprobe/model/small_float.hpp"
#include "gpuprobe/parallel.hpp"
#include "kernels/compute/pipeline.hpp"
#include "probes/compute/compute.hpp"

/// The data of the chains in kernels/compute/pipeline.hpp, and what the host makes of them.
namespace gpuprobe::compute {

using kernels::Operation;

inline float float_of(std::uint64_t bits) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

/// `value` in the operation's own type; `whole` for one on integers.
inline std::uint64_t bits_for(Operation operation, double value, double upper_half,
                              std::uint32_t whole) {
    switch (operation) {
        case Operation::fp32_fma:
        case Operation::exp2:
            return f32_format.encode(value);
        case Operation::fp64_fma:
            return std::bit_cast<std::uint64_t>(value);
        case Operation::fp16x2_fma:
            return f16_format.encode(value) | f16_format.encode(upper_half) << 16U;
        default:
            return whole;
    }
}

/// For the operations that keep to their own lane.
inline std::uint64_t after_step(Operation operation, std::uint64_t x, std::uint32_t& other,
                                std::uint64_t operand) {
    const auto word = static_cast<std::uint32_t>(x);
    const auto half = [&](unsigned shift) {
        const double value = f16_format.decode(word >> shift);
        const double addend = f16_format.decode(static_cast<std::uint32_t>(operand) >> shift);
        return f16_format.encode(value * value + addend) << shift;  // exact until it is encoded
    };
    switch (operation) {
        case Operation::fp32_fma:
            return std::bit_cast<std::uint32_t>(
                std::fma(float_of(x), float_of(x), float_of(operand)));
        case Operation::fp64_fma:
            return std::bit_cast<std::uint64_t>(std::fma(std::bit_cast<double>(x),
                                                         std::bit_cast<double>(x),
                                                         std::bit_cast<double>(operand)));
        case Operation::fp16x2_fma:
            return half(0) | half(16);
        case Operation::int_add:
            return static_cast<std::uint32_t>(x + std::exchange(other, word) + operand);
        case Operation::int_mul:
            return static_cast<std::uint32_t>(x * operand + 1);
        case Operation::exp2:
            return std::bit_cast<std::uint32_t>(std::exp2(-float_of(x)));
        case Operation::shared_atomic:
            return std::exchange(other, other + word);
        default:
            return x;
    }
}

/// None is zero, and no two are alike.
inline std::vector<std::uint64_t> pipeline_starts(Operation operation) {
    const int count = warp_lanes * kernels::pipeline_shape(kernels::Body::wide).chains;
    return each(std::views::iota(1, count + 1), [&](int i) {
        const double value = 1.7 * i / count;
        return bits_for(operation, value, value - 1.8, kernels::word_at(i, 0));
    });
}

inline std::uint64_t pipeline_operand(Operation operation) {
    return bits_for(operation, chaotic_addend, chaotic_addend, 0x2C9277B5U);
}

/// What each lane must store after that many iterations.
inline std::vector<std::uint64_t> pipeline_results(Operation operation, kernels::Body body,
                                                   int iterations) {
    const kernels::BodyShape shape = kernels::pipeline_shape(body);
    const std::vector<std::uint64_t> starts = pipeline_starts(operation);
    const std::uint64_t operand = pipeline_operand(operation);
    std::vector<std::uint64_t> results(warp_lanes);
    parallel_for(warp_lanes, 4, [&](std::size_t lane) {
        for (std::size_t chain = 0; std::cmp_less(chain, shape.chains); ++chain) {
            std::uint64_t x = starts[chain * warp_lanes + lane];
            std::uint32_t other = kernels::before_start;
            auto source = static_cast<unsigned>(lane);
            for (int step = 0; step < shape.length * iterations; ++step) {
                x = after_step(operation, x, other, operand);
                source = kernels::shuffled_from(source);
            }
            if (operation == Operation::shuffle) {
                x = starts[chain * warp_lanes + source];
            } else if (operation == Operation::barrier && chain == 0) {
                x = static_cast<std::uint32_t>(x + iterations);
            }
            results[lane] = operation == Operation::exp2 ? std::max(results[lane], x)
                                                         : kernels::folded(results[lane], x);
        }
    });
    return results;
}

}  // namespace gpuprobe::compute
