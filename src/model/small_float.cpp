#include "gpuprobe/model/small_float.hpp"

#include <algorithm>
#include <cmath>

namespace gpuprobe {
namespace {

/// Of the smallest normal number, which is also that of the subnormal ones.
int least_exponent(const FloatFormat& format) {
    return 2 - (1 << (format.exponent_bits - 1));
}

}  // namespace

std::uint32_t FloatFormat::encode(double value) const {
    const int least = least_exponent(*this);
    const int exponent = std::max(std::ilogb(value), least);
    // The leading one, and a carry out of the fraction, both add to the exponent's field.
    const auto units = static_cast<std::uint32_t>(
        std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
    const std::uint32_t sign = std::signbit(value) ? 1U << (exponent_bits + fraction_bits) : 0;
    return sign | ((static_cast<std::uint32_t>(exponent - least) << fraction_bits) + units);
}

double FloatFormat::decode(std::uint32_t bits) const {
    const std::uint32_t one = 1U << fraction_bits;
    const auto field = static_cast<int>(bits >> fraction_bits & ((1U << exponent_bits) - 1));
    const double size = std::ldexp(bits % one + (field > 0 ? one : 0),
                                   least_exponent(*this) + std::max(field - 1, 0) - fraction_bits);
    return (bits >> (exponent_bits + fraction_bits) & 1U) != 0 ? -size : size;
}

}  // namespace gpuprobe
