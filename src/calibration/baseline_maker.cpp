#include "calibration/baseline_maker.hpp"

#include <algorithm>

#include "calibration/assess.hpp"
#include "calibration/sheet.hpp"
#include "core/registry.hpp"
#include "core/text.hpp"

namespace gpuprobe {
namespace {

/// A later run may lie this many times as far out as the furthest of the trusted ones.
constexpr double margin = 2;

std::string listed(const std::set<std::string>& words) {
    return join(Words(words.begin(), words.end()), ", ");
}

/// The curve's own tolerance, widened until every point with its spread has the margin.
Tolerance tolerance_for(const Curve& curve, const Fit& fit) {
    const Tolerance least = curve.standard.tolerance;
    double factor = 1;
    double furthest = 0;
    for (const Point& point : curve.points) {
        const double expected = fit.at(point.sample.terms);
        const double needed =
            margin * (std::abs(point.sample.value - expected) + std::fmax(point.spread, 0));
        if (least.at(expected) > 0) {
            factor = std::max(factor, needed / least.at(expected));
        } else {
            furthest = std::max(furthest, needed);
        }
    }
    return {std::max(furthest, factor * least.absolute), factor * least.relative};
}

/// Nothing, if the points cannot tell two terms apart that both vary.
std::optional<Figure> figure_of(const Curve& curve) {
    std::vector<Sample> samples;
    std::ranges::transform(curve.points, std::back_inserter(samples), &Point::sample);
    const Fit fit =
        fit_law(samples, std::max(curve.standard.tolerance.at(samples.front().value), 1e-6));
    Figure figure{curve.standard.id, {}, tolerance_for(curve, fit)};
    for (std::size_t term = 0; term < curve.terms.size(); ++term) {
        const auto [least, most] =
            std::ranges::minmax(samples, {}, [&](const Sample& one) { return one.terms.at(term); });
        if (fit.determined.at(term)) {
            figure.law.emplace_back(curve.terms[term], fit.coefficients.at(term));
        } else if (least.terms.at(term) != most.terms.at(term)) {
            return std::nullopt;
        }
        if (term > 0) {
            figure.ranges.push_back({curve.terms[term], least.terms.at(term), most.terms.at(term)});
        }
    }
    return figure;
}

}  // namespace

bool BaselineMaker::add(Result stored) {
    const Probe& probe = probe_named(stored.probe);
    const Calibration recorded = stored.calibration;
    std::vector<Curve> curves;
    const Result fresh = reassess(probe, std::move(stored), {}, &curves);
    const auto& checks = fresh.calibration.checks;
    if (const auto failed = std::ranges::find(checks, Verdict::fail, &Check::verdict);
        failed != checks.end()) {
        throw Error(Exit::failed, "failed", "it fails " + failed->id);
    }
    if (const std::string doubt = doubt_about(recorded, fresh.calibration); !doubt.empty()) {
        throw Error(Exit::inconclusive, "inconclusive", "it is inconclusive: " + doubt);
    }
    const Environment& environment = fresh.environment;
    if (!environment.device || environment.device->compute_capability.empty()) {
        throw Error(Exit::inconclusive, "inconclusive", "it names no GPU");
    }
    for (Curve& curve : curves) {
        std::erase_if(curve.points, [](const Point& one) { return is_missing(one.sample.value); });
    }
    std::erase_if(curves, [](const Curve& curve) { return curve.points.empty(); });
    if (curves.empty()) {
        return false;
    }
    const Device& device = *environment.device;
    Pool& pool = pools_[device.compute_capability];
    for (const Curve& curve : curves) {
        auto& points =
            pool.curves.try_emplace(curve.standard.id, Curve{curve.standard, curve.terms})
                .first->second.points;
        points.insert(points.end(), curve.points.begin(), curve.points.end());
    }
    ++pool.results;
    pool.models.insert(device.name);
    pool.cards.insert(device.uuid);
    pool.drivers.insert(device.driver.empty() ? "for CUDA " + device.driver_cuda : device.driver);
    pool.toolkits.insert(environment.nvcc);
    pool.days.insert(environment.time.substr(0, environment.time.find('T')));
    return true;
}

std::string BaselineMaker::origin_of(const Pool& pool) {
    const std::string days =
        *pool.days.begin() + (pool.days.size() > 1 ? " to " + *pool.days.rbegin() : "");
    return "gpuprobe baseline, from " + counted(pool.results, "result") + " of " +
           counted(pool.cards.size(), "GPU") + " (" + listed(pool.models) + "; driver " +
           listed(pool.drivers) + "; nvcc " + listed(pool.toolkits) + "), measured " + days + ".";
}

BaselineMaker::Made BaselineMaker::make(const std::string& name) const {
    Made made;
    for (const auto& [capability, pool] : pools_) {
        Baseline baseline{name.empty() ? listed(pool.models) : name,
                          origin_of(pool),
                          capability,
                          std::nullopt,
                          std::nullopt,
                          {}};
        for (const auto& [id, curve] : pool.curves) {
            const std::optional<Figure> figure = figure_of(curve);
            if (!figure) {
                made.remarks.push_back(id + " is left out: these rows do not determine its law");
                continue;
            }
            const double typical = curve.points.front().sample.value;
            if (figure->tolerance.at(typical) > curve.standard.tolerance.at(typical) + 1e-6) {
                made.remarks.push_back(id + ": the spread of the runs widens its tolerance from " +
                                       number_text(curve.standard.tolerance.at(typical), 3) +
                                       " to " + number_text(figure->tolerance.at(typical), 3) +
                                       " at " + number_text(typical, 3));
            }
            baseline.figures.push_back(*figure);
        }
        if (!baseline.figures.empty()) {
            made.baselines.push_back(std::move(baseline));
        }
    }
    return made;
}

}  // namespace gpuprobe
