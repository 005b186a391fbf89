#include "core/cells.hpp"
#include "measure/gpu.hpp"
#include "probes/compute/gemm_problem.hpp"
#include "probes/compute/gemm_variants.hpp"
#include "tests/gpu/on_gpu.hpp"

namespace gpuprobe::test {
namespace {

using ComputeOnGpu = OnGpu;

TEST_F(ComputeOnGpu, TheFamilyPassesAndJudgingItsFilesRepeatsTheRun) {
    const Ran ran = shell("gpuprobe run compute --out o");
    EXPECT_EQ(ran.code, 0) << ran.out << ran.err;
    ASSERT_EQ(files("o").size(), compute::built_with_cutlass() ? 7 : 6);
    for (const std::string& name : files("o")) {
        EXPECT_EQ(without_exit(shell("gpuprobe check --json o/" + name).out),
                  read_text(path("o/" + name)));
        const Table table = result("o/" + name).table;
        EXPECT_EQ(rows_with(table, {"clock_mhz"}).size(),
                  std::ranges::count(table.texts("reason"), ""));
    }
}

TEST_F(ComputeOnGpu, EveryCountOfWarpsHasItsSums) {
    const Table table =
        measured(std::string(tensor_probe) + " --set dtype=f16,e4m3 --set warps=2,3,12,20,32")
            .table;
    const auto rate = [&](const std::string& warps) {
        return number_at(table, "instruction=mma dtype=f16 shape=m16n8k8 warps=" + warps,
                         "flops_per_cycle_per_sm");
    };
    EXPECT_NEAR(rate("3") / rate("2"), 1.5, 0.05);
}

TEST_F(ComputeOnGpu, ABlockThatCannotFitIsARowOfNulls) {
    const Table table =
        measured(std::string(occupancy_probe) +
                 " --set registers=32,168 --set threads=1,33,1024 --set shared_bytes=1,1MiB")
            .table;
    const auto reason = [&](const std::string& axes) {
        return table.texts("reason")[row_at(table, "sweep=registers " + axes)];
    };
    EXPECT_THAT(reason("registers=168 shared_bytes=1 threads=1024"), HasSubstr("more registers"));
    EXPECT_THAT(reason("registers=32 shared_bytes=1048576 threads=1"), HasSubstr("shared memory"));
    EXPECT_EQ(rows_with(table, {"resident_blocks"}).size(), 5);
}

TEST_F(ComputeOnGpu, EveryCountOfStagesAndFmasHasItsChecksum) {
    const Table copies =
        measured(std::string(copy_probe) + " --set tile_bytes=1KiB,32KiB --set stages=1..8").table;
    EXPECT_THAT(copies.texts("reason").back(), HasSubstr("needs"));
    const Table roof =
        measured(std::string(roofline_probe) + " --set fmas_per_element=3,15,17,1023").table;
    EXPECT_EQ(rows_with(roof, {"tflops"}).size(), 8);
}

TEST_F(ComputeOnGpu, TilesOfAnySizeArriveWholeByEveryMethodAndGetAdvice) {
    const Result copies = measured(
        std::string(copy_probe) +
        " --set tile_bytes=3KiB,24KiB,37KiB,64KiB --set stages=1,2 --set blocks_per_sm=1,4");
    for (const std::string tile : {"3072", "24576", "37888", "65536"}) {
        EXPECT_GT(
            number_at(copies.table, "blocks_per_sm=1 method=plain tile_bytes=" + tile + " stages=1",
                      "overlapped_gb_per_s"),
            0);
    }
    EXPECT_GT(number_at(copies.table, "blocks_per_sm=4 method=plain tile_bytes=3072 stages=1",
                        "l2_gb_per_s"),
              0);
    EXPECT_GT(number_of(finding(copies, "choice"), "share_of_compute"), 0.5);
    const Result from_dram =
        measured(std::string(copy_probe) +
                 " --set tile_bytes=16KiB --set overlapped_from=dram --set fmas_per_word=8");
    EXPECT_THAT(finding(from_dram, "choice").text, HasSubstr("from DRAM with 8 FMAs"));
}

TEST_F(ComputeOnGpu, TheModelOfOccupancyHoldsForAnyBlock) {
    const Result result = measured(std::string(occupancy_probe) +
                                   " --set registers=1,33,100,200,255 --set threads=1,100,250 "
                                   "--set shared_bytes=0,7000,40000");
    EXPECT_THAT(checks_with(result, Verdict::pass),
                Contains("compute.occupancy.as_the_model_says"));
    EXPECT_EQ(rows_with(result.table, {"resident_blocks", "model_blocks"}).size(),
              result.table.rows());
}

TEST_F(ComputeOnGpu, GemmsOfRaggedSizesAreRightAndAHugeOneIsRefused) {
    if (!compute::built_with_cutlass()) {
        GTEST_SKIP() << "this build lacks CUTLASS";
    }
    const Table table =
        measured(std::string(gemm_probe) + " --set m=8,1000 --set n=8,520 --set k=8,4104").table;
    EXPECT_GE(rows_with(table, {"tflops"}).size(), hopper() ? 8 * 9 : 8 * 2);
    EXPECT_EQ(
        measured(std::string(gemm_probe) + " --set m=1048 --set n=1048 --set k=1048").table.rows(),
        12);
    const Ran ran = shell(
        "gpuprobe run gemm_tile_sweep --set m=32768 --set n=32768 --set k=32768 --set "
        "variant=fp32_plain_tiled");
    EXPECT_EQ(ran.code, 3);
    EXPECT_THAT(ran.err, HasSubstr("over a second"));
}

TEST_F(ComputeOnGpu, TheManualsExampleProbeMeasures) {
    const Ran ran = shell("with_example run integer_division --json --out x.json");
    ASSERT_EQ(ran.code, 0) << ran.out << ran.err;
    const std::vector<JsonNode> rows = ran.json().items("rows");
    EXPECT_GT(rows.at(1).number("latency_cycles"), rows.at(0).number("latency_cycles"));
}

TEST_F(ComputeOnGpu, AProductThatIsWrongAnywhereIsDiscarded) {
    const compute::GemmSize size{264, 200, 72, 4};
    Gpu gpu(0);
    const Params params;
    Table table;
    Bench bench(gpu, params, table, {});
    const Workspace space(bench, size.bytes(), "the test");
    const Cublas cublas;
    compute::GemmProblem problem(size, space, cublas);
    const auto with = [](const kernels::Gemm& gemm) {
        return [gemm] { ASSERT_EQ(kernels::tiled_gemm(gemm).launch(), cudaSuccess); };
    };
    EXPECT_NO_THROW(problem.error_of(with(problem.gemm()), false));
    EXPECT_THROW(problem.error_of([] {}, false), Error);
    EXPECT_THROW(problem.error_of(with(problem.gemm()), true), Error);
    const auto one_wrong = [&] {
        with(problem.gemm())();
        cudaMemset(static_cast<float*>(problem.gemm().d) + 1, 0, sizeof(float));
    };
    if (cublas.obstacle().empty()) {
        EXPECT_THROW(problem.error_of(one_wrong, false), Error);
    }
}

}  // namespace
}  // namespace gpuprobe::test
