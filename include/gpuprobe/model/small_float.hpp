#pragma once

#include <cstdint>

/// Binary floating-point formats that the host has no type for. Finite values only.
namespace gpuprobe {

struct FloatFormat {
    int exponent_bits = 0;
    int fraction_bits = 0;

    /// To the nearest, and ties to even.
    [[nodiscard]] std::uint32_t encode(double value) const;
    [[nodiscard]] double decode(std::uint32_t bits) const;
};

inline constexpr FloatFormat f16_format{5, 10};
inline constexpr FloatFormat bf16_format{8, 7};
inline constexpr FloatFormat f32_format{8, 23};
inline constexpr FloatFormat e4m3_format{4, 3};

}  // namespace gpuprobe
