#include "gpuprobe/model/levels.hpp"

#include <random>

#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

constexpr double kib = 1024;
constexpr double mib = 1024 * kib;

struct Cache {
    double bytes = 0;
    double next_cycles = 0;
    /// The factor in size over which it goes from all hits to none.
    double ramp = 1.3;
};

struct Machine {
    double first_cycles = 0;
    std::vector<Cache> caches;

    [[nodiscard]] std::vector<CurvePoint> curve(double noise, unsigned seed,
                                                double per_octave = 8) const {
        std::mt19937 random(seed);
        std::vector<CurvePoint> points(static_cast<std::size_t>(20 * per_octave));
        double step = 0;
        for (auto& [bytes, cycles] : points) {
            bytes = kib * std::exp2(step++ / per_octave);
            cycles = first_cycles;
            for (const Cache& cache : caches) {
                cycles +=
                    (cache.next_cycles - cycles) *
                    std::clamp(std::log(bytes / cache.bytes) / std::log(cache.ramp), 0.0, 1.0);
            }
            // Twelve uniform values add up to a normal one, alike with every standard library.
            double normal = -6;
            for (int i = 0; i < 12; ++i) {
                normal += static_cast<double>(random()) / 0x1p32;
            }
            cycles *= 1 + noise * normal;
        }
        return points;
    }
};

void expect_found(const Machine& machine, const std::vector<CurvePoint>& points, double noise) {
    const std::vector<Level> levels = find_levels(points, 0.1).levels;
    ASSERT_EQ(levels.size(), machine.caches.size() + 1);
    EXPECT_NEAR(levels[0].value / machine.first_cycles, 1, 0.001 + noise);
    EXPECT_FALSE(levels.back().edge);
    for (std::size_t i = 0; i < machine.caches.size(); ++i) {
        const Cache& cache = machine.caches[i];
        const Edge edge = levels[i].edge.value_or(Edge{});
        EXPECT_NEAR(levels[i + 1].value / cache.next_cycles, 1, 0.005 + 2 * noise);
        // The edge is a tenth of the way up, and noise can hide the foot of the ramp.
        EXPECT_GE(edge.first_off, cache.bytes);
        EXPECT_LE(edge.last_on, cache.bytes * std::pow(cache.ramp, noise > 0 ? 0.6 : 0.11));
    }
}

std::vector<Machine> machines() {
    return {
        {40, {}},
        {28, {{48 * kib, 190}, {3 * mib, 430}}},
        {35, {{100 * kib, 220, 2}, {70 * mib, 540, 1.05}}},
        {300, {{5 * kib, 420, 1.01}}},
        {20,
         {{16 * kib, 60}, {300 * kib, 150}, {9 * mib, 400}, {20 * mib, 600}, {200 * mib, 900}}}};
}

TEST(Levels, AreFoundWhereverAndHoweverManyTheyAre) {
    for (const Machine& machine : machines()) {
        for (const double per_octave : {4, 8, 64}) {
            SCOPED_TRACE(std::to_string(machine.first_cycles) + " at " +
                         std::to_string(per_octave));
            expect_found(machine, machine.curve(0, 0, per_octave), 0);
        }
    }
}

TEST(Levels, NoiseNeitherMakesNorHidesOne) {
    for (const Machine& machine : machines()) {
        for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
            const double noise = 0.005 * (1 + seed % 6);
            SCOPED_TRACE(std::to_string(machine.first_cycles) + ", seed " + std::to_string(seed));
            expect_found(machine, machine.curve(noise, seed), noise);
        }
    }
}

TEST(Levels, AFlatCurveHasNoStepEvenUnderHeavyNoiseAndTheNoiseIsTold) {
    for (unsigned seed = 0; seed < 100; ++seed) {
        const Levels found = find_levels(machines()[0].curve(0.08, seed), 0.01);
        ASSERT_EQ(found.levels.size(), 1) << seed;
        EXPECT_FALSE(found.levels[0].edge) << seed;
        EXPECT_NEAR(found.noise, 0.08, 0.03);
    }
}

TEST(Levels, WildPointsAreNoLevels) {
    std::vector<CurvePoint> points = machines()[1].curve(0.01, 1);
    for (const std::size_t place : {0, 20, 70, 71, 159}) {
        points[place].y *= 3;
    }
    expect_found(machines()[1], points, 0.01);
}

TEST(Levels, ASlowApproachIsOneLevelAndASteadyRiseNone) {
    std::vector<CurvePoint> points = machines()[0].curve(0, 0);
    for (auto& [bytes, cycles] : points) {
        cycles = 500 - 300 * std::min(mib / bytes, 1.0);  // random replacement
    }
    const std::vector<Level> levels = find_levels(points, 0.1).levels;
    ASSERT_EQ(levels.size(), 2);
    EXPECT_NEAR(levels[1].value, 500, 10);
    EXPECT_NEAR(levels[0].edge.value_or(Edge{}).estimate() / mib, 1.1, 0.1);
    for (auto& [bytes, cycles] : points) {
        cycles = std::sqrt(bytes);
    }
    EXPECT_THAT(find_levels(points, 0.1).levels, IsEmpty());
}

TEST(Levels, ASweepThatEndsOnTheWayUpHasTheEdgeAndNoNextLevel) {
    std::vector<CurvePoint> points = machines()[2].curve(0, 0);
    std::erase_if(points, [](const CurvePoint& point) { return point.x > 150 * kib; });
    const std::vector<Level> levels = find_levels(points, 0.1).levels;
    ASSERT_EQ(levels.size(), 1);
    EXPECT_NEAR(levels[0].edge.value_or(Edge{}).estimate() / kib, 100, 10);
    for (const std::size_t count : {0, 1, 2}) {
        EXPECT_THAT(find_levels(std::span(points).first(count), 0.1).levels, IsEmpty());
    }
}

}  // namespace
}  // namespace gpuprobe::test
