#include <set>

#include "probes/warp/races.hpp"
#include "probes/warp/roles.hpp"
#include "tests/support/support.hpp"

/// What goes into a race, and how its reports become figures.
namespace gpuprobe::test {
namespace {

using kernels::Work;
using warp::expected_checksum;
using warp::ring_bytes_for;
using warp::WarpOutcome;

TEST(Mixes, AreReadAsPeopleWriteThem) {
    using enum WarpRole;
    EXPECT_THAT(parse_mix("independent_alu*3+global_load"),
                ElementsAre(independent_alu, independent_alu, independent_alu, global_load));
    EXPECT_EQ(mix_text(parse_mix(" Shared-Load + shared_load * 2+idle*1 ")), "shared_load*3+idle");
    EXPECT_EQ(parse_mix("idle*31+shared_conflict").size(), 32);
}

TEST(Mixes, AreRefusedWithTheCause) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"global_laod", "did you mean 'global_load'"},
        {"global_load+", "is not a mix"},
        {"global_load*", "is not a mix"},
        {"global_load*2*2", "is not a mix"},
        {"global_load*0", "1 or more"},
        {"global_load*-1", "1 or more"},
        {"global_load*x", "'x'"},
        {"global_load*32+idle", "32 warps"},
        {"global_load*4294967297", "32 warps"},
        {"idle*4", "is idle"}};
    for (const auto& one : cases) {
        EXPECT_THAT(refusal([&] { predicted(divergence_probe, {"roles=" + one.first}); }),
                    HasSubstr(one.second));
    }
}

TEST(Ring, VisitsEveryLineOnceAndRarelyTheNextOne) {
    for (const std::uint32_t lines : {256U, 8192U, 1U << 18U}) {
        std::set<std::uint32_t> seen;
        std::uint32_t neighbours = 0;
        for (std::uint32_t place = 0; place < lines; ++place) {
            const std::uint32_t line = kernels::line_at(place, lines);
            seen.insert(line);
            neighbours += kernels::line_at(place + 1, lines) == line + 1 ? 1 : 0;
        }
        EXPECT_EQ(seen.size(), lines);
        EXPECT_EQ(*seen.rbegin(), lines - 1);
        EXPECT_LT(neighbours, lines / 50);
    }
}

TEST(Ring, KeepsChainsThroughDramApartOnAnyGpuAndBudget) {
    for (const std::size_t l2_bytes : {3U << 20U, 50U << 20U}) {
        EXPECT_LE(ring_bytes_for({}, l2_bytes), l2_bytes / 4);
        for (const int budget : {500'000, 1'000'000, 16'000'000}) {
            const std::size_t bytes =
                ring_bytes_for({.budget_cycles = budget, .dram = true}, l2_bytes);
            const auto lines = static_cast<std::uint32_t>(bytes / kernels::line_bytes);
            EXPECT_GT(kernels::first_place(0, 1, lines), budget / 300 + 768);
            EXPECT_GE(bytes, 4 * l2_bytes);
            EXPECT_LE(bytes, std::size_t{2} << 30U);
        }
    }
}

TEST(Checksum, IsThatOfChainsWalkedOneOperationAtATime) {
    constexpr std::uint32_t steps = 3;
    std::uint32_t fma = 0;
    std::uint32_t shared = 0;
    for (std::uint32_t lane = 0; lane < 32; ++lane) {
        auto value = static_cast<float>(lane);
        std::uint32_t word = 32 * lane;
        for (std::uint32_t i = 0; i < steps * 256; ++i) {
            value = std::fma(value, 1.0F, 1.0F);
            word = (word + 32) % (32 * kernels::shared_rows);
        }
        fma += static_cast<std::uint32_t>(value) * (2 * lane + 1);
        shared += 4 * word * (2 * lane + 1);
    }
    EXPECT_EQ(expected_checksum({Work::fma, 1}, 0, steps, 0), fma);
    EXPECT_EQ(expected_checksum({Work::shared_conflict, 1}, 0, steps, 0), shared);
}

TEST(Checksum, TellsOneStepMoreInEveryTask) {
    for (const Work work : {Work::fma, Work::shared, Work::shared_conflict, Work::global}) {
        for (std::uint8_t chains = 1; chains <= kernels::most_chains; chains *= 2) {
            for (std::uint32_t steps = 2; steps < 100; ++steps) {
                ASSERT_NE(expected_checksum({work, chains}, 5, steps, 8192),
                          expected_checksum({work, chains}, 5, steps + 1, 8192));
            }
        }
    }
}

WarpOutcome after(std::uint32_t begun, std::uint32_t last_cycles) {
    kernels::WarpReport report{};
    report.last_cycles = last_cycles;
    std::ranges::fill(report.begun, begun);
    return warp::outcome_of(report, 1'000'000);
}

TEST(Outcomes, CountFinishedStepsAndTimeTheLastOfThem) {
    EXPECT_EQ(after(6, 896'000).progress.back(), 5 * 256);
    EXPECT_DOUBLE_EQ(after(6, 896'000).rate.value, 1.0 / 700);
    EXPECT_EQ(after(1, 40).rate.value, 0);
    EXPECT_EQ(after(0, 0).progress.back(), 0);
}

TEST(Outcomes, AWarpStarvedAfterAQuickStartIsNotCalledFast) {
    EXPECT_DOUBLE_EQ(after(3, 600).rate.value, 3 * 256 / 1e6);
}

TEST(Outcomes, ComeFromOneRepeat) {
    const auto repeat = [](double first, double second) {
        return Sample{.value = 1,
                      .detail = std::vector<WarpOutcome>{{.rate = {first}}, {.rate = {second}}}};
    };
    const warp::RaceOutcome outcome = warp::typical_outcome(
        estimate_of({repeat(0.1, 0.8), repeat(0.8, 0.1), repeat(0.8, 0.1)}, Statistic::median), 2);
    EXPECT_EQ(outcome.warps[0].rate.value, 0.8);
    EXPECT_EQ(outcome.warps[1].rate.value, 0.1);
    EXPECT_GT(outcome.warps[0].rate.spread, 0.3);
    EXPECT_NEAR(outcome.rate.spread, 0, 1e-12);
    EXPECT_TRUE(is_missing(warp::typical_outcome({.samples = {repeat(1, 1)}}, 2).rate.value));
}

}  // namespace
}  // namespace gpuprobe::test
