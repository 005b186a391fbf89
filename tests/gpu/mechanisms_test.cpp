#include "tests/gpu/on_gpu.hpp"

/// The families cache, code, sync and launch.
namespace gpuprobe::test {
namespace {

class MechanismsOnGpu : public OnGpu {
  protected:
    /// How many rows of that run have that figure.
    [[nodiscard]] std::size_t figures(const std::string& arguments,
                                      const std::string& column) const {
        return rows_with(measured(arguments).table, {column}).size();
    }
};

TEST_F(MechanismsOnGpu, TheFamiliesPassAndJudgingTheirFilesRepeatsTheRun) {
    const Ran ran = shell("gpuprobe run cache code sync launch --out o");
    EXPECT_EQ(ran.code, 0) << ran.out << ran.err;
    ASSERT_GE(files("o").size(), hopper() ? 11 : 10);
    for (const std::string& name : files("o")) {
        if (name.ends_with(".json")) {
            EXPECT_EQ(without_exit(shell("gpuprobe check --json o/" + name).out),
                      read_text(path("o/" + name)));
        }
    }
}

TEST_F(MechanismsOnGpu, CachesAreMeasuredAtTheEndsOfTheirRanges) {
    EXPECT_EQ(
        figures("constant_cache --set bytes=128,64KiB --set addresses=1,3,17,32", "latency_cycles"),
        8);
    EXPECT_EQ(figures("instruction_cache --set bytes=1KiB,1152,512KiB", "cycles_per_instruction"),
              3);
    EXPECT_EQ(figures("texture_cache --set bytes=128,256MiB", "latency_cycles"), 6);
}

TEST_F(MechanismsOnGpu, FetchesDoNotShrinkTheL1ThatLoadsSee) {
    const std::string sizes = "texture_cache --set bytes=192KiB,224KiB";
    write("loads.json", measured(sizes + " --set path=plain"));
    for (int seed = 1; seed <= 4; ++seed) {
        write("mixed.json", measured(sizes + " --set seed=" + std::to_string(seed)));
        const Ran compared = shell("gpuprobe compare loads.json mixed.json --json");
        EXPECT_THAT(statuses(compared), ElementsAre("same")) << compared.out;
    }
}

TEST_F(MechanismsOnGpu, EveryAtomicHasItsResultAtOddStridesAndCollisions) {
    EXPECT_EQ(figures("atomic_contention --set lanes=1,3 --set stride=1,31", "gops_per_s"), 64);
}

TEST_F(MechanismsOnGpu, ClustersOfEverySizeMeetAndReadEachOther) {
    if (!hopper()) {
        GTEST_SKIP() << "the sizes are Hopper's";
    }
    EXPECT_EQ(figures("cluster_shared_memory --set cluster_blocks=6,10,14", "latency_cycles"), 6);
    EXPECT_EQ(figures("sync_cost --set cluster_blocks=4 --set threads=32", "latency_cycles"), 9);
    EXPECT_EQ(figures("sync_cost --set cluster_blocks=8 --set threads=1024", "latency_cycles"), 9);
}

TEST_F(MechanismsOnGpu, LongSeriesAndManyStepsHaveTheirResults) {
    EXPECT_EQ(
        figures("launch_transients --set step=1..64 --set offset_cycles=20000 --set idle_ms=1",
                "lag_cycles"),
        3 * 64);
    EXPECT_EQ(figures("code_shape --set shape=fused,split --set steps=16 --set bytes=4KiB,12KiB",
                      "time_us"),
              4);
}

TEST_F(MechanismsOnGpu, CopiesBothWaysOfOddSizesArrive) {
    EXPECT_EQ(figures("host_transfer --set direction=both --set bytes=1,4099,5MiB", "gb_per_s"), 3);
}

}  // namespace
}  // namespace gpuprobe::test
