#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace gpuprobe {

inline constexpr std::size_t most_terms = 3;

/// The values of a linear law's terms at one point, or its coefficients. Unused ones are 0.
using Terms = std::array<double, most_terms>;

struct FitPoint {
    Terms terms{};
    double value = 0;
};

struct Fit {
    Terms coefficients{};
    /// False for a term that the samples cannot tell from earlier ones. Its coefficient is 0.
    std::array<bool, most_terms> determined{};

    [[nodiscard]] double at(const Terms& terms) const;
    [[nodiscard]] std::size_t rank() const;
};

/// Least squares if that leaves every sample within `tolerance`. Otherwise least absolute
/// deviations, so that a few wild samples stand out and do not drag the law toward them.
Fit fit_law(std::span<const FitPoint> samples, double tolerance);

}  // namespace gpuprobe
