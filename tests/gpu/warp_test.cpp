#include "tests/gpu/on_gpu.hpp"

namespace gpuprobe::test {
namespace {

using WarpsOnGpu = OnGpu;

TEST_F(WarpsOnGpu, EveryProbePassesAndJudgingItsFileRepeatsTheRun) {
    for (const char* probe :
         {policy_probe, divergence_probe, map_probe, hiding_probe, branch_probe}) {
        const Result result = measured(probe + std::string(hopper() ? " --strict" : ""));
        EXPECT_FALSE(result.findings.empty()) << probe;
        EXPECT_EQ(without_exit(shell("gpuprobe check x.json --json").out),
                  read_text(path("x.json")));
    }
}

TEST_F(WarpsOnGpu, EveryCountOfWarpsKeepsTheLawsInEveryMode) {
    const Result result = measured(std::string(policy_probe) + " --set warps=1..32 --set seed=7");
    EXPECT_EQ(result.table.rows(), 5 * 528);
    EXPECT_THAT(checks_with(result, Verdict::pass), Contains("warp.scheduler_busy"));
}

TEST_F(WarpsOnGpu, AnIdleWarpDelaysNobodyWhereverItIs) {
    const Result result =
        measured(std::string(divergence_probe) + " --set 'roles=independent_alu+idle*4'");
    for (std::size_t row = 0; row < result.table.rows(); ++row) {
        if (result.table.texts("role")[row] == "idle") {
            EXPECT_EQ(result.table.numbers("progress")[row], 0);
        } else {
            EXPECT_NEAR(result.table.numbers("slowdown")[row], 1, 0.0005);
        }
    }
}

TEST_F(WarpsOnGpu, FullBlocksOfAnyRolesKeepTheLaws) {
    const Result result =
        measured(std::string(divergence_probe) +
                 " --set 'roles=shared_conflict*32,shared_conflict*4+shared_load*4,global_load*32,"
                 "independent_alu*27+idle+shared_conflict+shared_load+global_load+dependent_alu'");
    // Together they keep the banks busy: 32 warps wait for 32 passes each.
    EXPECT_NEAR(1 / result.table.numbers("ops_per_cycle")[0], 32 * 32, hopper() ? 32 : 1100);
}

TEST_F(WarpsOnGpu, AChainThroughDramIsSlowerThanOneThroughL2) {
    const auto rate = [&](const std::string& memory) {
        return measured(std::string(divergence_probe) +
                        " --set roles=global_load --set memory=" + memory)
            .table.numbers("ops_per_cycle")[0];
    };
    EXPECT_GT(rate("l2"), 1.3 * rate("dram"));
}

TEST_F(WarpsOnGpu, ALongRaceThroughDramDoesNotDriftIntoL2) {
    const std::string run = std::string(hiding_probe) +
                            " --set work=global --set memory=dram --set chains=8 --set warps=4";
    const double rate = measured(run).table.numbers("ops_per_cycle")[0];
    const Ran ran = shell("gpuprobe run --out x.json --set budget=16000000 " + run);
    if (ran.code == 5) {
        GTEST_SKIP() << "another process interrupts races of that length";
    }
    EXPECT_NEAR(result("x.json").table.numbers("ops_per_cycle")[0], rate, 0.1 * rate);
}

TEST_F(WarpsOnGpu, TheLongestBudgetGivesTheSameRateOrNone) {
    const std::string four = std::string(policy_probe) + " --set mode=0 --set warps=4";
    const double rate = measured(four).table.numbers("ops_per_cycle")[0];
    // A desktop interrupts every race of that length.
    const Ran ran = shell("gpuprobe run --out x.json --set budget=16000000 " + four);
    const Result longest = result("x.json");
    if (longest.health.lost_ms == 0 || ran.code != 5) {
        EXPECT_EQ(ran.code, 0) << ran.out << ran.err;
        EXPECT_NEAR(longest.table.numbers("ops_per_cycle")[0], rate, 0.001 * rate);
    }
}

TEST_F(WarpsOnGpu, FiveWarpsShowFourSchedulersAndFourShowNoEffect) {
    const std::string map = std::string(map_probe) + " --set warps=";
    const Result five = measured(map + "5");
    EXPECT_THAT(finding(five, "schedulers").text,
                HasSubstr("4 warp schedulers. Warps 0 and 4 share one"));
    EXPECT_THAT(scheduler_groups(finding(five, "schedulers")), ElementsAre("0, 4", "1", "2", "3"));
    EXPECT_EQ(measured(map + "4").findings.at(0).id, "no_effect");
}

}  // namespace
}  // namespace gpuprobe::test
