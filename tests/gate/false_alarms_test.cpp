#include "formats/result_reader.hpp"
#include "tests/gate/gate.hpp"

namespace gpuprobe::test {
namespace {

Result with_link_at(double factor, const std::string& where) {
    return scaled(scaled(h100_case("transfer_fast"), "gb_per_s", factor, where), "time_us",
                  1 / factor, where);
}

TEST_F(Gate, WhatAUsersOwnPointsCannotDecideFailsNoStrictGate) {
    const std::vector<std::pair<Result, std::string>> cases{
        {narrowed(copy_probe, {"method=cp_async", "stages=2,4"}), "compute.copy.little_bound"},
        {h100_case("occupancy_grid"), "rows.unmeasured"},
        {h100_case("tlb_76"), "memory.tlb.effect_cycles.baseline"},
        {narrowed(stride_probe, {"stride=1"}), "shared.load4.latency_cycles.rises"},
        {narrowed(line_probe, {"bytes=256,512"}), "memory.l1.line_bytes.baseline"},
        {narrowed(latency_probe, {"bytes=1KiB,2KiB"}), "memory.latency.l2_size"}};
    for (const auto& [one, id] : cases) {
        write("x.json", one);
        const Ran ran = gpuprobe("check x.json --strict");
        EXPECT_EQ(ran.code, 0) << ran.out;
        EXPECT_THAT(not_applicable_checks(rechecked(one)), Contains(id));
    }
    EXPECT_EQ(gpuprobe("check --strict ../source/tests/data/h100_cases/copy_stages.json").code, 0);
    // The point beyond all of the GPU's memory is not applicable either.

    EXPECT_EQ(gpuprobe("check --strict ../source/tests/data/21fc933/others/tlb.json").code, 0);
}

TEST(StrictGate, AFigureThatTheDefaultSweepNoLongerShowsIsStillSkipped) {
    const Result result = rechecked(flat(recording(line_probe), "stored_cycles", 900));
    EXPECT_THAT(skipped_checks(result), ElementsAre("memory.l2.sector_bytes.baseline"));
}

TEST_F(Gate, AProfileKeepsTheGoodRowsOfAGridWithImpossibleCorners) {
    const Ran ran =
        gpuprobe("profile ../source/tests/data/h100_cases/occupancy_grid.json --strict --json");
    EXPECT_EQ(ran.code, 0);
    EXPECT_EQ(std::ranges::count(ran.json().items("entries"), "occupancy.resident_blocks",
                                 [](const JsonNode& one) { return one.text("id"); }),
              24);
    EXPECT_THAT(ran.json().items("left_out"), IsEmpty());
}

TEST_F(Gate, ARunThatNoSuchGpuCanDoIsNotApplicableInASuiteAndItsFolder) {
    write(
        "suite.json",
        R"({"runs": [{"probe": "host"}, {"probe": "host", "name": "b", "params": {"n": 10001}}]})");
    const Ran ran = shell("with_host_probe run suite.json --strict --out o --json");
    EXPECT_EQ(ran.code, 0) << ran.out;
    EXPECT_THAT(statuses(ran), ElementsAre("pass", "not_applicable"));
    EXPECT_EQ(shell("with_host_probe check o --strict").code, 0);
    EXPECT_EQ(shell("with_host_probe compare o o --strict").code, 0);
    EXPECT_EQ(shell("with_host_probe run host --set n=10001").code, 3);
}

TEST_F(Gate, TheExampleSweepSurvivesARunThatTheGpuCannotDo) {
    write("stand_in", R"(#!/bin/sh
command=$1
shift
[ "$command" = run ] || exec with_host_probe "$command" "$@"
case $* in *pad=2*) n=10001 ;; *) n=$(printf %s "$*" | cksum | cut -c1-3) ;; esac
case $* in *--dry-run*) exit 0 ;; esac
exec with_host_probe run host --set "n=$n" --out o
)");
    const Ran ran =
        shell("chmod +x stand_in; TEST_GPUS=a GPUPROBE=./stand_in ../source/examples/sweep.sh o");
    EXPECT_EQ(ran.code, 0) << ran.err;
    EXPECT_THAT(ran.out, HasSubstr("1 not_applicable, 4 pass"));
}

TEST_F(Gate, TheTlbsBaselineStillHoldsWithinItsRange) {
    EXPECT_THAT(
        failures_of(scaled(recording(tlb_probe), "latency_cycles", 1.04, "bytes=17179869184")),
        ElementsAre("memory.tlb.effect_cycles.baseline"));
    // A sweep beyond that range is still held to it where it can be.
    Result wider = parse_result(read_text(source_file("tests/data/21fc933/all/tlb_reach.json")));
    wider.table.numbers("bytes").back() = 76.0 * (1 << 30);
    wider.table.numbers("latency_cycles").back() += 35;
    EXPECT_THAT(failures_of(wider), IsEmpty());
    wider.table.numbers("latency_cycles")[wider.table.rows() - 2] += 10;
    EXPECT_THAT(failures_of(wider), ElementsAre("memory.tlb.first_step_cycles.baseline"));
}

