#include "core/cells.hpp"
#include "formats/result_reader.hpp"
#include "formats/result_writer.hpp"
#include "render/terminal/tables.hpp"
#include "runner/row_bytes.hpp"
#include "tests/support/support.hpp"

/// The plans of the warp probes, and what they find in the H100's recordings.
namespace gpuprobe::test {
namespace {

Strings roles_of(const Result& result, std::size_t first, std::size_t count) {
    const auto roles = result.table.texts("role").subspan(first, count);
    return {roles.begin(), roles.end()};
}

Strings texts_of(const Result& result, const std::string& id) {
    Strings texts;
    for (const Finding& one : result.findings) {
        if (one.id == id) {
            texts.push_back(one.text);
        }
    }
    return texts;
}

TEST(IssuePolicy, ModesDealTheRoles) {
    const Result result = predicted(policy_probe, {"warps=5"});
    const char* alu = "independent_alu";
    EXPECT_THAT(roles_of(result, 0, 5), ::testing::Each(alu));
    EXPECT_THAT(roles_of(result, 5, 2), ElementsAre("dependent_alu", alu));
    EXPECT_THAT(roles_of(result, 10, 2), ElementsAre("shared_load", alu));
    EXPECT_THAT(roles_of(result, 15, 2), ElementsAre("global_load", alu));
    EXPECT_THAT(roles_of(result, 20, 5),
                ElementsAre("dependent_alu", alu, "shared_load", "global_load", "dependent_alu"));
    EXPECT_EQ(number_at(result.table, "mode=0 warps=5 warp=4", "sharers"), 1);
    EXPECT_EQ(number_at(result.table, "mode=0 warps=5 warp=3", "sharers"), 0);
}

TEST(IssuePolicy, NamesWhomEachSchedulerFavoursAmongItsOwnWarps) {
    const Strings texts = texts_of(rechecked(recording(policy_probe)), "fairness");
    ASSERT_EQ(texts.size(), 5);
    EXPECT_THAT(texts[0],
                AllOf(HasSubstr("1.00 with 4 warps, 1.00 with 8"), HasSubstr("numbered 20 to 31")));
    // There the loads keep most of their speed, but no other role is on their schedulers.
    EXPECT_THAT(texts[4], HasSubstr("21, 25 and 29, which run independent FMAs"));
    EXPECT_THAT(texts_of(rechecked(first_rows(recording(policy_probe), 12)), "fairness"),
                ElementsAre(HasSubstr("No scheduler favours")));
}

TEST(IssuePolicy, SaysFirstWhenAShareVariesBetweenRepeats) {
    Result result = recording(policy_probe);
    const std::size_t row = row_at(result.table, "mode=0 warps=8 warp=5");
    result.table.numbers("ops_per_cycle_spread")[row] = 0.2;
    result = rechecked(result);
    EXPECT_THAT(result.findings.at(0).text, HasSubstr("most by 0.2 at 0.472"));
    EXPECT_THAT(numbers_of(result.findings.at(0), "rows"), Contains(row));
}

TEST(ProgressDivergence, DoesNotBlameANeighbourAloneWhenTheBanksAreShared) {
    Result result = recording(divergence_probe);
    for (std::size_t row = 0; row < result.table.rows(); ++row) {
        if (result.table.texts("role")[row] == "shared_load") {
            result.table.numbers("ops_per_cycle")[row] /= 2;
        }
    }
    EXPECT_THAT(finding(rechecked(result), "scheduler_sharing").text,
                HasSubstr("loses 50% while other schedulers load shared memory too"));
}

TEST(ProgressDivergence, RotatesEveryRoleOverEveryWarp) {
    const Result result = predicted(divergence_probe, {"roles=idle+shared_load+global_load"});
    EXPECT_THAT(roles_of(result, 0, 9),
                ElementsAre("idle", "shared_load", "global_load", "global_load", "idle",
                            "shared_load", "shared_load", "global_load", "idle"));
}

TEST(ProgressDivergence, TheDefaultPutsUnlikeRolesOnEachScheduler) {
    const Strings doubled = roles_of(predicted(divergence_probe), 4, 8);
    for (std::size_t warp = 0; warp < 4; ++warp) {
        EXPECT_NE(doubled[warp], doubled[warp + 4]);
        EXPECT_EQ(std::ranges::count(doubled, doubled[warp]), 2);
    }
}

TEST(ProgressDivergence, FindsThatProgressFollowsTheRoleAndWhoLoses) {
    const Result result = rechecked(recording(divergence_probe));
    EXPECT_THAT(texts_of(result, "role_or_position"),
                ElementsAre(HasSubstr("follows its role"), HasSubstr("follows its role")));
    EXPECT_THAT(
        finding(result, "scheduler_sharing").text,
        HasSubstr(
            "dependent FMAs that shares its scheduler with 1 warp of independent FMAs loses 94%"));
}

TEST(ProgressDivergence, WouldFindThePositionOrNoEffect) {
    const auto found_with = [](double per_warp) {
        Result result = recording(divergence_probe);
        std::ranges::transform(result.table.numbers("warp"),
                               result.table.numbers("ops_per_cycle").begin(),
                               [&](double warp) { return 0.1 + per_warp * warp; });
        return finding(rechecked(result), "role_or_position").text;
    };
    EXPECT_THAT(found_with(0.1), HasSubstr("follows its position"));
    EXPECT_THAT(found_with(0.0001), HasSubstr("No effect found"));
}

TEST(ProgressDivergence, CurvesSurviveTheWorkersPipeAndTheFile) {
    Result result = first_rows(recording(divergence_probe), 3);
    const std::span<Series> curves = result.table.series("progress_curve");
    ASSERT_EQ(curves[0].size(), 32);
    curves[1] = {};
    curves[2] = {256, 512};
    Table piped(result.table.columns(), 3);
    const std::string bytes = row_bytes(result.table, Rows(result.table));
    ASSERT_EQ(store_rows(piped, bytes).size(), 3);
    EXPECT_TRUE(std::ranges::equal(piped.series("progress_curve"), curves));
    EXPECT_THROW(store_rows(piped, bytes.substr(0, bytes.size() - 8)), std::out_of_range);

    const std::string text = result_text(result);
    EXPECT_THAT(text, HasSubstr("\"progress_curve\": null"));
    EXPECT_TRUE(std::ranges::equal(parse_result(text).table.series("progress_curve"), curves));
    EXPECT_THAT(csv_text(result.table), HasSubstr(",256 512,"));
}

TEST(SchedulerMap, FindsFourFromInterferenceWhateverTheSlotsSay) {
    Result result = recording(map_probe);
    EXPECT_EQ(number_of(finding(rechecked(result), "slots"), "agreeing"), 496);
    std::ranges::fill(result.table.numbers("slot"), 0);
    std::ranges::fill(result.table.numbers("other_slot"), 0);
    result = rechecked(result);
    EXPECT_EQ(number_of(finding(result, "schedulers"), "count"), 4);
    EXPECT_EQ(number_at(result.table, "warp=30 other=0", "scheduler"), 2);
}

TEST(LatencyHiding, KneesAreNearLittlesLaw) {
    const Result result = rechecked(recording(hiding_probe));
    ASSERT_EQ(texts_of(result, "knee").size(), 3);
    for (const Finding& knee : result.findings) {
        const double ratio = number_of(knee, "in_flight") / number_of(knee, "little_in_flight");
        EXPECT_THAT(ratio, AllOf(::testing::Ge(1), ::testing::Le(1.35))) << knee.text;
    }
}

TEST(LatencyHiding, ACoarseSweepGivesTheKneeAsARange) {
    Result result = recording(hiding_probe);
    for (std::size_t row = 0; row < result.table.rows(); ++row) {
        if (std::fmod(result.table.numbers("warps")[row], 16) != 0) {
            result.table.numbers("ops_per_cycle")[row] = missing;
        }
    }
    const Strings texts = texts_of(rechecked(result), "knee");
    EXPECT_THAT(texts.at(0), HasSubstr("needs 1 to 16 independent FMAs"));
    EXPECT_THAT(texts.at(1), HasSubstr("needs 17 to 32 independent shared loads"));
}

TEST(LatencyHiding, ACurveThatStillRisesHasNoKneeEvenIfItBends) {
    Result result = recording(hiding_probe);
    std::ranges::transform(result.table.numbers("in_flight"),
                           result.table.numbers("ops_per_cycle").begin(),
                           [](double in_flight) { return 0.003 * std::pow(in_flight, 0.7); });
    EXPECT_EQ(texts_of(rechecked(result), "no_knee").size(), 3);
}

TEST(BranchDivergence, PathsRunOneAfterAnother) {
    const Result result = rechecked(recording(branch_probe));
    EXPECT_NEAR(number_of(finding(result, "serialisation"), "slowdown"), 32, 0.3);
    EXPECT_LT(number_of(finding(result, "serialisation"), "largest_difference"), 0.01);
}

}  // namespace
}  // namespace gpuprobe::test
