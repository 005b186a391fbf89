#include "core/plan.hpp"
#include "core/registry.hpp"
#include "probes/compute/gemm_variants.hpp"
#include "runner/jobs.hpp"
#include "tests/support/damage.hpp"

namespace gpuprobe::test {
namespace {

using ::testing::DoubleNear;

std::size_t rows_of(const std::string& probe, const Strings& sets) {
    return predicted(probe, sets).table.rows();
}

TEST(InstructionPipeline, TheH100sFmaTakesFourCyclesAndNearlyFillsTheSm) {
    const Table table = rechecked(recording(pipeline_probe)).table;
    EXPECT_NEAR(number_at(table, "instruction=fp32_fma", "latency_cycles"), 4, 0.1);
    EXPECT_GE(number_at(table, "instruction=fp32_fma", "ops_per_cycle_per_sm"), 0.97 * 128);
    EXPECT_NEAR(number_at(table, "instruction=fp32_fma", "chains_to_fill"), 16, 0.5);
}

TEST(InstructionPipeline, IsHeldToItsOwnArchitecturesDataSheet) {
    const Result result = rechecked(on_another_model(recording(pipeline_probe), "8.0"));
    EXPECT_THAT(checks_with(result, Verdict::fail), ElementsAre("compute.pipeline.limit"));
}

TEST(TensorCores, TheH100ReachesItsDataSheetOnlyByWgmmaAndAtALowerClock) {
    const Result result = rechecked(recording(tensor_probe));
    const auto at = [&](const std::string& axes, const char* column) {
        return number_at(result.table, axes + " warps=8", column);
    };
    const std::string wgmma = "instruction=wgmma dtype=f16 shape=m64n256k16";
    EXPECT_THAT(at("instruction=mma dtype=f16 shape=m16n8k16", "flops_per_cycle_per_sm"),
                DoubleNear(2725, 75));
    EXPECT_THAT(at(wgmma, "share_of_peak"), DoubleNear(0.975, 0.025));
    EXPECT_LT(at(wgmma, "clock_mhz"), 0.95 * result.health.clock_mhz);
    EXPECT_TRUE(is_missing(at("instruction=mma dtype=e4m3 shape=m16n8k32", "latency_cycles")));
    EXPECT_THAT(finding(result, "emulated").text, HasSubstr("no FP8 mma"));
}

TEST(TensorCores, AWgmmaTakesHalfACycleMoreForEachColumnWhateverItsType) {
    const Table table = recording(tensor_probe).table;
    for (const auto& [dtype, k] : {std::pair{"f16", "k16"}, {"tf32", "k8"}, {"s8", "k32"}}) {
        const auto latency = [&](int n) {
            return number_at(table,
                             std::string("instruction=wgmma dtype=") + dtype + " shape=m64n" +
                                 std::to_string(n) + k + " warps=4",
                             "latency_cycles");
        };
        for (const int n : {64, 128, 256}) {
            EXPECT_NEAR(latency(n) - latency(16), (n - 16) / 2.0, 1) << dtype << n;
        }
    }
}

TEST(TensorCores, PlansOnlyInstructionsThatExist) {
    EXPECT_EQ(rows_of(tensor_probe, {"dtype=tf32", "warps=2"}), 3);
    EXPECT_EQ(rows_of(tensor_probe, {"instruction=wgmma", "dtype=f16", "warps=1..32"}),
              8 + 8 + 4 + 4 + 3 + 3);
    EXPECT_THAT(refusal_of(tensor_probe, {"instruction=wgmma", "warps=2"}), HasSubstr("in fours"));
    EXPECT_THAT(refusal_of(tensor_probe, {"dtype=f16", "shape=m16n8k64"}),
                HasSubstr("there are f16 m16n8k8, f16 m16n8k16"));
    Result stored = recording(tensor_probe);
    stored.table.texts("shape")[0] = "m16n8k32";
    EXPECT_THAT(refusal([&] { (void)rechecked(stored); }),
                HasSubstr("there is no instruction=mma"));
}

TEST(TensorCores, RowsThatAGpuLacksAreNamedAndTheRestPass) {
    Result result = on_another_model(recording(tensor_probe));
    for (const std::size_t row : all_rows(result.table)) {
        if (result.table.texts("instruction")[row].starts_with("wgmma")) {
            result.table.texts("reason")[row] = "only compute capability 9.0 has wgmma";
            for (const char* column :
                 {"flops_per_cycle_per_sm", "tflops", "latency_cycles", "clock_mhz"}) {
                result.table.numbers(column)[row] = missing;
            }
        }
    }
    result = rechecked(result);
    EXPECT_EQ(result.calibration.verdict, Verdict::pass);
    EXPECT_THAT(not_applicable_checks(result), Contains("rows.unmeasured"));
    EXPECT_EQ(std::ranges::count(result.findings, "peaks", &Finding::id), 2);
}

TEST(OccupancyCliff, NamesTheCliffsAndWhereSpillsBegin) {
    const Result result = rechecked(recording(occupancy_probe));
    EXPECT_THAT(numbers_of(finding(result, "cliffs"), "at"),
                ElementsAre(40, 48, 56, 64, 72, 80, 88, 104, 136, 176));
    EXPECT_NEAR(number_of(finding(result, "cliffs"), "speed_kept"), 2.0 / 3, 0.03);
    EXPECT_EQ(number_of(finding(result, "spills"), "fits_registers"), 88);
    const auto limit = [&](const std::string& axes) {
        return result.table.texts("limited_by")[row_at(result.table, axes)];
    };
    EXPECT_EQ(limit("sweep=threads registers=32 shared_bytes=0 threads=32"), "blocks");
    EXPECT_EQ(limit("sweep=shared_bytes registers=32 shared_bytes=116736 threads=128"), "shared");
}

TEST(OccupancyCliff, SweepsWhatWasGivenAsAList) {
    const auto sweeps = [](const Strings& sets) {
        return predicted(occupancy_probe, sets).params.values<Strings>("sweep");
    };
    EXPECT_THAT(sweeps({"threads=64,256", "registers=64"}), ElementsAre("threads"));
    EXPECT_THAT(sweeps({"threads=256"}), ElementsAre("registers", "shared_bytes", "spills"));
    EXPECT_EQ(rows_of(occupancy_probe, {"threads=256", "registers=64", "shared_bytes=48KiB"}), 1);
    EXPECT_EQ(rows_of(occupancy_probe, {"threads=64,256", "registers=64,72,80"}), 6);
    EXPECT_THAT(refusal_of(occupancy_probe, {"sweep=spills", "registers=168"}),
                HasSubstr("up to 128"));
    EXPECT_THAT(refusal_of(occupancy_probe, {"threads=1..1024", "shared_bytes=0..99"}),
                HasSubstr("past the limit"));
}

TEST(OccupancyCliff, ASpeedThatIgnoresTheWarpsFailsAndAnInterruptedRowIsInconclusive) {
    Result result = recording(occupancy_probe);
    EXPECT_THAT(checks_with(rechecked(flat(result, "ops_per_cycle_per_sm", 3.3)), Verdict::fail),
                ElementsAre("compute.occupancy.follows_warps"));
    result.table.numbers("ops_per_cycle_per_sm").back() = missing;
    EXPECT_THAT(checks_with(rechecked(result), Verdict::inconclusive),
                ElementsAre("health.interrupted"));
}

TEST(OccupancyCliff, StraddlesTuringsCliffsToo) {
    Device turing;
    turing.shared_bytes_per_block = 64 << 10;
    const Params params = predicted(occupancy_probe, {"sweep=shared_bytes"}).params;
    const Table table = planned_table(probe_named(occupancy_probe), params, given_device(turing));
    EXPECT_THAT(table.numbers("shared_bytes").last(3), ElementsAre(32768, 33792, 65536));
}

TEST(Roofline, TheRidgeIsWhereTheTwoRoofsMeet) {
    Result result = changed(on_another_model(recording(roofline_probe)), "tflops",
                            [](const Table& table, std::size_t row, double) {
                                return std::min(2 * table.numbers("flops_per_byte")[row], 30.0);
                            });
    result = rechecked(result);
    EXPECT_NEAR(number_of(finding(result, "ridge"), "ridge_flops_per_byte"), 15, 1e-6);
    EXPECT_NEAR(
        number_of(finding(rechecked(recording(roofline_probe)), "ridge"), "ridge_flops_per_byte"),
        20.5, 0.7);
}

TEST(Roofline, NamesNoRidgeFromACurveThatStillClimbs) {
    const Result result = rechecked(first_rows(recording(roofline_probe), 7));
    EXPECT_THAT(finding(result, "no_ridge").text, HasSubstr("high end"));
    EXPECT_THAT(not_applicable_checks(result), Contains("compute.roofline.overlaps"));
    EXPECT_TRUE(std::ranges::all_of(result.table.numbers("roof_tflops"), is_missing));
}

TEST(Roofline, ARowAtALowerClockIsHeldToALowerRoof) {
    Result result = recording(roofline_probe);
    for (const char* column : {"tflops", "clock_mhz"}) {
        result = scaled(result, column, 0.5, "f32 fmas_per_element=256");
    }
    EXPECT_EQ(rechecked(result).calibration.verdict, Verdict::pass);
}

TEST(AsyncCopy, ACurveThatStillRisesNamesNoDepth) {
    const Finding plain = finding(rechecked(first_rows(recording(copy_probe), 4)), "method");
    EXPECT_THAT(plain.text, HasSubstr("with the most tried, 8 KiB"));
    EXPECT_TRUE(is_missing(number_of(plain, "in_flight_bytes")));
}

TEST(AsyncCopy, TmaKeepsUpWithAPlainReadOnTheH100) {
    const double read =
        number_at(recording(bandwidth_probe).table, "level=dram op=read", "gb_per_s");
    const Result result = rechecked(recording(copy_probe));
    for (const std::string method : {"tma_bulk", "tma_2d"}) {
        EXPECT_GE(
            number_at(result.table, "method=" + method + " tile_bytes=32768 stages=4", "gb_per_s"),
            0.95 * read);
    }
}

TEST(AsyncCopy, PlainLoadsHaveOneStage) {
    EXPECT_EQ(rows_of(copy_probe, {"tile_bytes=4KiB", "stages=1..8"}), 1 + 6 * 8);
    EXPECT_THAT(predicted(copy_probe, {"method=plain", "tile_bytes=4KiB", "stages=8,2"})
                    .table.numbers("stages"),
                ElementsAre(1));
}

TEST(GemmTileSweep, TheH100sBestTileIsNearCublasAndFusionPays) {
    const Result result = rechecked(recording(gemm_probe));
    EXPECT_GE(number_of(finding(result, "best_tile"), "share_of_cublas"), 0.9);
    EXPECT_LT(number_of(finding(result, "fusion"), "fused_ms"),
              number_of(finding(result, "fusion"), "separate_ms"));
    const std::string tile = "m=4096 n=4096 k=4096 variant=cutlass_256x128x32";
    EXPECT_EQ(number_at(result.table, tile, "warps"), 8);
    EXPECT_EQ(number_at(result.table, tile, "shared_bytes"), 3 * (256 + 128) * 32 * 2);
    EXPECT_THAT(refusal_of(gemm_probe, {"k=100"}),
                HasSubstr("k: 100 is not allowed; it must be a multiple of 8"));
}

TEST(GemmTileSweep, SaysWhenCublasDidNotVerifyIt) {
    const Result result = rechecked(flat(recording(gemm_probe), "error", missing));
    EXPECT_THAT(skipped_checks(result), ElementsAre("compute.gemm.against_cublas"));
}

TEST(ComputeSuite, AValueGoesToTheProbeWhoseWordItIs) {
    for (const Job& job : plan_work({"compute"}, {"instruction=mma", "dtype=f32"}, "").jobs) {
        if (job.name == tensor_probe) {
            EXPECT_THAT(job.params.values<Strings>("instruction"), ElementsAre("mma"));
            EXPECT_EQ(job.params.values<Strings>("dtype").size(), 5);
        } else if (job.name == roofline_probe) {
            EXPECT_THAT(job.params.values<Strings>("dtype"), ElementsAre("f32"));
        }
    }
    EXPECT_THAT(refusal_of("compute", {"instruction=mmx"}), HasSubstr("mmx"));
}

TEST(ComputeSuite, WhatDrawsPowerRunsLast) {
    const Work work = plan_work({"all"}, {}, "");
    EXPECT_TRUE(std::ranges::is_sorted(work.jobs, {},
                                       [](const Job& job) { return job.probe->draws_power; }));
    EXPECT_TRUE(work.jobs.back().probe->draws_power);
}

using ComputeOnScreen = ProgramTest;

TEST_F(ComputeOnScreen, EightyColumnsCutNoFigure) {
    for (const char* probe : {occupancy_probe, tensor_probe, gemm_probe, pipeline_probe}) {
        const std::string out =
            shell("COLUMNS=80 gpuprobe show " + recording_path(probe).string() + " | tail -n +4")
                .out;
        EXPECT_THAT(out, Not(HasSubstr("...\n")));
    }
}

using WithoutCutlass = ProgramTest;

TEST_F(WithoutCutlass, ListSaysHowToGetTheProbeAndItsResultsStillOpen) {
    const auto run = [&](const std::string& arguments) {
        return shell("with_host_probe " + arguments);
    };
    const JsonNode listed = run("list --json").json();
    ASSERT_EQ(listed.items("not_built").size(), 1);
    EXPECT_EQ(listed.items("not_built")[0].text("name"), gemm_probe);
    EXPECT_THAT(run("list").out, HasSubstr("-DGPUPROBE_CUTLASS=ON"));
    EXPECT_THAT(run("run all --dry-run").out, Not(HasSubstr(gemm_probe)));
    const Ran ran = run("run gemm_tile_sweep");
    EXPECT_EQ(ran.code, 3);
    EXPECT_THAT(ran.err, HasSubstr("-DGPUPROBE_CUTLASS=ON"));
    EXPECT_EQ(run("check --strict " + recording_path(gemm_probe).string()).code, 0);
    EXPECT_EQ(shell("gpuprobe list --json").json().items("not_built").empty(),
              compute::built_with_cutlass());
}

}  // namespace
}  // namespace gpuprobe::test
