#include "core/cells.hpp"
#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

TEST(PhaseSweep, PredictsTheKnownCells) {
    const Table table = predicted(sweep_probe).table;
    const std::vector<std::tuple<std::string, int, double, int>> cells{
        {"period=32 stride=32", 1, 1, 1},    {"period=32 stride=31", 16, 24, 32},
        {"period=32 stride=1", 1, 1.97, 2},  {"period=31 stride=31", 32, 32, 32},
        {"period=33 stride=32", 1, 1.94, 2}, {"period=64 stride=63", 16, 28, 32}};
    for (const auto& [cell, least, mean, most] : cells) {
        EXPECT_EQ(number_at(table, cell, "wavefronts_min"), least) << cell;
        EXPECT_NEAR(number_at(table, cell, "wavefronts_mean"), mean, 0.005) << cell;
        EXPECT_EQ(number_at(table, cell, "wavefronts_max"), most) << cell;
    }
    EXPECT_EQ(std::ranges::count_if(all_rows(table),
                                    [&](std::size_t row) {
                                        return table.numbers("wavefronts_min")[row] !=
                                               table.numbers("wavefronts_max")[row];
                                    }),
              2829);
}

TEST(PhaseSweep, TheExampleGivesThePublishedSetUpsMeans) {
    const Table table = predicted(source_file("configs/examples/published_phase_sweep.json"),
                                  {"period=31,32,64", "stride=31,62,63"})
                            .table;
    EXPECT_NEAR(number_at(table, "period=31 stride=62", "wavefronts_mean"), 31.16, 0.005);
    EXPECT_EQ(number_at(table, "period=64 stride=63", "wavefronts_mean"), 28);
    EXPECT_EQ(number_at(table, "period=32 stride=31", "wavefronts_mean"), 24);
}

TEST(PhaseSweep, AnswersItsQuestionFromTheRecording) {
    const Result result = rechecked(recording(sweep_probe));
    const Finding& spike = finding(result, "period_minus_1");
    EXPECT_THAT(numbers_of(spike, "holds_for_periods"),
                ElementsAre(16, 32, 48, 64, 80, 96, 112, 128));
    EXPECT_THAT(numbers_of(spike, "does_not_hold_for_periods"),
                AllOf(Contains(33), ::testing::SizeIs(119)));
    EXPECT_EQ(value_of(finding(result, "removes_or_moves"), "answer"), Datum("moves"));
    EXPECT_EQ(value_of(finding(result, "unexplained_cells"), "count"), Datum(0.0));
    EXPECT_EQ(numbers_of(finding(result, "safest_periods"), "periods").at(0), 52);
    const std::vector<std::pair<std::string, std::string>> ridges{
        {"period=32 stride=31", "period_minus_1"},
        {"period=31 stride=62", "period_multiple"},
        {"period=30 stride=31", "effective_stride_32"},
        {"period=46 stride=47", "effective_stride_16"},
        {"period=63 stride=21", "effective_stride_32_over_3"},
        {"period=33 stride=32", ""},
        {"period=32 stride=32", ""}};
    for (const auto& [cell, ridge] : ridges) {
        EXPECT_EQ(result.table.texts("ridge")[row_at(result.table, cell)], ridge) << cell;
    }
}

TEST(PhaseSweep, FindingsFollowTheMeasurementAndNotTheModel) {
    Result result = recording(sweep_probe);
    const auto latency = result.table.numbers("latency_cycles");
    latency[row_at(result.table, "period=33 stride=32")] = 85;
    latency[row_at(result.table, "period=64 stride=63")] = 23;
    latency[row_at(result.table, "period=52 stride=5")] = 85;
    result = rechecked(result);
    EXPECT_THAT(numbers_of(finding(result, "period_minus_1"), "holds_for_periods"),
                AllOf(Contains(33), Not(Contains(64))));
    EXPECT_THAT(numbers_of(finding(result, "safest_periods"), "periods"), Not(Contains(52)));
    EXPECT_EQ(value_of(finding(result, "unexplained_cells"), "count"), Datum(3.0));
}

TEST(PhaseSweep, AnUnsteadyCellIsNoDiscovery) {
    Result result = recording(sweep_probe);
    const std::size_t row = row_at(result.table, "period=32 stride=31");
    result.table.numbers("latency_cycles")[row] = 23;
    result.table.numbers("latency_spread_cycles")[row] = 9;
    result = rechecked(result);
    EXPECT_THAT(numbers_of(finding(result, "period_minus_1"), "does_not_hold_for_periods"),
                Not(Contains(32)));
    EXPECT_EQ(value_of(finding(result, "unexplained_cells"), "count"), Datum(0.0));
}

