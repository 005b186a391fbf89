#pragma once

#include <string>
#include <vector>

#include "gpuprobe/result.hpp"
#include "kernels/compute/tensor.hpp"

/// The tensor-core instructions that are built, their operands, and what the host makes of them.
namespace gpuprobe {

/// In the order of `kernels::Dtype`.
Strings dtype_names();

struct TensorShape {
    bool is_wgmma = false;
    kernels::Dtype dtype = kernels::Dtype::f16;
    int n = 8;
    int k_words = kernels::operand_words;

    [[nodiscard]] std::string instruction() const { return is_wgmma ? "wgmma" : "mma"; }
    [[nodiscard]] std::string dtype_name() const;
    /// "m16n8k16".
    [[nodiscard]] std::string name() const;
    /// That make one instruction together.
    [[nodiscard]] int warps() const { return is_wgmma ? 4 : 1; }
    [[nodiscard]] bool runs_with(std::int64_t block_warps) const;
    [[nodiscard]] double flops() const;
    [[nodiscard]] kernels::BodyShape body(kernels::Body of) const;
    [[nodiscard]] bool is_emulated_on(const Device& device) const;
    /// Why that GPU or this build cannot run it, or nothing.
    [[nodiscard]] std::string obstacle(const Device& device) const;
};

std::vector<TensorShape> tensor_shapes();

/// Rows of A, or columns of B.
struct TensorOperand {
    std::vector<std::uint32_t> words;
    std::vector<double> elements;
};

/// No element is zero. `exact` ones are 1 or 2 in size, so that even FP8's short sums lose no bit;
/// the others fill their fractions, and so draw the power that real data does.
TensorOperand tensor_operand(kernels::Dtype dtype, int rows, bool exact);

/// What each thread of one instruction must hand in after that many timed laps on exact operands.
std::vector<std::uint64_t> tensor_results(const TensorShape& shape, const TensorOperand& a,
                                          const TensorOperand& b, kernels::Body body, int laps);

}  // namespace gpuprobe
