#include <set>

#include "checks/assess.hpp"
#include "core/cells.hpp"
#include "core/registry.hpp"
#include "formats/baseline_file.hpp"
#include "render/terminal/tables.hpp"
#include "tests/support/support.hpp"

/// The H100's recordings, damaged in the ways that a GPU or an instrument can go wrong.
namespace gpuprobe::test {
namespace {

using Damage = std::function<void(std::span<double>)>;

/// Damages every timing column whose name holds `part`.
Result damaged(Result result, const std::string& part, const Damage& damage) {
    for (const Column& column : result.table.columns()) {
        if (column.role == Role::measured &&
            column.name.find(part + "_cycles") != std::string::npos &&
            column.name.find("spread") == std::string::npos) {
            damage(result.table.numbers(column.name));
        }
    }
    return result;
}

void flatten(std::span<double> cells) {
    for (double& cell : cells) {
        cell = is_missing(cell) ? cell : 40;
    }
}

void shift(std::span<double> cells) {
    std::ranges::rotate(cells, cells.begin() + 1);
}

Damage scale(double factor) {
    return [factor](std::span<double> cells) {
        for (double& cell : cells) {
            cell *= factor;
        }
    };
}

Verdict verdict_of(Result result) {
    return rechecked(std::move(result)).calibration.verdict;
}

class EverySharedProbe : public ::testing::TestWithParam<std::string> {
  protected:
    /// The id of the first law of latency.
    static std::string first_law() {
        return GetParam() == "shared_matrix_load" ? "shared.ldmatrix.x1.latency_cycles"
                                                  : "shared.load4.latency_cycles";
    }
};

INSTANTIATE_TEST_SUITE_P(Recorded, EverySharedProbe, ::testing::ValuesIn(recorded_probes("shared")),
                         [](const auto& test) { return test.param; });

TEST_P(EverySharedProbe, JudgingTheFileRepeatsTheRun) {
    const Result stored = recording(GetParam());
    const Result result = rechecked(stored);
    EXPECT_EQ(result.calibration.verdict, Verdict::pass);
    EXPECT_THAT(checks_with(result, Verdict::pass),
                ::testing::IsSupersetOf(checks_with(stored, Verdict::pass)));
    EXPECT_THAT(skipped_checks(result), IsEmpty());
    EXPECT_TRUE(csv_text(result.table) == csv_text(stored.table));
}

TEST_P(EverySharedProbe, AFlatCurveFailsOnAnyGpu) {
    const Result flat = damaged(recording(GetParam()), "", flatten);
    EXPECT_THAT(checks_with(rechecked(on_other_architecture(flat)), Verdict::fail),
                Contains(first_law() + ".rises"));
    EXPECT_EQ(verdict_of(flat), Verdict::fail);
}

TEST_P(EverySharedProbe, ACurveShiftedByOneFailsOnAnyGpu) {
    const Result shifted = damaged(recording(GetParam()), "", shift);
    EXPECT_THAT(checks_with(rechecked(on_other_architecture(shifted)), Verdict::fail),
                Contains(first_law() + ".law"));
    EXPECT_EQ(verdict_of(shifted), Verdict::fail);
}

TEST_P(EverySharedProbe, AScaledCurveKeepsTheLawsAndFailsTheBaseline) {
    const Result scaled = rechecked(damaged(recording(GetParam()), "", scale(1.3)));
    EXPECT_EQ(scaled.calibration.verdict, Verdict::fail);
    EXPECT_THAT(checks_with(scaled, Verdict::fail),
                ::testing::Each(::testing::EndsWith(".baseline")));
}

TEST_P(EverySharedProbe, OneCellOutByOneWavefrontFailsAndIsNamed) {
    const Result result = rechecked(
        damaged(recording(GetParam()), "latency", [](std::span<double> cells) { cells[5] += 2; }));
    const Check& law = result.calibration.checks.at(0);
    EXPECT_EQ(law.id, first_law() + ".law");
    EXPECT_EQ(law.verdict, Verdict::fail);
    EXPECT_NEAR(law.observed - law.expected, 2, 0.01);
    EXPECT_THAT(law.detail,
                HasSubstr("The worst is at " + row_text(result.table, axis_names(result.table), 5) +
                          ", where"));
}

TEST_P(EverySharedProbe, EveryCheckThatPassesCanFail) {
    const Result sound = recording(GetParam());
    std::set<std::string> failed{"health.spread", "health.clock_drift", "health.lost_time"};
    for (const Result& result :
         {damaged(sound, "", flatten), damaged(sound, "", shift), damaged(sound, "", scale(0.01)),
          damaged(sound, "event", scale(1.3))}) {
        const Strings ids = checks_with(rechecked(result), Verdict::fail);
        failed.insert(ids.begin(), ids.end());
    }
    EXPECT_THAT(checks_with(rechecked(sound), Verdict::pass), ::testing::IsSubsetOf(failed));
}

TEST(Recheck, IgnoresTheStoredVerdictPredictionsAndTolerances) {
    Result result = damaged(recording(stride_probe), "latency", shift);
    for (const char* name : {"wavefronts", "bank_passes", "groups"}) {
        shift(result.table.numbers(name));
    }
    ASSERT_EQ(result.calibration.verdict, Verdict::pass);
    EXPECT_EQ(verdict_of(result), Verdict::fail);
}

TEST(Recheck, FindsOnePatternThatTheMeanHides) {
    Result result = recording(sweep_probe);
    const std::size_t row = row_at(result.table, "period=128 stride=127");
    result.table.numbers("worst_latency_cycles")[row] += 2;
    result.table.numbers("latency_cycles")[row] += 2.0 / 128;
    result = rechecked(result);
    EXPECT_EQ(result.calibration.verdict, Verdict::fail);
    EXPECT_NEAR(result.table.numbers("residual_cycles")[row], 2, 0.001);
    EXPECT_THAT(finding(result, "unexplained_cells").text,
                AllOf(HasSubstr("explain 1 pair."),
                      HasSubstr("by +2.00 cycles at period 128 and stride 127")));
}

TEST(Recheck, TimersThatDifferBySixPercentFailAndByFourPass) {
    Result sound = recording(stride_probe);
    // The recording's own difference, of up to 1%, would come on top.
    std::ranges::copy(sound.table.numbers("issue_cycles"),
                      sound.table.numbers("event_cycles").begin());
    EXPECT_THAT(checks_with(rechecked(damaged(sound, "event", scale(1.06))), Verdict::fail),
                Contains("shared.timers_agree"));
    EXPECT_EQ(verdict_of(damaged(sound, "event", scale(1.04))), Verdict::pass);
}

TEST(Recheck, OneWavefrontIn32FailsInAnyOneColumn) {
    for (const char* column : {"latency_cycles", "issue_cycles", "event_cycles"}) {
        Result result = recording(stride_probe);
        result.table.numbers(column)[row_at(result.table, "op=load width=4 stride=32")] += 1;
        EXPECT_EQ(verdict_of(result), Verdict::fail) << column;
    }
}

TEST(Recheck, RefusesAxesThatNoRunCouldHave) {
    Result result = recording(sweep_probe);
    result.table.numbers("period")[7] = 0;
    EXPECT_THAT(refusal([&] { rechecked(result); }), HasSubstr("rows[7].period: 0 is not allowed"));
    result = recording(pattern_probe);
    result.table.numbers("pattern")[0] = 99;
    EXPECT_THAT(refusal([&] { rechecked(result); }), HasSubstr("no pattern 99"));
}

TEST(Health, ADisturbedGpuLeavesOnlyEventChecksInconclusive) {
    const auto busy = [](Health& health) { health.lost_ms = health.watched_ms / 4; };
    const auto wandering = [](Health& health) { health.clock_drift = 0.1; };
    for (const auto& [id, disturb] :
         {std::pair{"health.lost_time", +busy}, {"health.clock_drift", +wandering}}) {
        Result timed = damaged(recording(stride_probe), "event", scale(1.5));
        disturb(timed.health);
        EXPECT_THAT(checks_with(rechecked(timed), Verdict::inconclusive),
                    AllOf(Contains("shared.timers_agree"), Contains(id),
                          ::testing::Each(::testing::ContainsRegex("timers|event|health"))));
        EXPECT_EQ(verdict_of(timed), Verdict::inconclusive);
        EXPECT_EQ(verdict_of(damaged(timed, "latency", shift)), Verdict::fail);

        Result counted = recording(pad_probe);
        disturb(counted.health);
        EXPECT_EQ(verdict_of(counted), Verdict::pass);
    }
}

TEST(Health, AnUnsteadyRowNeitherPassesNorFails) {
    Result result = recording(stride_probe);
    result.table.numbers("latency_spread_cycles")[9] = 3;
    result.table.numbers("latency_cycles")[9] += 3;
    EXPECT_THAT(
        checks_with(rechecked(result), Verdict::inconclusive),
        ElementsAre("shared.load4.latency_cycles.law", "shared.load4.latency_cycles.baseline",
                    "shared.load4.latency_cycles.limit", "health.spread"));
    EXPECT_EQ(exit_code_of(rechecked(result).calibration, false), Exit::inconclusive);
    result.table.numbers("latency_cycles")[10] += 2;
    EXPECT_EQ(verdict_of(result), Verdict::fail);
}

TEST(Gaps, ANullWithoutAReasonIsInconclusiveAndFeedsNoFinding) {
    const Result one = rechecked(damaged(recording(stride_probe), "latency",
                                         [](std::span<double> cells) { cells[3] = missing; }));
    EXPECT_THAT(checks_with(one, Verdict::inconclusive),
                ElementsAre("shared.load4.latency_cycles.complete"));
    for (const std::string& probe : recorded_probes("shared")) {
        const Result none = rechecked(damaged(recording(probe), "", scale(missing)));
        EXPECT_EQ(none.calibration.verdict, Verdict::inconclusive);
        EXPECT_TRUE(none.findings.empty()) << probe;
    }
}

TEST(Gaps, ChecksThatTheRowsCannotDecideAreLeftOutAndNamed) {
    const Result one = rechecked(first_rows(recording(stride_probe), 1));
    EXPECT_THAT(not_applicable_checks(one),
                ::testing::IsSupersetOf(
                    {"shared.load4.latency_cycles.law", "shared.load4.latency_cycles.rises"}));
    EXPECT_THAT(checks_with(one, Verdict::inconclusive), ElementsAre("rows.complete"));
    EXPECT_THAT(checks_with(one, Verdict::pass), Contains("shared.load4.latency_cycles.baseline"));
    EXPECT_EQ(verdict_of(first_rows(recording(stride_probe), 0)), Verdict::inconclusive);
    EXPECT_EQ(verdict_of(first_rows(recording(sweep_probe), 0)), Verdict::inconclusive);
}

TEST(Gaps, OneCellOfTheSweepSaysThatItsRidgeIsTheModels) {
    const Result one = rechecked(first_rows(recording(sweep_probe), 1));
    EXPECT_EQ(one.findings.at(0).id, "model_only");
    EXPECT_TRUE(is_missing(one.table.numbers("measured_wavefronts")[0]));
}

TEST(OtherArchitectures, PassOnLawsAloneWhateverTheirConstants) {
    const Result result =
        rechecked(on_other_architecture(damaged(recording(stride_probe), "", scale(1.3))));
    EXPECT_EQ(result.calibration.baseline, "");
    EXPECT_EQ(std::ranges::count(result.findings, "unlike_hopper", &Finding::id), 0);
    EXPECT_EQ(exit_code_of(result.calibration, false), Exit::ok);
    EXPECT_EQ(exit_code_of(result.calibration, true), Exit::failed);
}

TEST(OtherArchitectures, UnmergedLoadsAreAFindingThereAndAFailureOnHopper) {
    Result result = recording(stride_probe);
    result.table.numbers("latency_cycles")[row_at(result.table, "op=load width=16 stride=0")] = 32;
    EXPECT_EQ(verdict_of(result), Verdict::fail);
    result = rechecked(on_other_architecture(result));
    EXPECT_EQ(result.calibration.verdict, Verdict::pass);
    EXPECT_THAT(finding(result, "unlike_hopper").text, HasSubstr("the latency of 16-byte loads"));
}

TEST(OtherArchitectures, StillCannotBeatThePhysicalLimit) {
    Result result = on_other_architecture(recording(stride_probe));
    result.table.numbers("issue_cycles")[1] = 0.1;
    result.table.numbers("event_cycles")[1] = 0.1;
    EXPECT_THAT(checks_with(rechecked(result), Verdict::fail),
                Contains("shared.load4.issue_cycles.limit"));
}

TEST(Baselines, MatchByArchitectureOrModelAndNeverByIndex) {
    const auto applied = [](const std::string& match) {
        Result result = recording(pad_probe);
        result.environment.device = result.environment.device.value_or(Device{});
        result.environment.device->index = 5;
        const auto baselines = parse_baselines(
            R"({"schema": "gpuprobe.baseline/1", "baselines": [{"name": "mine", "origin": "test", "match": )" +
            match +
            R"(, "figures": [{"id": "shared.load4.issue_cycles", "law": {"wavefronts": 1}, "tolerance": 1}]}]})");
        return reassess(probe_named(pad_probe), result, baselines).calibration.baseline == "mine";
    };
    EXPECT_TRUE(applied(R"({"compute_capability": "9.0"})"));
    EXPECT_FALSE(applied(R"({"compute_capability": "8.0"})"));
    EXPECT_TRUE(applied(R"({"gpu_name": "NVIDIA H100 80GB HBM3", "sms": 132})"));
    EXPECT_FALSE(applied(R"({"gpu_name": "NVIDIA H100 80GB HBM3", "sms": 114})"));
    EXPECT_THAT(refusal([&] { applied("{}"); }), HasSubstr("baselines[0].match"));
}

}  // namespace
}  // namespace gpuprobe::test
