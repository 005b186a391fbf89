#pragma once

#include <any>
#include <cstdint>
#include <functional>
#include <vector>

#include "gpuprobe/table.hpp"

/// The one sampler. A timer says how a sample is taken, and the sampler how many, in what order,
/// which of them count, and what they come to. It knows nothing of a GPU.
namespace gpuprobe {

struct Sample {
    double value = missing;  ///< missing if the timer saw another process interrupt it
    double mhz = missing;
    /// Given by a timer that cannot see an interruption, which the sampler then infers from it.
    double elapsed_ms = missing;
    std::any detail{};
};

enum class Statistic : std::uint8_t {
    least,   ///< where a disturbance can only add time
    median,  ///< where the samples differ by themselves
};

/// Only their spread and their health ask for more samples, never their value.
struct Sampling {
    Statistic statistic = Statistic::least;
    int least_samples = 3;
    int most_samples = 24;
    /// The spread at which sampling stops.
    Tolerance steady{0, 0.005};
    /// Samples from before a step of the clock are taken again.
    bool needs_one_clock = false;
    /// A point's first sample is then its warm-up, and counts only if later ones confirm it.
    bool first_may_be_cold = true;
    /// A least sample of many is dropped as an outlier if the next is from 1% to this share above
    /// it. A wider gap is that to samples which another process interrupted.
    double outlier_gap = 0;
};

/// A figure, which is missing if too few samples were left alone.
struct Estimate {
    double value = missing;
    /// How far the figure might move if it were measured again: the range of the sorted samples
    /// that are within an 80% confidence interval of its rank, and at least its neighbours.
    double spread = missing;
    double mhz = missing;
    std::vector<Sample> samples{};  ///< those that count, in the order taken
    int interrupted = 0;
};

Estimate estimate_of(std::vector<Sample> samples, Statistic statistic);
Estimate estimate_of(const std::vector<double>& values, Statistic statistic);

Estimate operator*(double factor, Estimate estimate);
/// A rate from a time.
Estimate operator/(double amount, Estimate time);
/// The cost of each of `extra` operations that one run has over the other. The timer's own cost
/// cancels.
Estimate slope(const Estimate& shorter, Estimate longer, double extra);

/// The most by which the clock may move among event times that are held against each other.
inline constexpr double most_clock_drift = 0.025;

/// Takes a sample of each of those points, in that order. Rounds count from 0.
using TakeRound =
    std::function<std::vector<Sample>(const std::vector<std::size_t>& points, int round)>;

/// What sampling has shown of the GPU's health.
struct SamplingLog {
    double watched_ms = 0;
    double lost_ms = 0;  ///< if there is some from before, sampling is wary from the start
    double retakes = 0;
    double clock_drift = missing;
};

/// Goes round the points, in a new order each time, until each is steady or has had its samples.
std::vector<Estimate> take_samples(std::size_t points, const TakeRound& take_round,
                                   const Sampling& sampling, std::int64_t seed, SamplingLog& log);

/// Spins until the clock has stopped ramping, or for two seconds. Below `top_mhz` it may only be
/// resting before a step, so there it must hold for half a second. `mhz_over` spins for so many
/// milliseconds. Gives the steady clock; missing if it never was.
double wait_for_steady_clock(const std::function<double(double ms)>& mhz_over, double top_mhz);

bool is_same_clock(double mhz, double other_mhz);

/// Now and then a clock at its top reads up to 5% above it for a few milliseconds. This leaves such
/// readings out, where most of the others are at the top.
std::vector<double> without_spikes(std::vector<double> mhz, double top_mhz);

}  // namespace gpuprobe
