#include "probes/compute/gemm_problem.hpp"

#include <cstring>
#include <random>

namespace gpuprobe::compute {
namespace {

/// A and B each repeat after this prime number of elements, so that no two rows are alike.
constexpr std::size_t period = 131'071;

/// Each array starts on a line, as cudaMalloc's would.
std::int64_t room_for(std::int64_t rows, std::int64_t columns, int element_bytes) {
    return (rows * columns * element_bytes + 255) / 256 * 256;
}

}  // namespace

std::int64_t GemmSize::bytes() const {
    return room_for(m, k, element_bytes) + room_for(n, k, element_bytes) +
           2 * room_for(m, n, element_bytes);
}

GemmProblem::GemmProblem(GemmSize size, const Workspace& space, const Cublas& cublas)
    : size_(size), format_(size.element_bytes == 2 ? f16_format : f32_format), cublas_(&cublas) {
    const auto [m, n, k, bytes] = size;
    std::mt19937 random(1);
    std::vector<std::byte> stored(2 * period * bytes);
    for (std::size_t i = 0; i < 2 * period; ++i) {
        const double value = 0x1p-31 * static_cast<double>(random()) - 1;
        const std::uint32_t bits =
            format_.encode(std::copysign(std::max(std::abs(value), 0x1p-10), value));
        pattern_.push_back(format_.decode(bits));
        std::memcpy(&stored[i * bytes], &bits, bytes);
    }
    std::byte* const b = space.data() + room_for(m, k, bytes);
    std::byte* const d = b + room_for(n, k, bytes);
    fill_repeating(space.data(), b - space.data(), std::span(stored).first(period * bytes));
    fill_repeating(b, d - b, std::span(stored).last(period * bytes));
    gemm_ = {m, n, k, space.data(), b, d};
    reference_ = d + room_for(m, n, bytes);
}

void GemmProblem::launch_cublas(void* to) const {
    cublas_->gemm(size_.element_bytes, size_.m, size_.n, size_.k, gemm_.a, gemm_.b, to);
}

void GemmProblem::require_samples(bool with_relu, double allowed) const {
    constexpr std::int64_t samples = 127;
    const auto [m, n, k, bytes] = size_;
    for (std::int64_t sample = 0; sample <= samples; ++sample) {
        const std::int64_t row = (m - 1) * sample / samples;
        const std::int64_t column = (n - 1) * (sample * 37 % (samples + 1)) / samples;
        double sum = 0;
        for (int i = 0; i < k; ++i) {
            sum += pattern_[(row * k + i) % period] * pattern_[period + (column * k + i) % period];
        }
        const std::byte* element =
            static_cast<const std::byte*>(gemm_.d) + (row * n + column) * bytes;
        std::uint32_t bits = 0;
        cuda_check(cudaMemcpy(&bits, element, bytes, cudaMemcpyDeviceToHost), "a GEMM");
        const double expected = with_relu ? std::max(relu_scale * sum, 0.0) : sum;
        verify(std::abs(format_.decode(bits) - expected) <=
               allowed + std::ldexp(std::abs(expected), 1 - format_.fraction_bits));
    }
}

double GemmProblem::error_of(const Action& launch, bool with_relu) {
    const auto [m, n, k, bytes] = size_;
    // The root mean square of a sum of k products of numbers from -1 to 1.
    const double typical = std::sqrt(k) / 3;
    // All bits set is NaN, which shows an element that was never written.
    cuda_check(cudaMemsetAsync(gemm_.d, 0xFF, room_for(m, n, bytes)), "cudaMemsetAsync");
    launch();
    const double allowed = typical * most_error(bytes);
    require_samples(with_relu, allowed);
    if (!cublas_->obstacle().empty()) {
        return missing;
    }
    launch_cublas(reference_);
    if (with_relu) {
        cuda_check(kernels::launch_scale_relu({m, n, k, nullptr, nullptr, reference_, relu_scale}));
    }
    cuda_check(kernels::launch_difference(gemm_.d, reference_, std::int64_t{m} * n, bytes,
                                          largest_.zeroed(1)));
    const double largest = largest_.download(1).front();
    verify(largest <= allowed);
    return largest / typical;
}

}  // namespace gpuprobe::compute