TEST_F(Gate, WhateverIsMeasuredCanBeGated) {
    const auto released = [](const std::string& name) {
        return parse_result(read_text(source_file("tests/data/21fc933/others/" + name + ".json")));
    };
    const Result gemm = released("gemm");
    const Result heated = released("tensor");
    const Result occupancy = h100_case("occupancy_grid");
    const Result wide = h100_case("tlb_76");
    const auto with_slower_clock = scaled(scaled(heated, "tflops", 0.8), "clock_mhz", 0.8);
    for (const auto& [sound, slower] :
         {std::pair(gemm, scaled(scaled(gemm, "tflops", 0.7, "variant=fp32_plain_tiled"), "ms",
                                 1 / 0.7, "variant=fp32_plain_tiled")),
          {heated, with_slower_clock},
          {occupancy, scaled(occupancy, "ops_per_cycle_per_sm", 0.8)},
          {wide, scaled(wide, "latency_cycles", 1.2, "bytes=81604378624")},
          {with_link_at(1, ""), with_link_at(0.5, "")}}) {
        SCOPED_TRACE(sound.probe);
        write("sound.json", sound);
        write("slower.json", slower);
        const Ran made = gpuprobe("baseline sound.json --out own.json --json");
        EXPECT_EQ(made.code, 0);
        EXPECT_THAT(made.json().items("passed_over"), IsEmpty());
        EXPECT_EQ(gpuprobe("check sound.json --strict --baseline own.json").code, 0);
        const Ran ran = gpuprobe("check slower.json --baseline own.json");
        EXPECT_EQ(ran.code, 1);
        EXPECT_THAT(ran.out, HasSubstr("fail " + sound.probe + "."));
    }
}

TEST_F(Gate, ACellsFigureSpeaksOnlyOfItsOwnRowAndExperiment) {
    write("some.json", narrowed(occupancy_probe, {"sweep=threads"}));
    write("all.json", recording(occupancy_probe));
    ASSERT_EQ(gpuprobe("baseline some.json --out own.json").code, 0);
    const Ran ran = gpuprobe("check all.json --strict --baseline own.json");
    EXPECT_EQ(ran.code, 0);
    EXPECT_THAT(ran.out, HasSubstr("has no figure for 41 rows"));
    write("others.json", narrowed(occupancy_probe, {"sweep=spills"}));
    write("other_gpu.json", on_another_model(recording(occupancy_probe)));
    for (const std::string uncovered : {"others.json", "other_gpu.json"}) {
        EXPECT_EQ(gpuprobe("check --strict --baseline own.json some.json " + uncovered).code, 1);
    }
    // Heat lowers the clock, so a cold run's rate says nothing of a heated one.
    Result heated = scaled(scaled(recording(tensor_probe), "tflops", 0.8), "clock_mhz", 0.8);
    heated.params = predicted(tensor_probe, {"heat_ms=50"}).params;
    write("cold.json", recording(tensor_probe));
    write("heated.json", heated);
    ASSERT_EQ(gpuprobe("baseline cold.json --out own.json").code, 0);
    EXPECT_EQ(gpuprobe("check heated.json --baseline own.json").code, 0);
}

TEST_F(Gate, BandwidthFromShrunkBuffersIsNoRegression) {
    const Result whole =
        with_device(recording(bandwidth_probe), [](Device& device) { device.uuid = "GPU-a"; });
    const Result shrunk =
        with_device(h100_case("small_buffers"), [](Device& device) { device.uuid = "GPU-a"; });
    const Ran ran = compared(whole, scaled(shrunk, "gb_per_s", 0.96, "level=dram"));
    EXPECT_EQ(ran.code, 5);
    EXPECT_THAT(ran.out, HasSubstr("too little memory was free"));
    Result unrequired = scaled(shrunk, "gb_per_s", 0.96);
    unrequired.params = predicted(bandwidth_probe, {"baseline=if_known"}).params;
    EXPECT_THAT(doubts_of(unrequired), IsEmpty());
    EXPECT_EQ(compared(whole, unrequired).code, 5);
}

TEST_F(Gate, ASharedHostRaisesNoAlarmAndALinkAtHalfItsWidthDoes) {
    const Result fast = h100_case("transfer_fast");
    for (const Result& noisy :
         {h100_case("transfer_slow"), with_link_at(42.0 / 55, "to_device bytes=67108864"),
          with_link_at(42.0 / 55, "")}) {
        EXPECT_THAT(statuses(compared(fast, noisy, "--json --strict")), ElementsAre("same"));
        EXPECT_THAT(statuses(compared(noisy, fast, "--json --strict")), ElementsAre("same"));
        EXPECT_EQ(compared(noisy, with_link_at(0.5, "host_memory=pinned")).code, 1);
    }
}

TEST_F(Gate, TwoSoundCardsOfOneModelAreTheSame) {
    // Copies belong to the host, and a recording may be of one whose link was busy.
    const std::string released = "compare ../source/tests/data/21fc933/all";
    for (const char* const rest :
         {" ../source/results/h100 --exclude host_transfer",
          "/host_transfer.json ../source/tests/data/h100_cases/transfer_other_host.json"}) {
        const Ran ran = gpuprobe(released + rest);
        EXPECT_EQ(ran.code, 0) << ran.out;
    }
}

}  // namespace
}  // namespace gpuprobe::test
