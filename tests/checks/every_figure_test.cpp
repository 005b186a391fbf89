#include <set>

#include "core/cells.hpp"
#include "render/terminal/tables.hpp"
#include "tests/support/damage.hpp"

/// What must hold of a probe, whichever of its recorded figures is damaged. The families shared and
/// warp have tests of their own; every other probe that is registered comes here.
namespace gpuprobe::test {
namespace {

Result with_bytes_over(const Result& result, const std::string& column, double factor) {
    const RowIndices rows = all_rows(result.table);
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

Strings other_probes() {
    Strings names = recorded_probes();
    std::erase_if(names, [](const std::string& name) {
        return contains(recorded_probes("shared"), name) || contains(recorded_probes("warp"), name);
    });
    return names;
}

class EveryProbeOfFigures : public ::testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Recorded, EveryProbeOfFigures, ::testing::ValuesIn(other_probes()),
                         [](const auto& test) { return test.param; });

TEST_P(EveryProbeOfFigures, JudgingTheFileRepeatsTheRunAndAnotherGpuKeepsTheLaws) {
    const Result stored = recording(GetParam());
    const Result result = rechecked(stored);
    EXPECT_EQ(result.calibration.verdict, Verdict::pass);
    EXPECT_THAT(skipped_checks(result), IsEmpty());
    EXPECT_TRUE(csv_text(result.table) == csv_text(stored.table));
    const Calibration laws = rechecked(on_another_model(stored)).calibration;
    EXPECT_EQ(laws.verdict, Verdict::pass);
    EXPECT_EQ(laws.baseline, "");
}

TEST_P(EveryProbeOfFigures, EveryCheckThatPassesCanFail) {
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
    if (GetParam() == occupancy_probe) {
        // As if one row's kernel had stalled, or had skipped its work.
        copies.push_back(scaled(sound, "ops_per_cycle_per_sm", 0.01, "threads=1024"));
        copies.push_back(scaled(sound, "ops_per_cycle_per_sm", 3, "threads=1024"));
    }
    if (GetParam() == roofline_probe) {
        // As if the cores had stood idle at the ridge.
        copies.push_back(scaled(scaled(sound, "tflops", 0.3, "element=40"),
                                "flops_per_cycle_per_sm", 0.3, "element=40"));
    }
    if (GetParam() == copy_probe) {
        copies.push_back(scaled(sound, "l2_latency_cycles", 3));
    }
    if (GetParam() == transfer_probe) {
        copies.push_back(scaled(sound, "gb_per_s", 4, "direction=both"));
    }
    if (GetParam() == "launch_transients") {
        copies.push_back(scaled(sound, "time_us", 1.5, "after=itself work=l2_read step=3"));
        copies.push_back(flat(sound, "lag_cycles", 500));
    }
    std::set<std::string> failed{"health.spread", "health.clock_drift", "health.lost_time"};
    for (const Result& copy : copies) {
        const Strings ids = checks_with(rechecked(copy), Verdict::fail);
        failed.insert(ids.begin(), ids.end());
    }
    EXPECT_GT(failed.size(), 3) << "no damage fails it";
    for (const std::string& id : checks_with(rechecked(sound), Verdict::pass)) {
        EXPECT_TRUE(failed.contains(id)) << id;
    }
}

TEST_P(EveryProbeOfFigures, NullRowsWithoutAReasonAndLostRowsAreInconclusive) {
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

TEST_P(EveryProbeOfFigures, NoComparedFigureMayBeZeroOrAbsent) {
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

}  // namespace
}  // namespace gpuprobe::test
