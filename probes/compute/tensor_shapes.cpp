#include "probes/compute/tensor_shapes.hpp"

#include <random>

#include "gpuprobe/model/peaks.hpp"
#include "gpuprobe/model/small_float.hpp"
#include "probes/compute/compute_rows.hpp"

namespace gpuprobe {
namespace {

using kernels::Dtype;
using kernels::operand_words;

int per_word(Dtype dtype) {
    if (dtype == Dtype::tf32) {
        return 1;
    }
    return dtype == Dtype::f16 || dtype == Dtype::bf16 ? 2 : 4;
}

std::uint32_t bits_of(Dtype dtype, double value) {
    switch (dtype) {
        case Dtype::f16:
            return f16_format.encode(value);
        case Dtype::bf16:
            return bf16_format.encode(value);
        case Dtype::tf32:
            return f32_format.encode(value);
        case Dtype::e4m3:
            return e4m3_format.encode(value);
        default:
            return static_cast<std::uint8_t>(static_cast<int>(value));
    }
}

}  // namespace

Strings dtype_names() {
    return {"f16", "bf16", "tf32", "s8", "e4m3"};
}

std::string TensorShape::dtype_name() const {
    return dtype_names().at(static_cast<std::size_t>(dtype));
}

std::string TensorShape::name() const {
    return "m" + std::to_string(16 * warps()) + "n" + std::to_string(n) + "k" +
           std::to_string(k_words * per_word(dtype));
}

bool TensorShape::runs_with(std::int64_t block_warps) const {
    return !is_wgmma || (block_warps % 4 == 0 && block_warps <= kernels::most_wgmma_warps(n));
}

double TensorShape::flops() const {
    return 2.0 * 16 * warps() * n * k_words * per_word(dtype);
}

kernels::BodyShape TensorShape::body(kernels::Body of) const {
    return is_wgmma ? kernels::wgmma_shape(of) : kernels::mma_shape(of);
}

bool TensorShape::is_emulated_on(const Device& device) const {
    return !is_wgmma && dtype == Dtype::e4m3 && kernels::emulates_fp8_mma(sm_version(device));
}

std::string TensorShape::obstacle(const Device& device) const {
    if (is_wgmma) {
        return needs_wgmma(device);
    }
    if (dtype == Dtype::e4m3) {
        return kernels::has_fp8_mma ? needs_sm(device, 89) : "needs a build by CUDA 12.4 or later";
    }
    return needs_sm(device, dtype == Dtype::f16 && k_words < operand_words ? 75 : 80);
}

std::vector<TensorShape> tensor_shapes() {
    std::vector<TensorShape> mma;
    std::vector<TensorShape> wgmma;
    for (const Dtype dtype : {Dtype::f16, Dtype::bf16, Dtype::tf32, Dtype::s8, Dtype::e4m3}) {
        if (dtype != Dtype::e4m3) {
            mma.push_back({false, dtype, 8, operand_words / 2});
        }
        mma.push_back({false, dtype});
        for (const int n : {16, 64, 128, 256}) {
            wgmma.push_back({true, dtype, n});
        }
    }
    mma.insert(mma.end(), wgmma.begin(), wgmma.end());
    return mma;
}

TensorOperand tensor_operand(Dtype dtype, int rows, bool exact) {
    std::mt19937 random(rows);
    const int count = per_word(dtype);
    TensorOperand operand{
        std::vector<std::uint32_t>(static_cast<std::size_t>(rows) * operand_words), {}};
    for (std::uint32_t& word : operand.words) {
        for (int place = 0; place < count; ++place) {
            const double share = 0.02 + 0.97 * 0x1p-32 * static_cast<double>(random());
            const double full = dtype == Dtype::s8 ? 128 * share : share;
            const double small = share < 0.5 ? 1 : 2;
            const double size = exact ? small : full;
            word |= bits_of(dtype, operand.elements.emplace_back(random() % 2 == 0 ? size : -size))
                    << (32 / count * place);
        }
    }
    return operand;
}

std::vector<std::uint64_t> tensor_results(const TensorShape& shape, const TensorOperand& a,
                                          const TensorOperand& b, kernels::Body body, int laps) {
    const int count = per_word(shape.dtype);
    const auto product = [&](int row, int column) {
        double sum = 0;
        for (int k = 0; k < shape.k_words * count; ++k) {
            sum += a.elements.at(row * operand_words * count + k) *
                   b.elements.at(column * operand_words * count + k);
        }
        return static_cast<int>(sum);
    };
    const auto [chains, length] = shape.body(body);
    std::vector<std::uint64_t> results;
    for (int thread = 0; thread < shape.warps() * warp_lanes; ++thread) {
        std::uint64_t& result = results.emplace_back();
        const int lane = thread % warp_lanes;
        // Of each 16 x 8 sums, a lane has two neighbours in one row and the two that are 8 below.
        for (int i = 0; i < chains * shape.n / 2; ++i) {
            const int chain = i / (shape.n / 2);
            const int own = i % (shape.n / 2);
            const int row = thread / warp_lanes * 16 + lane / 4 + own / 2 % 2 * 8;
            const int column = own / 4 * 8 + lane % 4 * 2 + own % 2;
            const int sum = chain + 1 + length * (laps + 1) * product(row, column);
            result = kernels::folded(result, static_cast<std::uint32_t>(sum));
        }
    }
    return results;
}

}  // namespace gpuprobe
