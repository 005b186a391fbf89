#include "checks/assess.hpp"
#include "checks/baseline_maker.hpp"
#include "core/cells.hpp"
#include "core/registry.hpp"
#include "tests/support/damage.hpp"

/// The H100's recordings of memory, damaged in the ways that a GPU or an instrument can go wrong.
namespace gpuprobe::test {
namespace {

TEST(MemoryLaws, AFlatLatencyCurveFailsOnAGpuWithASmallL2) {
    Result result = flat(recording(latency_probe), "latency_cycles", 33);
    Device laptop;
    laptop.l2_bytes = 3 << 20;
    result.environment.device = laptop;
    EXPECT_THAT(checks_with(rechecked(result), Verdict::fail), Contains("memory.latency.steps_up"));
}

TEST(MemoryHealth, TimeLostToAnotherProcessSpoilsEventsAndLeavesChasesAlone) {
    for (const auto& [probe, verdict] : {std::pair(bandwidth_probe, Verdict::inconclusive),
                                         {coalescing_probe, Verdict::inconclusive},
                                         {transfer_probe, Verdict::inconclusive},
                                         {latency_probe, Verdict::pass}}) {
        Result result = recording(probe);
        result.health.lost_ms = result.health.watched_ms / 2;
        EXPECT_EQ(rechecked(result).calibration.verdict, verdict) << probe;
    }
}

TEST(MemoryHealth, AnUnsteadyRowIsInconclusiveOnAPlateauAndNoFaultOnAStep) {
    const auto verdict = [](const std::string& level) {
        Result result = rechecked(recording(latency_probe));
        const auto levels = result.table.texts("level");
        result.table.numbers(
            "latency_spread_cycles")[std::ranges::find(levels, level) - levels.begin() + 1] = 90;
        return rechecked(result).calibration.verdict;
    };
    EXPECT_EQ(verdict("far_l2"), Verdict::inconclusive);
    EXPECT_EQ(verdict(""), Verdict::pass);
}

TEST(MemoryHealth, ASpreadWithinTheRowsToleranceIsSteadyForEveryLaw) {
    for (const auto& [probe, stem] :
         {std::pair(latency_probe, "latency"), {line_probe, "neighbour"}}) {
        const std::string column = stem;
        const Result result = changed(on_another_model(recording(probe)), column + "_spread_cycles",
                                      [&](const Table& table, std::size_t row, double) {
                                          return 0.045 * table.numbers(column + "_cycles")[row];
                                      });
        EXPECT_EQ(rechecked(result).calibration.verdict, Verdict::pass) << probe;
    }
}

TEST(MemoryBaselines, GoByModelOrByArchitecture) {
    BaselineMaker maker;
    maker.add(recording(latency_probe), "a");
    const std::vector<Baseline> made = maker.make("").baselines;
    const auto skipped = [&](const Result& result) {
        return skipped_checks(reassess(probe_named(result.probe), result, made));
    };
    Result result = recording(latency_probe);
    EXPECT_THAT(skipped(result), IsEmpty());
    Device other = result.environment.device.value_or(Device{});
    other.name = "NVIDIA H100 PCIe";
    result.environment.device = other;
    EXPECT_THAT(skipped(result), AllOf(Contains("memory.l2.latency_cycles.baseline"),
                                       Not(Contains("memory.l1.latency_cycles.baseline"))));
    // As calibrate runs it, so that a strict gate with an older baseline still passes.
    std::ranges::find(result.params.settings, "baseline", &Setting::name)->values =
        Strings{"if_known"};
    EXPECT_THAT(skipped(result), IsEmpty());
}

}  // namespace
}  // namespace gpuprobe::test
