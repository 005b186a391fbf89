#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpuprobe/formula.hpp"
#include "gpuprobe/model/fit.hpp"

/// What a check says of its rows. See `Analysis::expect`.
namespace gpuprobe {

/// What a figure is linear in, under the name that a baseline gives its coefficient.
struct Term {
    std::string name;
    Formula value;
};

struct Claim {
    enum class Kind : std::uint8_t { close_to, at_least, at_most, linear, baseline, holds };

    /// Why a check with no figure to judge is not applicable. With no reason it is left out.
    [[nodiscard]] Claim or_not_applicable(std::string reason) const;
    [[nodiscard]] Claim if_any() const { return or_not_applicable(""); }
    /// Its baseline belongs to a model of GPU, and not to the whole architecture.
    [[nodiscard]] Claim of_model(bool is_so = true) const;
    /// A baseline that lacks the figure makes no skipped check.
    [[nodiscard]] Claim if_known() const;
    /// For a figure that is derived from event times. A metric's own column says so already.
    [[nodiscard]] Claim by_events() const;
    /// For `holds`: a row's reason does not excuse it.
    [[nodiscard]] Claim without_excuse() const;

    Kind kind = Kind::close_to;
    Formula observed{};
    Formula expected{};
    Tolerance tolerance{};
    std::vector<Term> terms{};
    std::string detail{};
    std::optional<std::string> undecided_reason{};
    bool is_of_model = false;
    bool is_required = true;
    bool takes_excuses = true;
};

/// Laws that bound a figure. A metric is too unsteady to judge only where its spread is wider than
/// both this tolerance and its own.
Claim close_to(const Formula& observed, const Formula& expected, Tolerance tolerance = {});
Claim at_least(const Formula& observed, const Formula& bound, Tolerance tolerance = {});
Claim at_most(const Formula& observed, const Formula& bound, Tolerance tolerance = {});

/// One linear law fits (ID.law), it rises with its first term (ID.rises), and it is the baseline's
/// (ID.baseline). The tolerance is by default the metric's, here and below.
Claim linear(const Formula& observed, std::vector<Term> terms,
             std::optional<Tolerance> tolerance = std::nullopt);
/// The figure is the baseline's constant (ID.baseline).
Claim as_baseline(const Formula& observed, std::optional<Tolerance> tolerance = std::nullopt);
/// The same for a figure that the rows may not show.
Claim inferred_as_baseline(const Formula& observed, Tolerance tolerance = {});

/// A health check: a row that has no reason and fails the test makes the result inconclusive.
/// In the sentence, ROWS stands for how many do.
Claim holds(const Formula& test,
            std::string detail = "A figure is missing from ROWS, and no reason is given.");
/// Each of these figures is there, and above 0.
Claim present(const std::vector<Formula>& figures);

/// What a `linear` claim found.
struct Law {
    Fit fit;
    Strings names;              ///< of the constant and of the terms
    std::optional<bool> rises;  ///< unknown where the points lie too close together to tell
    double largest_residual = 0;
    Terms least{};  ///< of each term among the points
    Terms most{};

    /// Missing if the points do not determine it.
    [[nodiscard]] double coefficient(std::size_t term) const;
    [[nodiscard]] Record coefficients() const;
    [[nodiscard]] Formula at(const std::vector<Term>& terms) const;
};

/// With the constant in front.
Terms terms_at(const std::vector<Term>& terms, Row row);

}  // namespace gpuprobe
