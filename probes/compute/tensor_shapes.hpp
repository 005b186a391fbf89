#pragma once

#include "kernels/compute/tensor.hpp"
#include "probes/compute/compute.hpp"

template <>
inline constexpr std::array gpuprobe::names_of<gpuprobe::kernels::Dtype>{"f16", "bf16", "tf32",
                                                                         "s8", "e4m3"};

/// The tensor-core instructions that are built, their operands, and what the host makes of them.
namespace gpuprobe::compute {

using kernels::Dtype;
using kernels::operand_words;

struct TensorShape {
    bool is_wgmma = false;
    Dtype dtype = Dtype::f16;
    int n = 8;
    int k_words = operand_words;  ///< that a row of A holds
    kernels::Form form = kernels::Form::dense;

    /// How many times as much a sparse one multiplies, with its zeros counted.
    int gain = form == kernels::Form::sparse ? 2 : 1;
    int warps = is_wgmma ? 4 : 1;  ///< that make one instruction together
    int per_word = std::array{2, 2, 1, 4, 4}.at(static_cast<std::size_t>(dtype));
    double flops = 2.0 * 16 * warps * n * k_words * per_word * gain;
    std::string instruction =
        std::string(is_wgmma ? "wgmma" : "mma") +
        std::array{"", "_registers", "_sparse"}.at(static_cast<std::size_t>(form));
    std::string name = fmt::format("m{}n{}k{}", 16 * warps, n, k_words* per_word* gain);
    kernels::BodyShape (*body)(kernels::Body) = is_wgmma ? kernels::wgmma_shape
                                                         : kernels::mma_shape;

    [[nodiscard]] bool is_emulated_on(const Device& device) const;
    /// Why that GPU or this build cannot run it, or nothing.
    [[nodiscard]] std::string obstacle(const Device& device) const;
};

const std::vector<TensorShape>& tensor_shapes();

/// Rows of A, or columns of B.
struct TensorOperand {
    std::vector<std::uint32_t> words;
    Reals elements{};
};

/// No element is zero. `exact` ones are 1 or 2 in size, so that even FP8's short sums lose no bit;
/// the others fill their fractions, and so draw the power that real data does.
const TensorOperand& tensor_operand(const TensorShape& shape, int rows, bool exact);
/// What each thread of one instruction must store after that many iterations on exact operands.
std::vector<std::uint64_t> tensor_results(const TensorShape& shape, kernels::Body body,
                                          int iterations);

}  // namespace gpuprobe::compute
