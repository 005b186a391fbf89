#include "checks/judge.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "checks/check_sentences.hpp"
#include "core/cells.hpp"
#include "gpuprobe/error.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// Stored figures have six places; a row exactly at the tolerance passes whatever they round to.
constexpr double rounding = 1e-9;

constexpr const char* no_row_reason = "the sweep has none of the rows that it judges";
constexpr const char* no_figure_reason = "the rows that it judges were not measured";

const char* why_undecided(std::span<const Comparison> rows) {
    if (std::ranges::all_of(rows, is_missing, &Comparison::observed)) {
        return rows.empty() ? no_row_reason : no_figure_reason;
    }
    return "the sweep lacks the rows to compare these with";
}

template <class Expect>
std::vector<Comparison> comparisons(const Curve& curve, Expect expect) {
    std::vector<Comparison> rows;
    rows.reserve(curve.points.size());
    for (const Point& point : curve.points) {
        rows.push_back({point.row, expect(point.sample.terms), point.sample.value, point.spread});
    }
    return rows;
}

std::size_t place_of(const std::string& term, const BaselineEntry& figure, const Curve& curve) {
    const auto found = std::ranges::find(curve.terms, term);
    if (found == curve.terms.end()) {
        throw bad_input("baseline figure " + figure.id + ": " +
                        unknown_name("term", term, curve.terms));
    }
    return static_cast<std::size_t>(found - curve.terms.begin());
}

/// What the figure expects of each point that it speaks of.
std::vector<Comparison> expected_by(const BaselineEntry& figure, const Curve& curve) {
    Fit law;
    for (const auto& [term, coefficient] : figure.law) {
        law.coefficients.at(place_of(term, figure, curve)) = coefficient;
    }
    const auto expect = [&](const Terms& terms) { return law.at(terms); };
    if (figure.ranges.empty()) {
        return comparisons(curve, expect);
    }
    Curve within = curve;
    for (const TermRange& range : figure.ranges) {
        std::erase_if(within.points, [&, at = place_of(range.term, figure, curve)](const Point& p) {
            constexpr double last_place = 1e-6;
            return p.sample.terms.at(at) < range.least - last_place ||
                   p.sample.terms.at(at) > range.most + last_place;
        });
    }
    return comparisons(within, expect);
}

double excess_of(const Comparison& row, Claim::Kind bound) {
    const double above = row.observed - row.expected;
    if (bound == Claim::Kind::close_to) {
        return std::abs(above);
    }
    return bound == Claim::Kind::at_most ? above : -above;
}

Law law_of(const Curve& curve, std::span<const FitPoint> steady, const Fit& fit) {
    Law law{fit, curve.terms, std::nullopt, 0, steady.front().terms, steady.front().terms};
    for (const FitPoint& point : steady) {
        law.largest_residual =
            std::fmax(law.largest_residual, std::abs(point.value - fit.at(point.terms)));
    }
    for (const Point& point : curve.points) {
        for (std::size_t term = 0; term < most_terms; ++term) {
            law.least.at(term) = std::fmin(law.least.at(term), point.sample.terms.at(term));
            law.most.at(term) = std::fmax(law.most.at(term), point.sample.terms.at(term));
        }
    }
    return law;
}

Check health_check(std::string id, double observed, double most, std::string detail) {
    const Verdict verdict =
        observed >= 0 && observed <= most ? Verdict::pass : Verdict::inconclusive;
    return {std::move(id), CheckKind::health, verdict, 0, observed, most, std::move(detail)};
}

Check share_check(std::string id, double share, double most, const std::string& before,
                  const std::string& after) {
    const std::string amount =
        is_missing(share) ? "an unknown share" : number_text(100 * share, 1) + "%";
    return health_check(std::move(id), share, most,
                        before + amount + after + ", and timing by events allows " +
                            number_text(100 * most, 1) + "%.");
}

std::array<Check, 2> event_health(const Health& health) {
    return {share_check("health.clock_drift", health.clock_drift, most_clock_drift,
                        "The clock changed by ", " between repeats"),
            share_check("health.lost_time", health.lost_ms / health.watched_ms, most_lost_share,
                        "The time lost to another process is ", "")};
}

Verdict overall(const std::vector<Check>& checks) {
    const auto any = [&](Verdict verdict) {
        return std::ranges::find(checks, verdict, &Check::verdict) != checks.end();
    };
    const bool nothing_judged = std::ranges::all_of(
        checks, [](const Check& check) { return check.kind == CheckKind::health; });
    if (any(Verdict::fail)) {
        return Verdict::fail;
    }
    return nothing_judged || any(Verdict::inconclusive) ? Verdict::inconclusive : Verdict::pass;
}

}  // namespace

