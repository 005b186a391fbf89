#include "gpuprobe/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "gpuprobe/statistics.hpp"

namespace gpuprobe {
namespace {

/// Time slices are all alike, so two interrupted samples can agree. Only more samples make it
/// likely that one was left alone.
constexpr int least_disturbed_samples = 14;
/// For each sample that is wanted, and in a row when nothing at all gets through.
constexpr int most_attempts = 8;
constexpr int most_clock_steps = 2;
/// A first sample that is this much slower than every later one was cold.
constexpr double cold_share = 0.02;

std::vector<double> each(const std::vector<Sample>& samples, double Sample::* member) {
    std::vector<double> values;
    for (const Sample& sample : samples) {
        if (!is_missing(sample.*member)) {
            values.push_back(sample.*member);
        }
    }
    return values;
}

/// A time that is 0.1 ms and a tenth above the least was interrupted.
double excess_ms(const std::vector<double>& times) {
    double lost = 0;
    for (const double time : times) {
        const double excess = time - std::ranges::min(times);
        lost += excess > 0.1 && excess > 0.1 * time ? excess : 0;
    }
    return lost;
}

/// The samples of one point.
struct PointSamples {
    std::vector<Sample> kept;
    int attempts = 0;
    int interrupted = 0;
    int clock_steps = 0;
    bool is_warm = false;

    [[nodiscard]] double clock_drift() const {
        const std::vector<double> mhz = each(kept, &Sample::mhz);
        return mhz.empty() ? missing
                           : (std::ranges::max(mhz) - std::ranges::min(mhz)) / median(mhz);
    }

    /// A sample that is long only for its clock was not interrupted.
    [[nodiscard]] double lost_ms() const {
        const std::vector<double> times = each(kept, &Sample::elapsed_ms);
        const std::vector<double> mhz = each(kept, &Sample::mhz);
        std::vector<double> at_one_clock = times;
        for (std::size_t i = 0; i < times.size() && mhz.size() == times.size(); ++i) {
            at_one_clock[i] *= std::fmin(mhz[i] / median(mhz), 2);
        }
        return std::min(excess_ms(times), excess_ms(at_one_clock));
    }

    void add(Sample sample, const Sampling& sampling) {
        ++attempts;
        if (is_missing(sample.value)) {
            ++interrupted;
            return;
        }
        kept.push_back(std::move(sample));
        if (sampling.needs_one_clock && clock_steps < most_clock_steps &&
            clock_drift() > most_clock_drift) {
            kept.erase(kept.begin(), kept.end() - 1);
            ++clock_steps;
        }
        if (sampling.first_may_be_cold && kept.size() == 3 && !std::exchange(is_warm, true) &&
            kept[0].value > (1 + cold_share) * std::max(kept[1].value, kept[2].value)) {
            kept.erase(kept.begin());
        }
    }

    [[nodiscard]] bool wants_more(const Sampling& sampling, int least_samples) const {
        const Estimate so_far = estimate_of(each(kept, &Sample::value), sampling.statistic);
        const auto count = std::ssize(kept);
        const bool is_steady = so_far.spread <= sampling.steady.at(so_far.value);
        return attempts < most_attempts * sampling.most_samples &&
               (count < least_samples || (count < sampling.most_samples && !is_steady));
    }

    void drop_outlier(const Sampling& sampling) {
        if (sampling.outlier_gap == 0 || kept.size() < 8) {
            return;
        }
        const Estimate least = estimate_of(each(kept, &Sample::value), Statistic::least);
        const double gap = least.spread / least.value;
        if (gap >= 0.01 && gap <= sampling.outlier_gap) {
            kept.erase(std::ranges::min_element(kept, {}, &Sample::value));
        }
    }

