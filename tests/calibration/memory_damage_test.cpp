#include <set>

#include "calibration/assess.hpp"
#include "calibration/baseline_maker.hpp"
#include "core/registry.hpp"
#include "core/rows.hpp"
#include "io/tables.hpp"
#include "tests/support/support.hpp"

/// The H100's recordings of memory, damaged in the ways that a GPU or an instrument can go wrong.
namespace gpuprobe::test {
namespace {

/// Each measured number of that column from its row and itself.
Result changed(Result result, const std::string& column,
               const std::function<double(const Table&, std::size_t, double)>& change) {
    const Table before = result.table;
    for (const std::size_t row : all_rows(before)) {
        result.table.numbers(column)[row] = change(before, row, before.numbers(column)[row]);
    }
    return result;
}

/// Of the same size, and with no baseline.
Result on_another_model(Result result) {
    Device other = result.environment.device.value_or(Device{});
    other.name = "Another GPU";
    other.compute_capability = "8.0";
    result.environment.device = other;
    return result;
}

Result flat(const Result& result, const std::string& column, double value) {
    return changed(result, column, [&](const Table&, std::size_t, double) { return value; });
}

Result with_bytes_over(const Result& result, const std::string& column, double factor) {
    const Rows rows = all_rows(result.table);
    const auto bytes = result.table.numbers("bytes");
    return changed(result, column, [&](const Table& table, std::size_t row, double) {
        const auto distance = [&](std::size_t other) {
            const bool same_level = table.find("level") == nullptr ||
                                    table.column("level").role != Role::axis ||
                                    table.texts("level")[other] == table.texts("level")[row];
            return same_level ? std::abs(std::log(bytes[other] * factor / bytes[row])) : HUGE_VAL;
        };
        return table.numbers(column)[std::ranges::min(rows, {}, distance)];
    });
}

std::vector<Result> damaged_copies(const Result& sound) {
    std::vector<Result> all;
    for (const Column& column : sound.table.columns()) {
        if (column.role != Role::measured || column.type != CellType::number ||
            column.name.find("spread") != std::string::npos) {
            continue;
        }
        const std::string& name = column.name;
        all.insert(all.end(),
                   {scaled(sound, name, 0.01), scaled(sound, name, 1.5), flat(sound, name, 1),
                    changed(sound, name,
                            [](const Table& table, std::size_t row, double value) {
                                return row == table.rows() / 2 + 1 ? value / 5 : value;
                            }),
                    changed(sound, name, [&](const Table& table, std::size_t row, double) {
                        return table.numbers(name)[table.rows() - 1 - row];
                    })});
        // As if every size of the GPU were smaller or larger.
        for (const double factor : {0.25, 0.5, 2.0, 8.0}) {
            if (sound.table.find("bytes") != nullptr) {
                all.push_back(with_bytes_over(sound, name, factor));
            }
        }
    }
    return all;
}

class EveryMemoryProbe : public ::testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Recorded, EveryMemoryProbe,
                         ::testing::Values(latency_probe, bandwidth_probe, coalescing_probe,
                                           line_probe, tlb_probe, aliasing_probe, topology_probe,
                                           transfer_probe),
                         [](const auto& test) { return test.param; });

TEST_P(EveryMemoryProbe, JudgingTheFileRepeatsTheRunAndAnotherGpuKeepsTheLaws) {
    const Result stored = recording(GetParam());
    const Result result = rechecked(stored);
    EXPECT_EQ(result.calibration.verdict, Verdict::pass);
    EXPECT_THAT(skipped_checks(result), IsEmpty());
    EXPECT_TRUE(csv_text(result.table) == csv_text(stored.table));
    const Calibration laws = rechecked(on_another_model(stored)).calibration;
    EXPECT_EQ(laws.verdict, Verdict::pass);
    EXPECT_EQ(laws.baseline, "");
}

TEST_P(EveryMemoryProbe, EveryCheckThatPassesCanFail) {
    const Result sound = recording(GetParam());
    std::vector<Result> copies = damaged_copies(sound);
    if (GetParam() == coalescing_probe) {
        // As if DRAM fetched single sectors.
        copies.push_back(
            changed(rechecked(sound), "time_ms", [](const Table& table, std::size_t row, double) {
                return table.numbers("footprint_bytes")[row] / 3e9;
            }));
    }
    if (GetParam() == line_probe) {
        // As if lines had 64 bytes.
        copies.push_back(
            changed(sound, "capacity_words", [](const Table& table, std::size_t row, double) {
                return 1e6 / std::min(table.numbers("bytes")[row], 64.0);
            }));
        copies.push_back(
            changed(sound, "capacity_words", [](const Table& table, std::size_t row, double) {
                return 1e6 / table.numbers("bytes")[row];
            }));
    }
    std::set<std::string> failed{"health.spread", "health.clock_drift", "health.lost_time"};
    for (const Result& copy : copies) {
        const Words ids = checks_with(rechecked(copy), Verdict::fail);
        failed.insert(ids.begin(), ids.end());
    }
    for (const std::string& id : checks_with(rechecked(sound), Verdict::pass)) {
        EXPECT_TRUE(failed.contains(id)) << id;
    }
}

TEST_P(EveryMemoryProbe, NullRowsWithoutAReasonAndLostRowsAreInconclusive) {
    Result result = recording(GetParam());
    EXPECT_EQ(rechecked(first_rows(result, 2)).calibration.verdict, Verdict::inconclusive);
    EXPECT_EQ(rechecked(first_rows(result, 0)).calibration.verdict, Verdict::inconclusive);
    for (const Column& column : result.table.columns()) {
        if (column.role == Role::measured && column.type == CellType::number) {
            result.table.numbers(column.name)[1] = missing;
        }
    }
    EXPECT_EQ(rechecked(result).calibration.verdict, Verdict::inconclusive);
}

TEST_P(EveryMemoryProbe, NoComparedFigureMayBeZeroOrAbsent) {
    const Result sound = on_another_model(recording(GetParam()));
    for (const Column& column : sound.table.columns()) {
        for (const double figure : {0.0, missing}) {
            if (!column.spread.empty() || column.name == "stored_cycles") {
                EXPECT_NE(rechecked(flat(sound, column.name, figure)).calibration.verdict,
                          Verdict::pass)
                    << column.name;
            }
        }
    }
}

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
        Words{"if_known"};
    EXPECT_THAT(skipped(result), IsEmpty());
}

}  // namespace
}  // namespace gpuprobe::test