TEST(PhaseSweep, WithoutPaddingNoSpikeIsThePeriods) {
    const Result result = predicted(sweep_probe, {"period=33", "stride=32,33", "pad=0"});
    EXPECT_THAT(numbers_of(finding(result, "period_minus_1"), "holds_for_periods"), IsEmpty());
    EXPECT_EQ(result.table.texts("ridge")[0], "effective_stride_32");
}

TEST(PhaseSweep, AFlatMeasurementShowsNoRidge) {
    Result result = recording(sweep_probe);
    for (const char* name :
         {"latency_cycles", "latency_cycles_min", "latency_cycles_max", "worst_latency_cycles"}) {
        std::ranges::fill(result.table.numbers(name), 23);
    }
    result = rechecked(result);
    EXPECT_EQ(result.findings.at(0).id, "no_effect");
    EXPECT_TRUE(std::ranges::all_of(result.table.texts("ridge"), &std::string::empty));
}

TEST(PhaseSweep, SaysWhatItsCellsCannotAnswer) {
    const Result result = predicted(sweep_probe, {"period=32", "stride=1..8", "pad=0"});
    EXPECT_THAT(finding(result, "period_minus_1").text, HasSubstr("cannot say"));
    EXPECT_EQ(value_of(finding(result, "removes_or_moves"), "answer"), Datum("no_effect"));
}

TEST(PadEffect, NamesTheStridesThatItCuresAndHarms) {
    const Result result = rechecked(recording(pad_probe));
    EXPECT_THAT(numbers_of(finding(result, "cured"), "strides"), ElementsAre(2, 4, 8, 16, 32));
    EXPECT_THAT(numbers_of(finding(result, "improved"), "strides"), Contains(64));
    EXPECT_THAT(numbers_of(finding(result, "harmed"), "strides"),
                AllOf(Contains(31), Not(Contains(1))));
    EXPECT_EQ(value_of(finding(result, "harmed"), "most_affected_stride"), Datum(31.0));
    EXPECT_NEAR(number_at(result.table, "op=load width=4 period=32 pad=1 stride=32", "speedup"), 32,
                0.5);
}

TEST(PadEffect, FindingsFollowTheMeasurementAndNotTheModel) {
    Result result = recording(pad_probe);
    result.table.numbers("issue_cycles_padded")[31] = 32;
    EXPECT_THAT(numbers_of(finding(rechecked(result), "cured"), "strides"),
                ElementsAre(2, 4, 8, 16));
}

TEST(Stride, RecordsLatencyForLoadsAlone) {
    const Table table = recording(stride_probe).table;
    EXPECT_EQ(table.rows(), 390);
    EXPECT_EQ(number_at(table, "op=load width=4 stride=1", "latency_cycles"), 23);
    EXPECT_EQ(number_at(table, "op=load width=4 stride=32", "latency_cycles"), 85);
    EXPECT_TRUE(is_missing(number_at(table, "op=store width=4 stride=32", "latency_cycles")));
}

TEST(Stride, NamesTheCostliestStrides) {
    EXPECT_THAT(finding(rechecked(recording(stride_probe)), "costliest_strides").text,
                HasSubstr("4-byte loads and 4-byte stores are slowest at strides 32 and 64"));
    EXPECT_EQ(predicted(stride_probe, {"stride=1,3"}).findings.at(0).id, "no_effect");
    EXPECT_EQ(predicted(stride_probe, {"stride=0,32"}).findings.at(0).id, "costliest_strides");
}

TEST(AccessPattern, KeepsTheOrderAndTheRepeats) {
    const Table table = predicted(pattern_probe, {"lanes=0..3968:128; 0*32; 0..3968:128"}).table;
    EXPECT_THAT(std::vector(table.numbers("wavefronts").begin(), table.numbers("wavefronts").end()),
                ElementsAre(32, 1, 32));
    EXPECT_EQ(table.texts("lanes")[1], "0*32");
}

TEST(AccessPattern, LdmatrixImpliesItsWidth) {
    EXPECT_THAT(predicted(pattern_probe, {"op=ldmatrix"}).params.values<Integers>("width"),
                ElementsAre(16));
}

TEST(AccessPattern, AnIndexCountsTheElementsThatItIsMeantInAndSaysWhich) {
    const std::vector<std::tuple<Strings, double, std::string>> cases{
        {{"op=ldmatrix", "index=lane*72"},
         32,
         "16 bytes, so lanes 0, 1, 2, 3 begin at bytes 0, 1152,"},
        {{"op=ldmatrix", "index=lane*72", "element_bytes=2"},
         4,
         "2 bytes, so lanes 0, 1, 2, 3 begin at bytes 0, 144,"},
        {{"width=16", "index=lane*4"}, 16, "set element_bytes"},
        {{"width=16", "index=min(lane,31u)*4", "element_bytes=4"}, 4, "bytes 0, 16, 32, 48."}};
    for (const auto& [sets, wavefronts, words] : cases) {
        const Result result = predicted(pattern_probe, sets);
        EXPECT_THAT(result.table.numbers("wavefronts"), ElementsAre(wavefronts));
        EXPECT_THAT(finding(result, "index_unit").text, HasSubstr(words));
    }
}