    Estimate conclude(const Sampling& sampling, SamplingLog& log) {
        drop_outlier(sampling);
        const std::vector<double> times = each(kept, &Sample::elapsed_ms);
        log.watched_ms += std::reduce(times.begin(), times.end());
        log.lost_ms += lost_ms();
        log.retakes += std::max(attempts - sampling.least_samples, 0);
        if (sampling.needs_one_clock) {
            log.clock_drift = std::fmax(log.clock_drift, clock_drift());
        }
        Estimate estimate = std::ssize(kept) >= std::min(sampling.least_samples, 3)
                                ? estimate_of(std::move(kept), sampling.statistic)
                                : Estimate{.samples = std::move(kept)};
        estimate.interrupted = interrupted;
        return estimate;
    }
};

}  // namespace

Estimate estimate_of(const std::vector<double>& values, Statistic statistic) {
    if (values.empty()) {
        return {};
    }
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    const auto count = static_cast<double>(sorted.size());
    const double quantile = statistic == Statistic::least ? 0 : 0.5;
    const double rank = quantile * (count - 1);
    // Of so many samples, the number below a quantile is binomial.
    const double reach = std::max(1.28 * std::sqrt(count * quantile * (1 - quantile)), 1.0);
    const auto at = [&](double place) {
        return sorted[static_cast<std::size_t>(std::clamp(std::round(place), 0.0, count - 1))];
    };
    return {(at(std::floor(rank)) + at(std::ceil(rank))) / 2, at(rank + reach) - at(rank - reach)};
}

Estimate estimate_of(std::vector<Sample> samples, Statistic statistic) {
    Estimate estimate = estimate_of(each(samples, &Sample::value), statistic);
    const auto distance = [&](const Sample& one) { return std::abs(one.value - estimate.value); };
    estimate.mhz = samples.empty() ? missing : std::ranges::min_element(samples, {}, distance)->mhz;
    estimate.samples = std::move(samples);
    return estimate;
}

Estimate operator*(double factor, Estimate estimate) {
    estimate.value *= factor;
    estimate.spread *= factor;
    return estimate;
}

Estimate operator/(double amount, Estimate time) {
    time.spread = amount / time.value - amount / (time.value + time.spread);
    time.value = amount / time.value;
    return time;
}

Estimate slope(const Estimate& shorter, Estimate longer, double extra) {
    longer.value -= shorter.value;
    longer.spread = std::max(shorter.spread, longer.spread);
    return 1 / extra * std::move(longer);
}

std::vector<Estimate> take_samples(std::size_t points, const TakeRound& take_round,
                                   const Sampling& sampling, std::int64_t seed, SamplingLog& log) {
    std::vector<PointSamples> all(points);
    for (int round = 0, fruitless = 0; fruitless < most_attempts; ++round) {
        const bool is_wary =
            sampling.statistic == Statistic::least &&
            (log.lost_ms > 0 ||
             std::ranges::any_of(all, [](const PointSamples& one) { return one.lost_ms() > 0; }));
        const int least = std::clamp(is_wary ? least_disturbed_samples : 0, sampling.least_samples,
                                     sampling.most_samples);
        // In the same order, another process's time slices would hit the same point each time.
        std::vector<std::size_t> wanting = shuffled(first_indices(points), seed + round);
        std::erase_if(wanting, [&](std::size_t i) { return !all[i].wants_more(sampling, least); });
        if (wanting.empty()) {
            break;
        }
        std::vector<Sample> samples = take_round(wanting, round);
        fruitless = each(samples, &Sample::value).empty() ? fruitless + 1 : 0;
        for (std::size_t i = 0; i < wanting.size(); ++i) {
            all[wanting[i]].add(std::move(samples.at(i)), sampling);
        }
    }
    std::vector<Estimate> estimates;
    estimates.reserve(points);
    for (PointSamples& one : all) {
        estimates.push_back(one.conclude(sampling, log));
    }
    return estimates;
}

bool is_same_clock(double mhz, double other_mhz) {
    return std::abs(mhz - other_mhz) < 0.005 * mhz;
}

std::vector<double> without_spikes(std::vector<double> mhz, double top_mhz) {
    if (std::abs(median(mhz) / top_mhz - 1) < 0.01) {
        std::erase_if(mhz,
                      [&](double one) { return one > 1.01 * top_mhz && one < 1.06 * top_mhz; });
    }
    return mhz;
}

double wait_for_steady_clock(const std::function<double(double ms)>& mhz_over, double top_mhz) {
    constexpr int step_ms = 10;
    constexpr int patience_ms = 500;
    constexpr int most_ms = 2000;
    double level = missing;
    for (int spun_ms = 0, held_ms = 0; spun_ms < most_ms; spun_ms += step_ms) {
        const double mhz = mhz_over(step_ms);
        const bool is_low = mhz < (1 - most_clock_drift) * top_mhz;
        held_ms = is_same_clock(mhz, level) ? held_ms + step_ms : 0;
        level = held_ms == 0 ? mhz : level;
        if (held_ms >= (is_low ? patience_ms : step_ms)) {
            return mhz;
        }
    }
    return missing;
}

}  // namespace gpuprobe