bool events_were_disturbed(const Health& health) {
    return std::ranges::any_of(event_health(health),
                               [](const Check& check) { return check.verdict != Verdict::pass; });
}

Judge::Judge(const Result& result, std::span<const Baseline> baselines, std::vector<Curve>* curves)
    : result_(&result), all_baselines_(baselines), curves_(curves) {
    for (const Baseline& baseline : baselines) {
        if (const auto& gpu = result.environment.device; gpu && baseline.matches(*gpu)) {
            baselines_.push_back(&baseline);
        }
    }
}

std::optional<Law> Judge::check_law(const Curve& curve) {
    const Criterion& criterion = curve.criterion;
    name_unexplained_gaps(curve);
    std::vector<FitPoint> steady;
    steady.reserve(curve.points.size());
    std::set<std::size_t> first_rows;  // enough of them to tell whether they outnumber the terms
    for (const Point& point : curve.points) {
        const double value = point.sample.value;
        if (is_missing(value)) {
            continue;
        }
        if (point.spread > criterion.tolerance.at(value)) {
            unsteady_rows_.insert(point.row);
            continue;
        }
        steady.push_back(point.sample);
        if (first_rows.size() <= most_terms) {
            first_rows.insert(point.row);
        }
    }
    std::optional<Law> law;
    if (!steady.empty()) {
        const Fit fit = fit_law(steady, criterion.tolerance.absolute);
        if (first_rows.size() > fit.rank()) {
            Criterion of_law = criterion;
            of_law.id += ".law";
            compare(of_law, CheckKind::law,
                    comparisons(curve, [&](const Terms& terms) { return fit.at(terms); }));
        } else {
            not_applicable(
                criterion.id + ".law",
                "there are so few rows that some law would fit them, whatever they were");
        }
        law = law_of(curve, steady, fit);
        law->rises = check_rise(curve, steady, fit);
    }
    check_baseline(curve);
    return law;
}

std::optional<bool> Judge::check_rise(const Curve& curve, std::span<const FitPoint> steady,
                                      const Fit& fit) {
    const Criterion& criterion = curve.criterion;
    const auto [least, most] =
        std::ranges::minmax(steady, {}, [](const FitPoint& sample) { return sample.terms[1]; });
    const double needed = std::max(1.0, 4 * criterion.tolerance.relative * most.terms[1]);
    if (!fit.determined[1] || most.terms[1] - least.terms[1] < needed) {
        not_applicable(criterion.id + ".rises", "the rows differ too little in " + curve.terms[1]);
        return std::nullopt;
    }
    const double slope = fit.coefficients[1];
    const bool rises = slope > criterion.tolerance.absolute;
    add({criterion.id + ".rises", CheckKind::law, rises ? Verdict::pass : Verdict::fail,
         criterion.tolerance.absolute, slope, 0,
         "The figure changes by " + number_text(slope, 3) + " for each step in " + curve.terms[1] +
             ", and should rise by more than " + number_text(criterion.tolerance.absolute, 3) + ".",
         criterion.metric},
        criterion.timer);
    return rises;
}

void Judge::check_baseline(const Curve& curve, bool required) {
    const std::string id = curve.criterion.id + ".baseline";
    if (curves_ != nullptr) {
        curves_->push_back(curve);
    }
    const Baseline* baseline = baseline_with(curve.criterion.id);
    if (baseline == nullptr) {
        if (required && std::ranges::all_of(curve.points, is_missing,
                                            [](const Point& one) { return one.sample.value; })) {
            not_applicable(id, curve.points.empty() ? no_row_reason : no_figure_reason);
        } else if (required) {
            skip(id, baselines_.empty() ? no_baseline_reason : "the baseline has no such figure");
        }
        return;
    }
    const BaselineEntry& figure =
        *std::ranges::find(baseline->figures, curve.criterion.id, &BaselineEntry::id);
    const std::vector<Comparison> rows = expected_by(figure, curve);
    if (rows.size() < curve.points.size()) {
        skip(id + ".range", "the range that the baseline was made from leaves out " +
                                counted(curve.points.size() - rows.size(), "point"));
    }
    if (!rows.empty() || curve.points.empty()) {
        compare_with(*baseline, {id, figure.tolerance, curve.criterion.timer}, rows);
    }
}

const Baseline* Judge::baseline_with(const std::string& id) const {
    const auto found = std::ranges::find_if(baselines_, [&](const Baseline* one) {
        return std::ranges::find(one->figures, id, &BaselineEntry::id) != one->figures.end();
    });
    return found == baselines_.end() ? nullptr : *found;
}

