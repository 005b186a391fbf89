#include "core/cells.hpp"
#include "core/plan.hpp"
#include "core/registry.hpp"
#include "runner/jobs.hpp"
#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

using ::testing::DoubleNear;

TEST(GlobalLatency, FindsTheH100sFourLevels) {
    const Result result = rechecked(recording(latency_probe));
    const Finding& levels = finding(result, "levels");
    EXPECT_THAT(each_of(levels, "levels", "latency_cycles"),
                ElementsAre(DoubleNear(32, 1), DoubleNear(270, 15), DoubleNear(520, 20),
                            DoubleNear(675, 35)));
    EXPECT_NEAR(each_of(levels, "levels", "capacity_bytes")[0] / 1024, 228, 28);
    EXPECT_LT(each_of(levels, "levels", "capacity_bytes_min")[2], 50 << 20);
    EXPECT_GT(each_of(levels, "levels", "capacity_bytes_max")[2], 50 << 20);
    EXPECT_THAT(levels.text, AllOf(HasSubstr("L1 answers in 32.0"), HasSubstr("far half of L2"),
                                   HasSubstr("DRAM")));
}

TEST(GlobalLatency, LevelsFollowTheRowsAndNotTheGpusName) {
    Result result = recording(latency_probe);
    for (const std::size_t row : all_rows(result.table)) {
        const double bytes = result.table.numbers("bytes")[row];
        result.table.numbers("latency_cycles")[row] =
            40 + (bytes > 65536 ? 160 : 0) + (bytes > 4e7 ? 300 : 0);
    }
    result = rechecked(result);
    EXPECT_THAT(each_of(finding(result, "levels"), "levels", "latency_cycles"),
                ElementsAre(40, 200, 500));
    EXPECT_EQ(each_of(finding(result, "levels"), "levels", "capacity_bytes_min")[0], 65536);
}

TEST(GlobalLatency, APartOfTheSweepKeepsTheLevelsNames) {
    RowIndices rows = all_rows(recording(latency_probe).table);
    std::erase_if(rows, [](std::size_t row) { return row < 40 || row > 131; });
    const Table table = rechecked(with_rows(recording(latency_probe), rows)).table;
    EXPECT_EQ(table.texts("level").front(), "l1");
    EXPECT_EQ(table.texts("level").back(), "dram");
}

TEST(MemoryPlans, FollowTheGpusSize) {
    Device laptop;
    laptop.sms = 20;
    laptop.l2_bytes = 2 << 20;
    laptop.memory_bytes = std::int64_t{8} << 30;
    const auto last = [&](const char* probe, const char* axis) {
        const Job job = plan_work({probe}, {}, "").jobs.at(0);
        const Table table = planned_table(*job.probe, job.params, given_device(laptop));
        return table.numbers(axis).back();
    };
    EXPECT_EQ(last(latency_probe, "bytes"), 8 << 20);
    EXPECT_EQ(last(tlb_probe, "bytes"), 6 * 0x1p30);
    EXPECT_EQ(last(coalescing_probe, "stride"), 16);
    EXPECT_EQ(last(topology_probe, "sm"), 19);
}

TEST(MemoryPlans, RefuseWhatMakesNoSense) {
    EXPECT_THAT(refusal([] { predicted(coalescing_probe, {"bytes=3MiB"}); }),
                HasSubstr("power of two"));
    EXPECT_THAT(refusal([] { predicted(aliasing_probe, {"stride_bytes=200"}); }),
                HasSubstr("multiple of 128"));
    EXPECT_THAT(refusal([] { predicted(bandwidth_probe, {"level=l1", "op=copy"}); }),
                HasSubstr("no op applies"));
    EXPECT_EQ(predicted(bandwidth_probe).table.rows(), 9);
    EXPECT_EQ(predicted(latency_probe).findings.at(0).id, "no_model");
}

TEST(GlobalStrides, EveryRowSaysWhatItReallyTouches) {
    const Table table = predicted(coalescing_probe, {"mode=fixed,wrapped,bounded", "width=4",
                                                     "stride=1,64", "bytes=1MiB"})
                            .table;
    const auto cells = [&](const std::string& row) {
        std::vector<double> values;
        for (const char* column :
             {"sectors_per_request", "lines_per_request", "accesses", "footprint_bytes"}) {
            values.push_back(number_at(table, row, column));
        }
        return values;
    };
    EXPECT_THAT(cells("mode=fixed width=4 offset=0 stride=1"), ElementsAre(4, 1, 1 << 18, 1 << 20));
    EXPECT_THAT(cells("mode=fixed width=4 offset=1 stride=1"),
                ElementsAre(5, 2, 1 << 18, (1 << 20) + 32));
    EXPECT_THAT(cells("mode=fixed width=4 offset=0 stride=64"),
                ElementsAre(32, 32, 1 << 18, 1 << 23));
    EXPECT_THAT(cells("mode=wrapped width=4 offset=0 stride=64"),
                ElementsAre(32, 32, 1 << 18, 1 << 17));
    EXPECT_THAT(cells("mode=bounded width=4 offset=0 stride=64"),
                ElementsAre(32, 32, 1 << 12, 1 << 17));
    EXPECT_EQ(
        number_of(finding(rechecked(recording(coalescing_probe)), "fetch_size"), "fetch_bytes"),
        64);
}

