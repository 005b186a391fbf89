#include <set>

#include "render/terminal/tables.hpp"
#include "render/terminal/view.hpp"
#include "tests/support/support.hpp"

/// The H100's recordings of the warp probes, damaged.
namespace gpuprobe::test {
namespace {

using Change = std::function<double(double)>;

Result changed(Result result, const Strings& columns, const Change& change) {
    for (const std::string& name : columns) {
        if (result.table.find(name) != nullptr) {
            const std::span<double> cells = result.table.numbers(name);
            std::ranges::transform(cells, cells.begin(), change);
        }
    }
    return result;
}

Change times(double factor) {
    return [factor](double cell) { return factor * cell; };
}

Change always(double value) {
    return [value](double /*cell*/) { return value; };
}

Strings rate_names() {
    return {"ops_per_cycle", "alone_ops_per_cycle", "pair_ops_per_cycle", "chain_ops_per_cycle"};
}

/// Everything that a GPU that much faster would change.
Result faster(Result result, double factor) {
    result = changed(std::move(result), rate_names(), times(factor));
    result = changed(std::move(result), {"progress"}, times(factor));
    if (result.table.find("progress_curve") != nullptr) {
        for (Series& curve : result.table.series("progress_curve")) {
            std::ranges::transform(curve, curve.begin(), times(factor));
        }
    }
    return changed(std::move(result), {"cycles_per_op", "uniform_cycles_per_op"},
                   times(1 / factor));
}

/// A map in which two warps slow each other exactly if `share` says so.
Result map_where(const std::function<bool(int, int)>& share) {
    Result result = recording(map_probe);
    Table& table = result.table;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const auto warp = static_cast<int>(table.numbers("warp")[row]);
        const auto other = static_cast<int>(table.numbers("other")[row]);
        const double rate = warp != other && share(warp, other) ? 0.47 : 0.9;
        table.numbers("ops_per_cycle")[row] = rate;
        table.numbers("pair_ops_per_cycle")[row] = warp == other ? rate : 2 * rate;
    }
    return result;
}

/// What loops whose work the compiler removed would give: one rate, whatever the role or company.
Result empty_loops(Result result) {
    if (result.probe == map_probe) {
        return map_where([](int, int) { return false; });
    }
    result = changed(std::move(result), rate_names(), always(0.5));
    return changed(std::move(result), {"cycles_per_op"}, always(4.1));
}

Result with_cell(Result result, const std::string& axes, const std::string& column, double factor) {
    result.table.numbers(column)[row_at(result.table, axes)] *= factor;
    return result;
}

Strings failures(Result result) {
    return checks_with(rechecked(std::move(result)), Verdict::fail);
}

std::vector<Result> damaged_races(const Result& sound) {
    std::vector<Result> copies{faster(sound, 1.3), faster(sound, 20), empty_loops(sound),
                               changed(sound, {"ops_per_cycle"}, times(1.3)),
                               changed(sound, {"progress", "paths_seen"}, times(0.5))};
    for (const char* name : {"ops_per_cycle", "cycles_per_op"}) {
        if (sound.table.find(name) != nullptr) {
            const std::span<double> cells = copies.emplace_back(sound).table.numbers(name);
            std::ranges::rotate(cells, cells.begin() + 1);
        }
    }
    if (sound.probe == map_probe) {
        copies.push_back(map_where([](int a, int b) { return (a < 4) == (b < 4); }));
        copies.push_back(with_cell(sound, "warp=0 other=1", "pair_ops_per_cycle", 0.5));
        copies.push_back(with_cell(sound, "warp=0 other=4", "pair_ops_per_cycle", 2));
    }
    return copies;
}

class EveryWarpProbe : public ::testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Recorded, EveryWarpProbe, ::testing::ValuesIn(recorded_probes("warp")),
                         [](const auto& test) { return test.param; });

TEST_P(EveryWarpProbe, JudgingTheFileRepeatsTheRun) {
    const Result stored = recording(GetParam());
    const Result result = rechecked(stored);
    EXPECT_EQ(result.calibration.verdict, Verdict::pass);
    EXPECT_THAT(skipped_checks(result), IsEmpty());
    EXPECT_TRUE(csv_text(result.table) == csv_text(stored.table));
}

TEST_P(EveryWarpProbe, EveryCheckThatPassesCanFail) {
    const Result sound = recording(GetParam());
    std::set<std::string> failed{"health.spread"};
    for (const Result& copy : damaged_races(sound)) {
        const Strings ids = failures(copy);
        failed.insert(ids.begin(), ids.end());
    }
    EXPECT_THAT(checks_with(rechecked(sound), Verdict::pass), ::testing::IsSubsetOf(failed));
}

TEST_P(EveryWarpProbe, EmptyLoopsFailOnAnyGpu) {
    EXPECT_THAT(failures(on_other_architecture(empty_loops(recording(GetParam())))),
                Not(IsEmpty()));
}

TEST_P(EveryWarpProbe, ASlowerGpuKeepsTheLawsAndFailsTheBaseline) {
    const Result slower = faster(recording(GetParam()), 0.85);
    EXPECT_THAT(failures(slower),
                AllOf(Not(IsEmpty()), ::testing::Each(::testing::EndsWith(".baseline"))));
    EXPECT_EQ(rechecked(on_other_architecture(slower)).calibration.verdict, Verdict::pass);
}