TEST(AccessPattern, EachInstructionHasItsOwnGroupsAndTurns) {
    const Table table =
        predicted(pattern_probe,
                  {"op=ldmatrix.x1,stmatrix.x2.trans,ldmatrix.x4.trans,store,cp.async",
                   "lanes=0..3968:128; 0*32"})
            .table;
    EXPECT_THAT(table.numbers("wavefronts"), ElementsAre(8, 1, 16, 2, 32, 4, 32, 4, 32, 32));
    EXPECT_EQ(table.texts("lanes")[0], "0..896:128,null*24");
    EXPECT_THAT(predicted(pattern_probe, {"op=atomic", "index=lane%4"}).table.numbers("wavefronts"),
                ElementsAre(8));
}

TEST(AccessPattern, AnIndexCountsElementsOfTheWidthAndHasARowForEachStep) {
    const Result result = predicted(
        pattern_probe, {"index=lane*33,lane<<i", "steps=2", "width=1,8", "active=lane<16"});
    const Table& table = result.table;
    ASSERT_EQ(table.rows(), 8);
    EXPECT_EQ(table.texts("lanes")[0], "0..495:33,null*16");
    EXPECT_EQ(table.texts("lanes")[7], "0..240:16,null*16");
    EXPECT_EQ(table.texts("index")[7], "lane<<i");
    EXPECT_EQ(table.numbers("step")[7], 1);
    EXPECT_EQ(table.numbers("bank_passes")[7], 2);
    EXPECT_EQ(result.params.find("lanes"), nullptr);
}

TEST(Plans, RefuseWhatCannotBeMeasured) {
    const std::vector<std::tuple<std::string, Strings, std::string>> cases{
        {pattern_probe,
         {"width=8", "lanes=0*32;0*31,4"},
         "pattern 1: the offset 4 of lane 31 is misaligned"},
        {pattern_probe, {"op=ldmatrix", "width=4"}, "width must be 16"},
        {pattern_probe, {"op=ldmatrix", "lanes=0*31,null"}, "lane 31 is idle"},
        {pattern_probe, {"index=9/(lane-i-1)&7", "steps=2"}, "9 / 0, at lane 1, step 0"},
        {pattern_probe, {"index=3-lane"}, "outside shared memory, at lane 4, step 0"},
        {pattern_probe, {"index=lane", "lanes=0*32"}, "give one of them"},
        {pattern_probe, {"steps=2"}, "go with index"},
        {pattern_probe, {"element_bytes=2"}, "goes with index"},
        {pattern_probe,
         {"index=lane", "element_bytes=2"},
         "byte 2, which is no multiple of the width, 4, at lane 1"},
        {pattern_probe, {"op=atomic", "width=16"}, "4 or 8 bytes"},
        {pattern_probe, {"index=lane", "active=i"}, "every lane is idle at step 0"},
        {stride_probe, {"stride=-1"}, "stride: -1 is negative"},
        {stride_probe, {"width=12"}, "one of 4, 8, 16"},
        {pad_probe, {"period=1", "pad=1024", "stride=65536"}, "2 GiB"},
        {sweep_probe, {"period=0"}, "from 1 to 65536"},
        {sweep_probe, {"period=1..2000", "stride=1..2000"}, "limit of 1,048,576 rows"},
        {sweep_probe, {"warps=32", "phases=5000"}, "limit of 131,072 patterns"},
        {sweep_probe, {"warps=32", "phases=4096"}, "limit of 1,073,741,824 patterns"},
        {sweep_probe, {"warps=32", "pad=1024", "stride=65536"}, "2 GiB"}};
    for (const auto& one : cases) {
        EXPECT_THAT(refusal([&] { predicted(std::get<0>(one), std::get<1>(one)); }),
                    HasSubstr(std::get<2>(one)));
    }
}

TEST(MatrixLoad, OddMultiplesOf16BytesAreFreeOfConflictsAsTheModelSays) {
    for (const Result& result :
         {rechecked(recording("shared_matrix_load")), predicted("shared_matrix_load")}) {
        const Finding& widest = finding(result, "pitches");
        EXPECT_THAT(numbers_of(widest, "conflict_free"),
                    ElementsAre(16, 48, 80, 112, 144, 176, 208, 240, 272));
        EXPECT_EQ(number_of(widest, "worst_pitch"), 128);
    }
    EXPECT_THAT(refusal_of("shared_matrix_load", {"pitch=24"}), HasSubstr("16"));
}

}  // namespace
}  // namespace gpuprobe::test
