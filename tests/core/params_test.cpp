#include "core/params.hpp"

#include <random>

#include "core/registry.hpp"
#include "gpuprobe/lanes.hpp"
#include "gpuprobe/model/padding.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"
#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

Integers values(std::string_view text) {
    return parse_integers(text, {0, std::int64_t{1} << 40});
}

TEST(Reals, TakeListsAndRangesAndLoseNoDigit) {
    const RealDomain domain{-1, 100};
    EXPECT_THAT(parse_reals("0.1..0.3:0.1, -0.5, 1e-6, 0.2", domain),
                ElementsAre(0.1, 0.2, 0.3, -0.5, 1e-6));
    EXPECT_THAT(parse_reals("0.001..1:x10", domain), ElementsAre(0.001, 0.01, 0.1, 1));
    EXPECT_EQ(setting_text({"x", Arity::list, parse_reals("0.5..2.5", domain)}), "0.5,1.5,2.5");
    const std::vector<std::pair<std::string, std::string>> cases{
        {"1e-7", "more than six decimals"},
        {"100.5", "from -1 to 100"},
        {"nan", "not a number"},
        {"0..100:0.000001", "past the limit"},
        {"1e300", "too large"}};
    for (const auto& one : cases) {
        EXPECT_THAT(refusal([&] { parse_reals(one.first, domain); }), HasSubstr(one.second));
    }
}

TEST(Values, ReadsEveryForm) {
    EXPECT_THAT(values("8"), ElementsAre(8));
    EXPECT_THAT(values("4,1,2"), ElementsAre(4, 1, 2));
    EXPECT_THAT(values("3..5"), ElementsAre(3, 4, 5));
    EXPECT_THAT(values("0..20:8"), ElementsAre(0, 8, 16));
    EXPECT_THAT(values("1KiB..4KiB:x2"), ElementsAre(1024, 2048, 4096));
    EXPECT_THAT(values("100..135:x1.1"), ElementsAre(100, 110, 121, 133));
    EXPECT_THAT(values("1..3:x1.1"), ElementsAre(1, 2, 3));
    EXPECT_THAT(values("7, 1 .. 2 ,1.5 kib,4.0,0x10"), ElementsAre(7, 1, 2, 1536, 4, 16));
    EXPECT_THAT(values("[1, 2,]"), ElementsAre(1, 2));
    EXPECT_THAT(values("1..3,2..4"), ElementsAre(1, 2, 3, 4));
    EXPECT_THAT(values("010"), ElementsAre(10));
    EXPECT_EQ(values("1KiB..1GiB:x2").back(), 1 << 30);
}

TEST(Values, RefusalsNameTheCause) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "no value"},
        {"1,,2", "empty item"},
        {"5..", "not a range"},
        {"1...5", "not a range"},
        {"1..5:1:1", "not a range"},
        {"9..1", "reversed"},
        {"1..9:0", "zero"},
        {"1..9:-1", "negative"},
        {"1..9:x1", "above 1"},
        {"0..9:x2", "start above 0"},
        {"-3", "negative"},
        {"-3..3", "negative"},
        {"2.5", "whole"},
        {"abc", "not a number"},
        {"nan", "not a number"},
        {"1..99999999999999999999", "too large"},
        {"9999999999GiB", "too large"},
        {"1e999", "too large"},
        {"0..1000GiB", "limit of 1,048,576"},
        {"1..1GiB:x1.0000001", "limit of 1,048,576"},
        {"1..1000000,1..1000000", "limit of 1,048,576"}};
    for (const auto& one : cases) {
        EXPECT_THAT(refusal([&] { values(one.first); }), HasSubstr(one.second)) << one.first;
    }
}

TEST(Lanes, ReadsEveryForm) {
    const Lanes row = strided_lanes(1, 4);
    Lanes half = row;
    std::fill(half.begin() + 16, half.end(), idle_lane);
    EXPECT_THAT(parse_patterns("0..124:4"), ElementsAre(row));
    EXPECT_THAT(parse_patterns("0..124:4; 0*32;"), ElementsAre(row, Lanes{}));
    EXPECT_THAT(parse_patterns("[[0..124:4], [0 .. 60 : 4, null*16]]"), ElementsAre(row, half));
    EXPECT_THAT(parse_patterns("0 4 8..60:4 -*15 None"), ElementsAre(half));
}

