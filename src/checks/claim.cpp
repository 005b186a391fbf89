#include "gpuprobe/claim.hpp"
#include "checks/baseline.hpp"

namespace gpuprobe {

Claim Claim::or_not_applicable(std::string reason) const {
    Claim claim = *this;
    claim.undecided_reason = std::move(reason);
    return claim;
}

Claim Claim::of_model(bool is_so) const {
    Claim claim = *this;
    claim.is_of_model = is_so;
    return claim;
}

Claim Claim::if_known() const {
    Claim claim = *this;
    claim.is_required = false;
    return claim;
}

Claim Claim::by_events() const {
    Claim claim = *this;
    claim.observed.by_events = true;
    return claim;
}

Claim Claim::without_excuse() const {
    Claim claim = *this;
    claim.takes_excuses = false;
    return claim;
}

Claim close_to(const Formula& observed, const Formula& expected, Tolerance tolerance) {
    return {Claim::Kind::close_to, observed, expected, tolerance};
}

Claim at_least(const Formula& observed, const Formula& bound, Tolerance tolerance) {
    return {Claim::Kind::at_least, observed, bound, tolerance};
}

Claim at_most(const Formula& observed, const Formula& bound, Tolerance tolerance) {
    return {Claim::Kind::at_most, observed, bound, tolerance};
}

Claim linear(const Formula& observed, std::vector<Term> terms, std::optional<Tolerance> tolerance) {
    return {Claim::Kind::linear, observed, missing, tolerance.value_or(observed.tolerance),
            std::move(terms)};
}

Claim as_baseline(const Formula& observed, std::optional<Tolerance> tolerance) {
    return {Claim::Kind::baseline, observed, missing, tolerance.value_or(observed.tolerance)};
}

Claim inferred_as_baseline(const Formula& observed, Tolerance tolerance) {
    return as_baseline(observed, tolerance).or_not_applicable(unshown_reason);
}

Claim holds(const Formula& test, std::string detail) {
    return {.kind = Claim::Kind::holds, .observed = test, .detail = std::move(detail)};
}

Claim present(const std::vector<Formula>& figures) {
    const auto has_all = [figures](Row row) {
        return std::ranges::all_of(figures, [&](const Formula& one) { return row[one] > 0; });
    };
    return holds(has_all, "A figure is missing or not above 0 in ROWS, and no reason is given.");
}

Terms terms_at(const std::vector<Term>& terms, Row row) {
    Terms values{1};
    for (std::size_t i = 0; i < terms.size(); ++i) {
        values.at(i + 1) = row[terms[i].value];
    }
    return values;
}

double Law::coefficient(std::size_t term) const {
    return fit.determined.at(term) ? fit.coefficients.at(term) : missing;
}

Record Law::coefficients() const {
    Record record;
    for (const std::string& name : names) {
        record.emplace_back(name, coefficient(record.size()));
    }
    return record;
}

Formula Law::at(const std::vector<Term>& terms) const {
    return [own = fit, terms](Row row) { return own.at(terms_at(terms, row)); };
}

}  // namespace gpuprobe
