#include "gpuprobe/sampler.hpp"

#include <random>
#include <set>

#include "kernels/common/slope.hpp"
#include "tests/support/support.hpp"

/// The sampler, on timers that follow a script.
namespace gpuprobe::test {
namespace {

struct Scripted {
    std::vector<Estimate> estimates;
    std::vector<std::vector<std::size_t>> rounds;
    SamplingLog log;

    [[nodiscard]] const Estimate& only() const { return estimates.at(0); }
};

Scripted sampled(std::size_t points, const std::function<Sample(std::size_t, int)>& script,
                 const Sampling& sampling = {}, SamplingLog log = {}) {
    Scripted run{.estimates = {}, .rounds = {}, .log = log};
    const auto take_round = [&](const std::vector<std::size_t>& wanted, int round) {
        run.rounds.push_back(wanted);
        std::vector<Sample> samples;
        samples.reserve(wanted.size());
        for (const std::size_t point : wanted) {
            samples.push_back(script(point, round));
        }
        return samples;
    };
    run.estimates = take_samples(points, take_round, sampling, 1, run.log);
    return run;
}

/// One point, whose last value repeats.
Scripted sampled(const std::vector<double>& values, const Sampling& sampling = {}) {
    const auto script = [&](std::size_t, int round) {
        return Sample{values[std::min<std::size_t>(round, values.size() - 1)]};
    };
    return sampled(1, script, sampling);
}

Sample event(double ms, double mhz = missing) {
    return {ms, mhz, ms};
}

TEST(Sampler, ALeastSampleThatNoOtherConfirmsIsDroppedUnlessTheOthersWereInterrupted) {
    const Sampling wary{.outlier_gap = 0.1};
    const Estimate without = sampled({100, 95.5, 100}, wary).only();
    EXPECT_EQ(without.value, 100);
    EXPECT_EQ(without.spread, 0);
    EXPECT_EQ(sampled({100, 95.5, 100, 95.5, 100}, wary).only().value, 95.5);
    EXPECT_EQ(sampled({300, 100, 300}, wary).only().value, 100);
    EXPECT_EQ(sampled({100, 95.5, 100}).only().value, 95.5);
}

TEST(Sampler, OnlyASmallSpikeAboveAClockAtItsTopIsLeftOut) {
    EXPECT_THAT(without_spikes({1979, 2069, 1975}, 1980), ElementsAre(1979, 1975));
    EXPECT_THAT(without_spikes({1979, 1890, 1975}, 1980), testing::SizeIs(3));
    EXPECT_THAT(without_spikes({1979, 2200, 1975}, 1980), testing::SizeIs(3));
    EXPECT_THAT(without_spikes({2040, 2069, 1980}, 1980), testing::SizeIs(3));
    EXPECT_THAT(without_spikes({}, 1980), IsEmpty());
}

TEST(Sampler, AQuietPointTakesThreeSamplesAndANoisyOneMore) {
    const auto script = [](std::size_t point, int round) {
        return Sample{point == 0 ? 100 : 100 + 50.0 / (1 + round)};
    };
    const Scripted run = sampled(2, script);
    EXPECT_EQ(run.estimates[0].samples.size(), 3);
    EXPECT_EQ(run.estimates[0].spread, 0);
    EXPECT_EQ(run.rounds.size(), 11);
    EXPECT_DOUBLE_EQ(run.estimates[1].value, 100 + 50.0 / 11);
    EXPECT_NEAR(run.estimates[1].spread, 5 - 50.0 / 11, 1e-9);
    EXPECT_EQ(run.log.retakes, 8);
}

TEST(Sampler, NoiseThatNeverSettlesEndsAtTheLimitAndShowsInTheSpread) {
    const Scripted run = sampled(1, [](std::size_t, int round) { return Sample{10.0 + round}; });
    EXPECT_EQ(run.only().samples.size(), 24);
    EXPECT_EQ(run.only().value, 10);
    EXPECT_EQ(run.only().spread, 1);
}

TEST(Sampler, EachRoundHasItsOwnOrder) {
    const Scripted run = sampled(20, [](std::size_t, int) { return Sample{1}; });
    EXPECT_EQ(std::set(run.rounds.begin(), run.rounds.end()).size(), 3);
    EXPECT_THAT(run.rounds[0], ::testing::UnorderedElementsAreArray(run.rounds[1]));
}

TEST(Sampler, AColdStartIsDroppedAndIsNoLostTime) {
    const Scripted run =
        sampled(1, [](std::size_t, int round) { return event(round == 0 ? 30 : 1); });
    EXPECT_EQ(run.rounds.size(), 4);
    EXPECT_EQ(run.log.lost_ms, 0);
    const Estimate middle = sampled({900, 280, 281, 280}, {Statistic::median, 3, 5}).only();
    EXPECT_EQ(middle.value, 280);
    EXPECT_EQ(middle.spread, 1);
}

TEST(Sampler, TimeSlicesThatAgreeAreNotTakenForTheFigure) {
    // Point 1 is interrupted alike in its first nine samples. Point 0 shows that someone is there.
    const auto script = [](std::size_t point, int round) {
        const bool is_interrupted = point == 1 ? round < 9 : round == 1;
        return event(is_interrupted ? 3 : 1);
    };
    const Scripted run = sampled(2, script);
    EXPECT_EQ(run.estimates[1].value, 1);
    EXPECT_EQ(run.estimates[1].spread, 0);
    EXPECT_EQ(run.log.lost_ms, 20);
    EXPECT_EQ(run.log.watched_ms, 48);
}

TEST(Sampler, IsWaryFromTheStartOnceTimeWasLost) {
    const auto script = [](std::size_t, int round) { return Sample{round < 9 ? 3.0 : 1.0}; };
    EXPECT_EQ(sampled(1, script, {}, {.lost_ms = 1}).only().value, 1);
}

TEST(Sampler, ASampleThatItsTimerSawInterruptedIsTakenAgain) {
    const Scripted run = sampled({missing, 5, missing, missing, 5, 5});
    EXPECT_EQ(run.only().value, 5);
    EXPECT_EQ(run.only().interrupted, 3);
    EXPECT_EQ(run.log.retakes, 3);
}

TEST(Sampler, GivesNoFigureIfTooFewSamplesAreLeftAlone) {
    const Scripted run = sampled({5, 5, missing});
    EXPECT_TRUE(is_missing(run.only().value));
    EXPECT_EQ(run.only().samples.size(), 2);
    EXPECT_EQ(run.rounds.size(), 10);
}

TEST(Sampler, SamplesFromBeforeAClockStepAreTakenAgain) {
    const auto script = [](std::size_t, int round) {
        return round < 2 ? Sample{90, 1155} : Sample{100, 1410};
    };
    const Scripted run = sampled(1, script, {.needs_one_clock = true});
    EXPECT_EQ(run.only().value, 100);
    EXPECT_EQ(run.only().mhz, 1410);
    EXPECT_EQ(run.log.clock_drift, 0);
}

TEST(Sampler, AClockThatKeepsSteppingIsReported) {
    const auto script = [](std::size_t, int round) {
        return Sample{100, 1000.0 + round % 2 * 200};
    };
    EXPECT_GT(sampled(1, script, {.needs_one_clock = true}).log.clock_drift, most_clock_drift);
}

TEST(Sampler, ALaunchThatIsLongOnlyForItsClockLostNoTime) {
    const auto script = [](std::size_t, int round) {
        return round < 2 ? event(2, 2000) : event(4, 1000);
    };
    const Scripted run = sampled(1, script);
    EXPECT_EQ(run.log.lost_ms, 0);
    EXPECT_EQ(run.only().mhz, 2000);
}

TEST(Sampler, AgreesWithTheKernelsThatSampleThemselves) {
    const std::vector<double> ticks{1000, 1090, 1040, 1020, 1300, 1003, 990};
    kernels::Slope inside;
    while (inside.wants_more({3, 24, 5})) {
        inside.add(0, static_cast<kernels::Ticks>(ticks.at(inside.samples)));
    }
    const Estimate outside = sampled(ticks, {.steady = {5, 0}}).only();
    EXPECT_EQ(inside.samples, 6);
    EXPECT_EQ(outside.samples.size(), 6);
    EXPECT_EQ(outside.value, inside.cost());
    EXPECT_EQ(outside.spread, inside.spread());
}

TEST(Sampler, ASlowFirstSampleCountsWhereItCannotBeCold) {
    const Sampling sampling{
        .statistic = Statistic::median, .most_samples = 3, .first_may_be_cold = false};
    EXPECT_EQ(sampled({9, 5, 5}, sampling).only().spread, 4);
}

TEST(WarmUp, WaitsForARampAndGivesUpOnAWanderingClock) {
    double spent_ms = 0;
    const auto ramp = [&](double ms) { return std::min(1000 + 10 * (spent_ms += ms), 1410.0); };
    EXPECT_EQ(wait_for_steady_clock(ramp, 1410), 1410);
    EXPECT_EQ(spent_ms, 60);
    spent_ms = 0;
    const auto wander = [&](double ms) { return 1000 + std::fmod(spent_ms += ms, 20); };
    EXPECT_TRUE(is_missing(wait_for_steady_clock(wander, 1410)));
    EXPECT_EQ(spent_ms, 2000);
}

TEST(WarmUp, WaitsForAColdGpuToStepUpButNotForEverForOneThatIsHeldLow) {
    double spent_ms = 0;
    const auto cold = [&](double ms) { return (spent_ms += ms) < 400 ? 1155.0 : 1410.0; };
    EXPECT_EQ(wait_for_steady_clock(cold, 1410), 1410);
    EXPECT_EQ(spent_ms, 410);
    spent_ms = 0;
    const auto locked = [&](double ms) {
        spent_ms += ms;
        return 1155.0;
    };
    EXPECT_EQ(wait_for_steady_clock(locked, 1410), 1155);
    EXPECT_EQ(spent_ms, 510);
}

/// For the default numbers of repeats, these are also what 21fc933 stored.
TEST(Spread, IsTheGapAboveTheLeastAndTheRangeAboutTheMedian) {
    const auto spread = [](const std::vector<double>& values, Statistic statistic) {
        return estimate_of(values, statistic).spread;
    };
    EXPECT_EQ(spread({9, 1, 4, 50, 60, 70}, Statistic::least), 3);
    EXPECT_EQ(spread({1, 2, 4}, Statistic::median), 3);
    EXPECT_EQ(spread({1, 2, 4, 8, 16}, Statistic::median), 6);
    EXPECT_EQ(spread({1, 2, 4, 8, 16, 32, 64}, Statistic::median), 30);
}

TEST(Spread, CoversTheNextRunsMedianAtAnyNumberOfSamples) {
    std::mt19937 random(1);
    std::normal_distribution<double> noise;
    for (const std::size_t count : {3, 5, 11, 101}) {
        const auto run = [&] {
            std::vector<double> values(count);
            std::ranges::generate(values, [&] { return noise(random); });
            return estimate_of(values, Statistic::median);
        };
        int covered = 0;
        for (int trial = 0; trial < 1000; ++trial) {
            const Estimate first = run();
            covered += std::abs(run().value - first.value) <= first.spread ? 1 : 0;
        }
        EXPECT_THAT(covered, AllOf(::testing::Gt(700), ::testing::Lt(950))) << count;
    }
}

TEST(Spread, FollowsAFigureThroughRatesAndSlopes) {
    const Estimate rate = 100 / Estimate{4, 1};
    EXPECT_EQ(rate.value, 25);
    EXPECT_EQ(rate.spread, 5);
    const Estimate cost = slope({100, 8}, {500, 2}, 16);
    EXPECT_EQ(cost.value, 25);
    EXPECT_EQ(cost.spread, 0.5);
}

}  // namespace
}  // namespace gpuprobe::test
