#include "probes/compute/tensor_shapes.hpp"

#include <random>

#include "gpuprobe/model/small_float.hpp"

namespace gpuprobe::compute {

bool TensorShape::is_emulated_on(const Device& device) const {
    return !is_wgmma && dtype == Dtype::e4m3 && kernels::emulates_fp8_mma(sm_version(device));
}

std::string TensorShape::obstacle(const Device& device) const {
    if (is_wgmma) {
        const bool lacks_code =
            sm_version(device) == 90 && form == kernels::Form::sparse && !kernels::has_sparse_wgmma;
        return lacks_code ? "needs a build by CUDA 12.4 or later" : needs_wgmma(device);
    }
    if (dtype == Dtype::e4m3) {
        const bool lacks_code = sm_version(device) >= 89 && !kernels::has_fp8_mma;
        return lacks_code ? "needs a build by CUDA 12.4 or later" : needs_sm(device, 89);
    }
    return needs_sm(device, dtype == Dtype::f16 && k_words < operand_words ? 75 : 80);
}

const std::vector<TensorShape>& tensor_shapes() {
    static const std::vector<TensorShape> all = [] {
        std::vector<TensorShape> shapes;
        for (const Dtype dtype : {Dtype::f16, Dtype::bf16, Dtype::tf32, Dtype::s8, Dtype::e4m3}) {
            if (dtype != Dtype::e4m3) {
                shapes.push_back({false, dtype, 8, operand_words / 2});
            }
            for (const int n : {8, 16, 64, 96, 128, 192, 256}) {
                shapes.push_back({n > 8, dtype, n});
            }
        }
        std::ranges::stable_sort(shapes, {}, &TensorShape::is_wgmma);
        const std::vector<TensorShape> dense = shapes;
        for (const kernels::Form form : {kernels::Form::registers, kernels::Form::sparse}) {
            for (const TensorShape& like : dense) {
                const bool has_sparse_mma =
                    like.k_words == operand_words && like.dtype != Dtype::e4m3;
                if (like.is_wgmma ? kernels::is_built_wgmma(form, like.n)
                                  : form == kernels::Form::sparse && has_sparse_mma) {
                    shapes.push_back({like.is_wgmma, like.dtype, like.n, operand_words, form});
                }
            }
        }
        return shapes;
    }();
    return all;
}

const TensorOperand& tensor_operand(const TensorShape& shape, int rows, bool exact) {
    constexpr std::array formats{f16_format, bf16_format, f32_format, FloatFormat{}, e4m3_format};
    const bool is_integer = shape.dtype == Dtype::s8;
    std::mt19937 random(rows);
    static std::map<std::tuple<Dtype, int, bool>, TensorOperand> made;
    TensorOperand& operand = made[{shape.dtype, rows, exact}];
    operand.words.resize(std::size_t{operand_words} * rows);
    for (auto i = operand.elements.size(); i < operand.words.size() * shape.per_word; ++i) {
        const double share = 0.02 + 0.97 * 0x1p-32 * static_cast<double>(random());
        const double full = is_integer ? 128 * share : share;
        const double size = exact ? 1 + std::round(share) : full;
        const double value = operand.elements.emplace_back(random() % 2 == 0 ? size : -size);
        const std::uint32_t bits =
            is_integer ? static_cast<std::uint8_t>(static_cast<int>(value))
                       : formats.at(static_cast<std::size_t>(shape.dtype)).encode(value);
        operand.words[i / shape.per_word] |= bits << (32 / shape.per_word * (i % shape.per_word));
    }
    return operand;
}

std::vector<std::uint64_t> tensor_results(const TensorShape& shape, kernels::Body body,
                                          int iterations) {
    const Reals& a = tensor_operand(shape, kernels::most_rows_of_a, true).elements;
    const Reals& b = tensor_operand(shape, kernels::most_columns_of_b * shape.gain, true).elements;
    const std::ptrdiff_t stride = std::ptrdiff_t{operand_words} * shape.per_word;
    const std::ptrdiff_t k = std::ptrdiff_t{shape.k_words} * shape.per_word;
    const auto [chains, length] = shape.body(body);
    std::vector<std::uint64_t> results(std::size_t{warp_lanes} * shape.warps);
    for (int thread = 0; thread < shape.warps * warp_lanes; ++thread) {
        const int lane = thread % warp_lanes;
        // Of each 16 x 8 sums, a lane has two neighbours in one row and the two that are 8 below.
        for (int i = 0; i < chains * shape.n / 2; ++i) {
            const int own = i % (shape.n / 2);
            const auto row =
                a.begin() + stride * (thread / warp_lanes * 16 + lane / 4 + own / 2 % 2 * 8);
            const auto column =
                b.begin() + shape.gain * stride * (own / 4 * 8 + lane % 4 * 2 + own % 2);
            // See `kept_elements`.
            const std::ptrdiff_t group = std::min(shape.per_word, 2);
            int product = 0;
            for (std::ptrdiff_t j = 0; j < k; ++j) {
                product +=
                    static_cast<int>(row[j] * column[j / group * group * shape.gain + j % group]);
            }
            const int sum = i / (shape.n / 2) + 1 + length * iterations * product;
            results[thread] = kernels::folded(results[thread], static_cast<std::uint32_t>(sum));
        }
    }
    return results;
}

}  // namespace gpuprobe::compute
