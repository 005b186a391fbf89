#include "gpuprobe/model/levels.hpp"

#include <algorithm>
#include <cmath>

#include "gpuprobe/statistics.hpp"

namespace gpuprobe {
namespace {

using Points = std::span<const CurvePoint>;

constexpr std::size_t least_points = 3;
/// The factor in x that a plateau must span, so that a finely sampled ramp makes none.
constexpr double least_extent = 1.15;
/// The partition takes the square of the points, so more are thinned to this.
constexpr std::size_t most_points = 4096;

struct Segment {
    std::size_t begin = 0;
    std::size_t end = 0;

    [[nodiscard]] Points of(Points all) const { return all.subspan(begin, end - begin); }
};

/// The median difference of two normal values is 0.954 standard deviations. Steps are few, so they
/// do not move it.
double noise_of(Points logs) {
    std::vector<double> differences;
    for (std::size_t i = 1; i < logs.size(); ++i) {
        differences.push_back(std::abs(logs[i].y - logs[i - 1].y));
    }
    return std::fmax(median(differences) / 0.954, 0);
}

double median_of(Points points) {
    std::vector<double> values;
    std::ranges::transform(points, std::back_inserter(values), &CurvePoint::y);
    return median(values);
}

/// The cheapest partition, where a segment costs its squared errors and a penalty, and a point that
/// is in none half of that penalty.
std::vector<Segment> segments_of(Points logs, double sigma) {
    const double penalty = 8 + 3 * std::log(static_cast<double>(logs.size()));
    std::vector<double> costs(logs.size() + 1);
    std::vector<std::size_t> begins(logs.size() + 1);
    for (std::size_t end = 1; end <= logs.size(); ++end) {
        costs[end] = costs[end - 1] + penalty / 2;
        begins[end] = end - 1;
        double sum = 0;
        double squares = 0;
        for (std::size_t count = 1; count <= end; ++count) {
            const double z = (logs[end - count].y - logs[end - 1].y) / sigma;
            sum += z;
            squares += z * z;
            const double cost =
                costs[end - count] + penalty + squares - sum * sum / static_cast<double>(count);
            if (count >= least_points && cost < costs[end]) {
                costs[end] = cost;
                begins[end] = end - count;
            }
        }
    }
    std::vector<Segment> segments;
    for (std::size_t end = logs.size(); end > 0; end = begins[end]) {
        if (end - begins[end] >= least_points) {
            segments.insert(segments.begin(), {begins[end], end});
        }
    }
    return segments;
}

/// Wide enough, and no steeper than `most_slope` by more than the noise explains.
bool is_plateau(Points logs, double most_slope, double noise) {
    const auto count = static_cast<double>(logs.size());
    CurvePoint mean;
    for (const auto [x, y] : logs) {
        mean = {mean.x + x / count, mean.y + y / count};
    }
    double xx = 0;
    double xy = 0;
    for (const auto [x, y] : logs) {
        xx += (x - mean.x) * (x - mean.x);
        xy += (x - mean.x) * (y - mean.y);
    }
    return logs.back().x - logs.front().x >= std::log(least_extent) &&
           std::abs(xy / xx) - 1.5 * noise / std::sqrt(xx) <= most_slope;
}

/// Joins the two neighbours that are most alike, until all differ by a step.
void join_alike(std::vector<Segment>& plateaus, Points logs, double least_step, double noise) {
    while (plateaus.size() > 1) {
        std::vector<double> steps;
        for (std::size_t i = 1; i < plateaus.size(); ++i) {
            const Points a = plateaus[i - 1].of(logs);
            const Points b = plateaus[i].of(logs);
            const double doubt =
                noise / std::sqrt(static_cast<double>(std::min(a.size(), b.size())));
            steps.push_back(std::abs(median_of(b) - median_of(a)) /
                            std::max(least_step, 6 * doubt));
        }
        const auto least = std::ranges::min_element(steps);
        if (*least >= 1) {
            return;
        }
        const auto first = plateaus.begin() + (least - steps.begin());
        first->end = (first + 1)->end;
        plateaus.erase(first + 1);
    }
}

/// `points` run from the level's first to the first of what follows, whose value is `next`.
std::optional<Edge> edge_of(Points points, double value, double next, double noise) {
    const double off = value + std::max(0.1 * (next - value), 3 * noise * value);
    std::size_t last = points.size() - 1;
    while (last > 0 && points[last].y > off) {
        --last;
    }
    return last + 1 < points.size() ? std::optional(Edge{points[last].x, points[last + 1].x})
                                    : std::nullopt;
}

}  // namespace

double Edge::estimate() const {
    return std::sqrt(last_on * first_off);
}

Levels find_levels(Points points, double least_step) {
    std::vector<CurvePoint> kept;
    std::vector<CurvePoint> logs;
    for (std::size_t i = 0; i < points.size(); i += 1 + (points.size() - 1) / most_points) {
        kept.push_back(points[i]);
        logs.push_back({std::log(points[i].x), std::log(points[i].y)});
    }
    Levels found{{}, noise_of(logs)};
    std::vector<Segment> plateaus = segments_of(logs, std::max(found.noise, least_step / 10));
    std::erase_if(plateaus, [&](Segment one) {
        return !is_plateau(one.of(logs), 1.5 * least_step, found.noise);
    });
    join_alike(plateaus, logs, std::log1p(least_step), found.noise);

    for (std::size_t i = 0; i < plateaus.size(); ++i) {
        const Points own = plateaus[i].of(kept);
        Level& level =
            found.levels.emplace_back(Level{median_of(own), own.front().x, own.back().x});
        // A sweep may end on the way up. Two points must then show it, since one could be wild.
        const bool is_last = i + 1 == plateaus.size();
        const double next = is_last ? std::min(kept.back().y, kept[kept.size() - 2].y)
                                    : median_of(plateaus[i + 1].of(kept));
        if (next > level.value * (1 + (is_last ? std::max(least_step, 4 * found.noise) : 0))) {
            const Segment onward{plateaus[i].begin,
                                 is_last ? kept.size() : plateaus[i + 1].begin + 1};
            level.edge = edge_of(onward.of(kept), level.value, next, found.noise);
        }
    }
    return found;
}

}  // namespace gpuprobe
