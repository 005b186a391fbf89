#include <map>
#include <numeric>
#include <random>
#include <set>

#include "gpuprobe/model/fit.hpp"
#include "gpuprobe/model/padding.hpp"
#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

TEST(Banks, GivesEveryReferenceLatencyExactly) {
    int loads = 0;
    for (const ReferencePattern& pattern : reference_patterns()) {
        if (pattern.access.op == Op::load) {
            const BankCost cost = bank_cost(pattern.access, pattern.lanes);
            ASSERT_EQ(20 + cost.groups + 2 * cost.passes, pattern.latency_cycles)
                << "load " << loads;
            ++loads;
        }
    }
    EXPECT_EQ(loads, 555);
}

TEST(Banks, GivesTheReferenceIssueCostsWithinThatMethodsNoise) {
    const std::vector<ReferencePattern> patterns = reference_patterns();
    ASSERT_EQ(patterns.size(), 1230);
    int noisy = 0;
    for (const ReferencePattern& pattern : patterns) {
        const double miss =
            std::abs(pattern.issue_cycles - bank_cost(pattern.access, pattern.lanes).wavefronts());
        EXPECT_LE(miss, 2.6);
        noisy += miss > 0.25 ? 1 : 0;
    }
    // On a GPU, tests/gpu times these very patterns, and finds every one on the model.
    EXPECT_EQ(noisy, 23);
}

TEST(Banks, GivesWhatNarrowAccessesAndStmatrixWereMeasuredAt) {
    const auto patterns = reference_patterns("narrow_and_stmatrix_patterns.csv");
    ASSERT_EQ(patterns.size(), 400);
    for (const ReferencePattern& pattern : patterns) {
        const BankCost cost = bank_cost(pattern.access, pattern.lanes);
        EXPECT_NEAR(cost.wavefronts(), pattern.issue_cycles, 0.05);
        if (pattern.access.op == Op::load) {
            EXPECT_EQ(20 + cost.groups + 2 * cost.passes, pattern.latency_cycles);
        }
    }
}

TEST(Banks, AStrideConflictsByItsCommonFactorWith32) {
    for (int stride = 1; stride <= 200; ++stride) {
        EXPECT_EQ(bank_cost({Op::load, 4}, strided_lanes(stride, 4)).wavefronts(),
                  std::gcd(stride, 32));
    }
}

TEST(Banks, OnlyLoadsMerge) {
    EXPECT_EQ(bank_cost({Op::load, 16}, Lanes{}).groups, 2);
    EXPECT_EQ(bank_cost({Op::store, 16}, Lanes{}).groups, 4);
    EXPECT_EQ(bank_cost({Op::ldmatrix, 16}, Lanes{}).groups, 4);
    EXPECT_EQ(bank_cost({Op::stmatrix, 16}, Lanes{}).groups, 4);
}

/// Seeded patterns of every access: scattered, crowded, with idle lanes, and in pairs.
void for_random_patterns(const std::function<void(Access, const Lanes&, std::mt19937&)>& check) {
    std::mt19937 random(2026);
    for (int trial = 0; trial < 20000 && !::testing::Test::HasFailure(); ++trial) {
        const auto op = static_cast<Op>(random() % 4);
        const Access access{op, moves_matrices(op) ? 16 : 1 << (random() % 5)};
        const auto slots = 1U << (random() % 12);
        const auto partner = random() % 4;
        const bool idling = random() % 2 == 0;
        Lanes lanes{};
        for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
            lanes[lane] = (lane ^ partner) < lane
                              ? lanes[lane ^ partner]
                              : static_cast<int>(random() % slots) * access.width_bytes;
        }
        for (std::int32_t& offset : lanes) {
            offset = idling && random() % 4 == 0 ? idle_lane : offset;
        }
        check(access, lanes, random);
    }
}

TEST(BankProperties, PassesAreTheDistinctWordsInTheFullestBank) {
    for_random_patterns([](Access access, const Lanes& lanes, std::mt19937&) {
        const BankCost cost = bank_cost(access, lanes);
        std::map<int, std::map<int, std::set<int>>> words;  // by group, then by bank
        for (int lane = 0; lane < warp_lanes; ++lane) {
            for (int byte = 0; byte < access.width_bytes && lanes[lane] != idle_lane; byte += 4) {
                const int word = (lanes[lane] + byte) / 4;
                words[lane * cost.groups / warp_lanes][word % 32].insert(word);
            }
        }
        std::size_t passes = 0;
        for (const auto& [group, banks] : words) {
            std::size_t fullest = 0;
            for (const auto& [bank, distinct] : banks) {
                fullest = std::max(fullest, distinct.size());
            }
            passes += fullest;
        }
        EXPECT_EQ(cost.passes, passes);
    });
}

