#pragma once

#include "gpuprobe/gpuprobe.hpp"
#include "gpuprobe/model/small_float.hpp"
#include "kernels/sync/atomics.hpp"

/// The host's side of kernels/sync/atomics.hpp.
namespace gpuprobe::sync {

struct AtomicKind {
    kernels::AtomicForm form;
    std::string op;
    std::string type;

    /// A small whole number in this type.
    [[nodiscard]] std::uint64_t bits_of(std::uint32_t number) const {
        if (type == "f16x2") {
            return std::uint64_t{0x10001} * f16_format.encode(number);
        }
        if (type == "f64") {
            return std::bit_cast<std::uint64_t>(static_cast<double>(number));
        }
        return type == "f32" ? f32_format.encode(number) : number;
    }

    /// What a lane stores that has its word to itself.
    [[nodiscard]] std::vector<std::uint64_t> result_after(kernels::Body body,
                                                          int iterations) const {
        const auto [chains, length] = kernels::atomic_shape(body);
        std::uint32_t word = 1;
        std::uint32_t operand = 2;
        for (int i = 0; i < iterations * chains * length; ++i) {
            const std::uint32_t old = word;
            if (op == "cas") {
                word = old == operand ? kernels::swapped_in : old;
            } else if (op == "max") {
                word = std::max(old, operand);
            } else {
                word = operand + (op == "add" ? old : 0);
            }
            operand = body == kernels::Body::wide ? operand : old;
        }
        return {kernels::folded(bits_of(operand), bits_of(word))};
    }
};

inline const std::vector<AtomicKind> atomic_kinds = [] {
    using enum kernels::AtomicForm;
    return std::vector<AtomicKind>{{add_u32, "add", "u32"},     {add_u64, "add", "u64"},
                                   {add_f32, "add", "f32"},     {add_f64, "add", "f64"},
                                   {add_f16x2, "add", "f16x2"}, {max_u32, "max", "u32"},
                                   {exch_u32, "exch", "u32"},   {cas_u32, "cas", "u32"}};
}();

}  // namespace gpuprobe::sync