void Judge::compare_with(const Baseline& baseline, const Criterion& criterion,
                         std::span<const Comparison> rows) {
    compare(criterion, CheckKind::baseline, rows);
    calibration_.baseline = baseline.name;
}

void Judge::name_unexplained_gaps(const Curve& curve) {
    const auto reasons = result_->table.texts(reason_column);
    std::set<std::size_t> gaps;
    for (const Point& point : curve.points) {
        if (is_missing(point.sample.value) && reasons[point.row].empty()) {
            gaps.insert(point.row);
        }
    }
    lacks(curve.criterion.id + ".complete", gaps.size());
}

void Judge::lacks(std::string id, std::size_t rows, std::string detail) {
    if (rows > 0) {
        calibration_.checks.push_back(health_check(std::move(id), static_cast<double>(rows), 0,
                                                   with_row_count(std::move(detail), rows)));
    }
}

void Judge::compare(const Criterion& criterion, CheckKind kind, std::span<const Comparison> rows,
                    Claim::Kind bound) {
    const Comparison* worst = nullptr;
    double worst_share = -HUGE_VAL;
    PointCounts counts;
    auto& [judged, outside, unsteady, excused] = counts;
    const auto tolerance_of = [&](const Comparison& row) {
        return is_missing(row.tolerance) ? criterion.tolerance.at(row.expected) : row.tolerance;
    };
    for (const Comparison& row : rows) {
        if (is_missing(row.observed) || is_missing(row.expected)) {
            continue;
        }
        const double allowed = tolerance_of(row) + rounding;
        if (row.spread > allowed) {
            unsteady_rows_.insert(row.row);
            ++unsteady;
            continue;
        }
        const double share = excess_of(row, bound) / allowed;
        if (share > 1 && result_->distrusted_rows.contains(row.row)) {
            excused_rows_.insert(row.row);
            ++excused;
            continue;
        }
        ++judged;
        outside += share > 1 ? 1 : 0;
        if (share > worst_share) {
            worst_share = share;
            worst = &row;
        }
    }
    if (judged + unsteady + excused == 0) {
        not_applicable(criterion.id, why_undecided(rows));
        return;
    }
    Check check{criterion.id, kind, unsteady + excused > 0 ? Verdict::inconclusive : Verdict::pass};
    check.metric = criterion.metric;
    check.detail = counts_sentence(counts);
    if (worst != nullptr) {
        const Table& table = result_->table;
        check.verdict = outside > 0 ? Verdict::fail : check.verdict;
        check.expected = worst->expected;
        check.observed = worst->observed;
        check.tolerance = tolerance_of(*worst);
        check.detail +=
            " " + worst_sentence(check, bound, row_text(table, axis_names(table), worst->row));
    }
    add(std::move(check), criterion.timer);
}

void Judge::add(Check check, TimedBy timer) {
    if (timer == TimedBy::events) {
        used_events_ = true;
        for (const Check& health : event_health(result_->health)) {
            if (health.verdict != Verdict::pass) {
                check.verdict = Verdict::inconclusive;
                check.detail += " The timing was disturbed, as " + health.id + " says.";
            }
        }
    }
    calibration_.checks.push_back(std::move(check));
}

void Judge::skip(std::string id, std::string reason) {
    calibration_.skipped_checks.push_back({std::move(id), std::move(reason)});
}

void Judge::not_applicable(std::string id, std::string reason) {
    calibration_.not_applicable.push_back({std::move(id), std::move(reason)});
}

void Judge::warn(std::string id, std::string reason) {
    calibration_.warnings.push_back({std::move(id), std::move(reason)});
}

Calibration Judge::conclude() {
    std::vector<Check>& checks = calibration_.checks;
    const bool disturbed = !unsteady_rows_.empty() && result_->health.lost_ms > 0;
    const std::string unsteady = std::string(disturbed ? "Beside another process, the" : "The") +
                                 " repeats of ROWS differ by more than the tolerance.";
    checks.push_back(health_check("health.spread", static_cast<double>(unsteady_rows_.size()), 0,
                                  unsteady_rows_.empty()
                                      ? "Each row's repeats agree to within the tolerance."
                                      : with_row_count(unsteady, unsteady_rows_.size())));
    if (!excused_rows_.empty()) {
        lacks("health.disturbed_rows", excused_rows_.size(),
              capitalised(result_->distrusted_rows.at(*excused_rows_.begin())) +
                  ", which may have put ROWS outside a tolerance.");
    }
    if (used_events_) {
        std::ranges::copy(event_health(result_->health), std::back_inserter(checks));
    }
    calibration_.verdict = overall(checks);
    return std::move(calibration_);
}

}  // namespace gpuprobe