TEST(BankProperties, MovingAPatternByWholeWordsChangesNothing) {
    for_random_patterns([](Access access, const Lanes& lanes, std::mt19937& random) {
        Lanes moved = lanes;
        const int shift = static_cast<int>(random() % 1000) * std::max(access.width_bytes, 4);
        for (std::int32_t& offset : moved) {
            offset += offset == idle_lane ? 0 : shift;
        }
        EXPECT_EQ(bank_cost(access, moved).passes, bank_cost(access, lanes).passes);
        EXPECT_EQ(bank_cost(access, moved).groups, bank_cost(access, lanes).groups);
    });
}

TEST(BankProperties, NeitherIdlingALaneNorLoadingForStoringCostsMore) {
    for_random_patterns([](Access access, const Lanes& lanes, std::mt19937& random) {
        Lanes fewer = lanes;
        fewer[random() % fewer.size()] = idle_lane;
        const int wavefronts = bank_cost(access, lanes).wavefronts();
        EXPECT_LE(bank_cost(access, fewer).wavefronts(), wavefronts);
        EXPECT_LE(wavefronts, bank_cost({Op::store, access.width_bytes}, lanes).wavefronts());
        EXPECT_LE(wavefronts, warp_lanes);
    });
}

TEST(PhaseCell, ThePatternsOfAStretchCostTheSame) {
    for (const std::int64_t span : {0, 100}) {
        const PhaseCell cell{{90, 1}, 31, 2, span, 200};
        std::vector<int> by_stretch;
        cell.for_each_stretch([&](const Lanes& lanes, int count) {
            by_stretch.insert(by_stretch.end(), count, bank_cost({Op::load, 4}, lanes).passes);
        });
        std::vector<int> one_by_one(cell.patterns());
        for (std::int64_t i = 0; i < cell.patterns(); ++i) {
            one_by_one[i] = bank_cost({Op::load, 4}, cell.pattern(i / 200, i % 200)).passes;
        }
        EXPECT_EQ(by_stretch, one_by_one);
    }
}

TEST(PhaseCell, SteppingGivesTheFormula) {
    std::mt19937 random(7);
    const auto below = [&](unsigned limit) { return static_cast<std::int64_t>(random() % limit); };
    for (int trial = 0; trial < 2000; ++trial) {
        const PhaseCell cell{{1 + below(70), below(4)},
                             below(200),
                             1 + below(3),
                             trial % 2 * below(300),
                             1 + below(90)};
        std::int64_t index = 0;
        cell.for_each_pattern([&](const Lanes& lanes, bool /*begins_stretch*/) {
            for (int lane = 0; lane < warp_lanes; ++lane) {
                std::int64_t logical =
                    (index / cell.phases * 32 + lane) * cell.stride + index % cell.phases;
                logical = cell.span == 0 ? logical : logical % cell.span;
                ASSERT_EQ(lanes[lane],
                          4 * (logical + cell.padding.pad * (logical / cell.padding.period)));
                ASSERT_LT(lanes[lane], cell.end_bytes());
            }
            ++index;
        });
        ASSERT_EQ(index, cell.patterns());
    }
}

std::vector<FitPoint> latency_law() {
    std::vector<FitPoint> samples;
    for (int passes = 1; passes <= 32; ++passes) {
        for (const double groups : {2.0, 4.0}) {
            samples.push_back({{1, static_cast<double>(passes), groups}, 20 + 2 * passes + groups});
        }
    }
    return samples;
}

TEST(Fit, IsNotDraggedByAFewWildSamples) {
    std::vector<FitPoint> samples = latency_law();
    samples[3].value += 40;
    samples[60].value -= 9;
    const Fit fit = fit_law(samples, 0.25);
    EXPECT_NEAR(fit.coefficients[0], 20, 0.01);
    EXPECT_NEAR(fit.coefficients[1], 2, 0.01);
    EXPECT_NEAR(fit.coefficients[2], 1, 0.01);
}

TEST(Fit, DropsATermThatNeverChanges) {
    std::vector<FitPoint> samples = latency_law();
    std::erase_if(samples, [](const FitPoint& sample) { return sample.terms[2] == 2; });
    const Fit fit = fit_law(samples, 0.25);
    EXPECT_THAT(fit.determined, ElementsAre(true, true, false));
    EXPECT_NEAR(fit.coefficients[0], 24, 1e-9);
}

}  // namespace
}  // namespace gpuprobe::test