TEST_P(EveryWarpProbe, WideSpreadBesideAnotherProcessNamesItAndFailsNothing) {
    Result result =
        changed(faster(recording(GetParam()), 0.85),
                {"ops_per_cycle_spread", "alone_ops_per_cycle_spread", "chain_ops_per_cycle_spread",
                 "cycles_per_op_spread", "uniform_cycles_per_op_spread"},
                always(100));
    result.health.lost_ms = result.health.watched_ms / 2;
    result = rechecked(result);
    EXPECT_EQ(result.calibration.verdict, Verdict::inconclusive);
    EXPECT_THAT(trouble_texts(result.calibration).at(0), HasSubstr("another process"));
}

TEST_P(EveryWarpProbe, AnyFirstRowsAreInconclusive) {
    for (const std::size_t rows : {0, 1, 2, 5, 13}) {
        const Result cut = rechecked(first_rows(recording(GetParam()), rows));
        EXPECT_EQ(cut.calibration.verdict, Verdict::inconclusive) << rows;
    }
}

TEST(WarpLaws, OneOfFourEqualWarpsBehindByAFifthOfAPercentFails) {
    const Result result = rechecked(on_other_architecture(
        with_cell(recording(policy_probe), "mode=0 warps=4 warp=2", "ops_per_cycle", 0.998)));
    const Check& check = result.calibration.checks.at(0);
    EXPECT_EQ(check.id, "warp.equal_progress");
    EXPECT_EQ(check.verdict, Verdict::fail);
    EXPECT_THAT(check.detail, HasSubstr("mode=0 warps=4 warp=2"));
}

TEST(WarpLaws, ACurveThatFallsFails) {
    Result result = recording(divergence_probe);
    result.table.series("progress_curve")[0].at(9) = 0;
    EXPECT_THAT(failures(result), ElementsAre("warp.curve_rises_to_progress"));
}

TEST(WarpLaws, OnePathTooManyFails) {
    EXPECT_THAT(failures(on_other_architecture(
                    with_cell(recording(branch_probe), "paths=31", "cycles_per_op", 32.0 / 31))),
                ElementsAre("warp.branch.cycles_per_op.law"));
}

TEST(WarpLaws, TheReferenceOfOnePathIsJudgedToo) {
    const auto verdict_with = [](const char* column, const Change& change) {
        return rechecked(on_other_architecture(changed(recording(branch_probe), {column}, change)))
            .calibration.verdict;
    };
    EXPECT_EQ(verdict_with("uniform_cycles_per_op", times(2)), Verdict::fail);
    EXPECT_EQ(verdict_with("uniform_cycles_per_op", always(missing)), Verdict::inconclusive);
    EXPECT_EQ(verdict_with("paths_seen", always(missing)), Verdict::inconclusive);
}

TEST(WarpLaws, ThePathsOfCuda12Point0PassTheBaseline) {
    EXPECT_THAT(failures(faster(recording(branch_probe), 4.1 / 4.5)), IsEmpty());
}

TEST(WarpLaws, TwoSchedulersAreAFindingElsewhereAndAFailureOnHopper) {
    const Result two = map_where([](int a, int b) { return a / 16 == b / 16; });
    EXPECT_THAT(failures(two), ElementsAre("warp.map.schedulers.baseline"));
    const Result result = rechecked(on_other_architecture(two));
    EXPECT_EQ(result.calibration.verdict, Verdict::pass);
    EXPECT_THAT(finding(result, "schedulers").text,
                HasSubstr("2 warp schedulers. Warps 0 to 15 share one"));
    EXPECT_THAT(scheduler_groups(finding(result, "schedulers")), ElementsAre("0..15", "16..31"));
    EXPECT_LT(number_of(finding(result, "slots"), "agreeing"), 300);
}

TEST(WarpGaps, InterruptedRacesNameTheOtherProcessAndGiveNoFinding) {
    for (const char* probe : {policy_probe, divergence_probe, map_probe, hiding_probe}) {
        const Result nulls = changed(recording(probe), rate_names(), always(missing));
        const Result result = rechecked(changed(nulls, {"samples"}, always(2)));
        EXPECT_THAT(checks_with(result, Verdict::inconclusive), ElementsAre("health.interrupted"));
        EXPECT_THAT(trouble_texts(result.calibration).at(0), HasSubstr("another process"));
        EXPECT_THAT(result.findings, IsEmpty());
        EXPECT_THAT(checks_with(rechecked(nulls), Verdict::inconclusive),
                    ElementsAre("warp.complete"));
    }
}

TEST(WarpGaps, OneUnknownPairLeavesTheMapUndrawn) {
    const Result result =
        rechecked(with_cell(recording(map_probe), "warp=3 other=9", "pair_ops_per_cycle", missing));
    EXPECT_EQ(result.calibration.verdict, Verdict::inconclusive);
    EXPECT_THAT(result.findings, IsEmpty());
}

TEST(WarpGaps, ARowThatNoRunCouldHaveIsRefused) {
    const auto with = [](const char* probe, const char* column) {
        return refusal([&] { rechecked(changed(recording(probe), {column}, always(40))); });
    };
    EXPECT_THAT(with(policy_probe, "warp"), HasSubstr("there is no warp 40"));
    EXPECT_THAT(with(divergence_probe, "rotation"), HasSubstr("there is no rotation 40"));
    EXPECT_THAT(with(map_probe, "other"), HasSubstr("there is no warp 40"));
    EXPECT_THAT(with(hiding_probe, "chains"), HasSubstr("rows[0].chains"));
}

}  // namespace
}  // namespace gpuprobe::test