TEST(Lanes, RefusalsNameThePatternAndTheCause) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "no pattern"},
        {"[[]]", "pattern 0: it is empty"},
        {"0*32; 0*31", "pattern 1: it has 31 lanes"},
        {"0*32,0", "33 lanes"},
        {"0..124", "125 offsets"},
        {"null*32", "every lane is idle"},
        {"0*31,-1", "write null"},
        {"0*31,-8", "negative"},
        {"0*99", "repeat count"},
        {"[0*32", "brackets"},
        {"0*32][", "brackets"}};
    for (const auto& one : cases) {
        EXPECT_THAT(refusal([&] { parse_patterns(one.first); }), HasSubstr(one.second))
            << one.first;
    }
}

TEST(Lanes, TextReadsBack) {
    for (const ReferencePattern& pattern : reference_patterns()) {
        ASSERT_THAT(parse_patterns(lanes_text(pattern.lanes)), ElementsAre(pattern.lanes));
    }
}

TEST(Params, TextReadsBack) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 500; ++trial) {
        Integers some;
        for (std::int64_t value = 0; value < 60; value += 1 + static_cast<int>(random() % 3)) {
            some.push_back(value);
        }
        std::ranges::rotate(some, some.begin() + static_cast<int>(random() % some.size()));
        ASSERT_EQ(values(setting_text({"n", Arity::list, some})), some);
    }
}

Params sweep_params(const std::vector<Assignment>& assignments) {
    return resolve_params(probe_named(sweep_probe).parameters, assignments);
}

TEST(Params, LaterAssignmentsOverrideEarlierOnesAndDefaults) {
    const Params params = sweep_params({{"pad", "2"}, {"Timer", "EVENT"}, {"PAD", "3"}});
    EXPECT_EQ(params.values<Integers>("pad"), Integers{3});
    EXPECT_EQ(params.values<Strings>("timer"), Strings{"event"});
    EXPECT_EQ(params.values<Integers>("warps"), Integers{1});
    EXPECT_EQ(params.at("period").size(), 128);
}

TEST(Params, UnknownNamesGetTheNearest) {
    EXPECT_THAT(refusal([] { sweep_params({{"strde", "1"}}); }),
                HasSubstr("did you mean 'stride'"));
    EXPECT_THAT(refusal([] { sweep_params({{"timer", "events"}}); }), HasSubstr("mean 'event'"));
    EXPECT_THAT(refusal([] { sweep_params({{"xyzzyx", "1"}}); }), HasSubstr("period, stride, pad"));
    EXPECT_THAT(refusal([] { probe_named("phase_sweep"); }), HasSubstr(sweep_probe));
    EXPECT_THAT(refusal([] { probe_named("shared_pad_efect"); }), HasSubstr(pad_probe));
    EXPECT_EQ(probe_named("Shared-Pad-Effect").name, pad_probe);
}

TEST(Params, ScalarsTakeOneValue) {
    EXPECT_THAT(refusal([] { sweep_params({{"pad", "1,2"}}); }), HasSubstr("pad takes one value"));
}

TEST(Text, Numbers) {
    EXPECT_EQ(number_text(23), "23");
    EXPECT_EQ(number_text(1.96875), "1.96875");
    EXPECT_EQ(number_text(-1e-9), "0");
    EXPECT_EQ(number_text(99.96, 1), "100");
    EXPECT_EQ(counted(1056768, "pattern"), "1,056,768 patterns");
    EXPECT_EQ(ranges_text(std::vector<double>{1, 2, 3, 8, 16, 24, 32, 5}), "1..3, 8..32:8, 5");
    EXPECT_EQ(sequence_text(std::vector<double>{1, 2, 3, 8, 16, 24, 32, 5}),
              "1 to 3, 8 to 32 in steps of 8 and 5");
    EXPECT_EQ(sequence_text(std::vector<double>{1, 2, 4, 9}, 2), "1, 2 and 2 more");
}

TEST(Shuffle, IsAPermutationThatFollowsTheSeed) {
    const auto order = first_indices(100);
    EXPECT_THAT(shuffled(order, 1), ::testing::UnorderedElementsAreArray(order));
    EXPECT_EQ(shuffled(order, 1), shuffled(order, 1));
    EXPECT_NE(shuffled(order, 1), shuffled(order, 2));
}

TEST(ExitCodes, TheWorstWins) {
    const std::vector<int> order{2, 4, 3, 1, 5, 0};
    for (std::size_t i = 0; i + 1 < order.size(); ++i) {
        const auto first = static_cast<Exit>(order[i]);
        const auto second = static_cast<Exit>(order[i + 1]);
        EXPECT_EQ(worse(first, second), first);
        EXPECT_EQ(worse(second, first), first);
    }
}

}  // namespace
}  // namespace gpuprobe::test