TEST(Granularity, IsReadFromTheTimingsAndOnlyWhereTheyBracketIt) {
    const Result result = rechecked(recording(line_probe));
    EXPECT_EQ(result.findings.at(0).text,
              "In L1, a line is 128 B, a sector is 32 B and a fetch is 32 B.");
    EXPECT_EQ(result.findings.at(1).text,
              "In L2, a line is 128 B, a sector is 32 B and a fetch is 64 B.");
    EXPECT_THAT(rechecked(with_rows(result, {1, 2, 3, 4, 5})).findings.at(0).text,
                HasSubstr("a line is 128 B, a sector is not shown"));
    EXPECT_THAT(rechecked(with_rows(result, {4, 5})).findings.at(0).text,
                HasSubstr("a line is not shown"));
}

TEST(TlbReach, FindsTheStepAndSaysWhenThereIsNone) {
    const Result result = rechecked(recording(tlb_probe));
    const Finding& steps = finding(result, "tlb_steps");
    EXPECT_THAT(each_of(steps, "steps", "step_cycles"),
                ElementsAre(DoubleNear(9.5, 1), DoubleNear(35, 10)));
    EXPECT_THAT(each_of(steps, "steps", "reach_bytes_min"), ElementsAre(256 << 20, 0x1p36));
    EXPECT_LT(number_of(steps, "noise_cycles"), 1);
    EXPECT_THAT(finding(rechecked(first_rows(result, 17)), "no_effect").text,
                HasSubstr("No effect found"));
}

TEST(TlbReach, OnlyAPowerOfTwoMayBeSlowerThanASpanALittleWider) {
    const auto failures_with_slower = [](const std::string& row) {
        return checks_with(rechecked(scaled(recording(tlb_probe), "latency_cycles", 1.2, row)),
                           Verdict::fail);
    };
    EXPECT_THAT(failures_with_slower("bytes=68719476736"), IsEmpty());
    EXPECT_THAT(failures_with_slower("bytes=63016038016"), Contains("memory.tlb.never_falls"));
    EXPECT_THAT(failures_with_slower("bytes=1073741824"), Contains("memory.tlb.never_falls"));
}

TEST(TlbReach, AnEffectThatTheRowsCannotPlaceIsStillAnEffect) {
    const Result result = recording(tlb_probe);
    for (const RowIndices& rows : {RowIndices{0, 4, 8, 12, 16, 20},
                                   RowIndices{14, 16, 18, 20, 22, 24, 26, 28}, RowIndices{0, 28}}) {
        EXPECT_GT(number_of(finding(rechecked(with_rows(result, rows)), "unplaced_effect"),
                            "effect_cycles"),
                  7);
    }
}

TEST(Aliasing, FindsNoneOnTheH100AndWouldFindACliff) {
    Result result = rechecked(recording(aliasing_probe));
    for (const Finding& one : result.findings) {
        EXPECT_THAT(one.text, HasSubstr("No effect found"));
    }
    result = rechecked(scaled(result, "latency_cycles", 1.1, "level=l2 stride_bytes=65536"));
    EXPECT_THAT(numbers_of(finding(result, "aliasing"), "strides"), ElementsAre(65536));
}

TEST(Topology, EverySmIsPlacedOrListedAsUnplaced) {
    Result result = rechecked(recording(topology_probe));
    EXPECT_THAT(each_of(finding(result, "gpcs"), "groups", "count"),
                ::testing::UnorderedElementsAre(8, 16, 16, 16, 16, 16, 18, 18));
    EXPECT_EQ(numbers_of(finding(result, "gpcs"), "unplaced").size(), 8);
    std::ranges::fill(result.table.numbers("gpc"), missing);
    result = rechecked(result);
    EXPECT_EQ(result.calibration.verdict, Verdict::pass);
    EXPECT_EQ(numbers_of(finding(result, "gpcs"), "unplaced").size(), 132);
}

}  // namespace
}  // namespace gpuprobe::test
