#include "gpuprobe/model/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

namespace gpuprobe {
namespace {

/// The normal equations, with the right-hand side last.
using Equations = std::array<std::array<long double, most_terms + 1>, most_terms>;

template <class Weight>
Equations normal_equations(std::span<const FitPoint> samples, Weight weight) {
    Equations equations{};
    for (const FitPoint& sample : samples) {
        const long double w = weight(sample);
        for (std::size_t i = 0; i < most_terms; ++i) {
            for (std::size_t j = 0; j < most_terms; ++j) {
                equations[i][j] += w * sample.terms[i] * sample.terms[j];
            }
            equations[i][most_terms] += w * sample.terms[i] * sample.value;
        }
    }
    return equations;
}

/// Gauss-Jordan in the terms' own order, so that the later of two dependent terms drops out.
Fit solve(Equations equations) {
    const Equations original = equations;
    Fit fit;
    for (std::size_t term = 0; term < most_terms; ++term) {
        fit.determined[term] = equations[term][term] > 1e-12L * original[term][term];
        for (std::size_t other = 0; other < most_terms && fit.determined[term]; ++other) {
            const long double factor =
                other == term ? 0 : equations[other][term] / equations[term][term];
            for (std::size_t j = 0; j <= most_terms; ++j) {
                equations[other][j] -= factor * equations[term][j];
            }
        }
    }
    for (std::size_t term = 0; term < most_terms; ++term) {
        if (fit.determined[term]) {
            fit.coefficients[term] =
                static_cast<double>(equations[term][most_terms] / equations[term][term]);
        }
    }
    return fit;
}

double miss_of(const Fit& fit, const FitPoint& sample) {
    return std::abs(sample.value - fit.at(sample.terms));
}

/// Least squares over all but `left_out`, if that puts them all within the tolerance.
std::optional<Fit> close_fit(std::span<const FitPoint> samples, double tolerance,
                             const FitPoint* left_out) {
    const Fit fit =
        solve(normal_equations(samples, [&](const FitPoint& s) { return &s == left_out ? 0 : 1; }));
    const bool close = std::ranges::all_of(
        samples, [&](const FitPoint& s) { return &s == left_out || miss_of(fit, s) <= tolerance; });
    return close ? std::optional(fit) : std::nullopt;
}

Fit least_absolute_deviations(std::span<const FitPoint> samples, double least_miss) {
    constexpr int most_rounds = 60;
    Fit fit = solve(normal_equations(samples, [](const FitPoint&) { return 1; }));
    for (int round = 0; round < most_rounds; ++round) {
        const Fit next = solve(normal_equations(
            samples, [&](const FitPoint& s) { return 1 / std::max(miss_of(fit, s), least_miss); }));
        if (next.determined != fit.determined) {
            break;  // the weights have grown too far apart to solve with
        }
        const bool settled =
            std::ranges::equal(next.coefficients, fit.coefficients,
                               [](double a, double b) { return std::abs(a - b) < 1e-7; });
        fit = next;
        if (settled) {
            break;
        }
    }
    return fit;
}

}  // namespace

double Fit::at(const Terms& terms) const {
    return std::inner_product(terms.begin(), terms.end(), coefficients.begin(), 0.0);
}

std::size_t Fit::rank() const {
    return static_cast<std::size_t>(std::ranges::count(determined, true));
}

Fit fit_law(std::span<const FitPoint> samples, double tolerance) {
    if (const auto fit = close_fit(samples, tolerance, nullptr)) {
        return *fit;
    }
    const Fit robust = least_absolute_deviations(samples, tolerance / 1000);
    // Among few samples, a wild one at the end of the range can pull even that fit its way.
    constexpr std::size_t few = 100;
    const auto is_off = [&](const FitPoint& sample) { return miss_of(robust, sample) > tolerance; };
    if (samples.size() <= few && std::ranges::count_if(samples, is_off) > 1) {
        for (const FitPoint& suspect : samples) {
            const auto fit = close_fit(samples, tolerance, &suspect);
            if (fit && fit->determined == robust.determined) {
                return *fit;
            }
        }
    }
    return robust;
}

}  // namespace gpuprobe
