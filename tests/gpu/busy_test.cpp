#include "tests/gpu/on_gpu.hpp"

namespace gpuprobe::test {
namespace {

constexpr const char* light = "1 16.667";
constexpr const char* heavy = "20 0";

class BesideAnotherProcess : public OnGpu {
  protected:
    [[nodiscard]] Ran beside(const std::string& load, const std::string& line) const {
        return shell("rm -f begun; mkfifo begun; gpuprobe_load " + load +
                     " >begun & other=$!; read -r word <begun || exit 99\n" + line +
                     "; code=$?; kill $other || code=99; wait; exit $code");
    }
};

TEST_F(BesideAnotherProcess, EveryProbeGivesItsQuietFiguresOrNamesTheDisturbance) {
    for (const JsonNode& probe : shell("gpuprobe list --json").json().items("probes")) {
        const std::string name = probe.text("name");
        SCOPED_TRACE(name);
        write("quiet.json", measured(name));
        const Ran ran = beside(heavy, "LINES=24 gpuprobe run --out loaded.json " + name);
        const Result loaded = result("loaded.json");
        EXPECT_GT(loaded.health.lost_ms, 0);
        if (ran.code == 0) {
            const Ran compared = shell("gpuprobe compare quiet.json loaded.json --json");
            EXPECT_THAT(statuses(compared), ElementsAre("same")) << compared.out;
        } else {
            EXPECT_EQ(ran.code, 5) << ran.out << ran.err;
            EXPECT_THAT(ran.out, HasSubstr("another process"));
        }
    }
}

TEST_F(BesideAnotherProcess, ARaceLongerThanATimeSliceGivesNoFigure) {
    const Ran ran = beside(heavy, "gpuprobe run --out x.json " + std::string(policy_probe) +
                                      " --set mode=0 --set warps=4 --set budget=16000000");
    EXPECT_EQ(ran.code, 5) << ran.out << ran.err;
    EXPECT_THAT(ran.out, HasSubstr("another process"));
    EXPECT_TRUE(std::ranges::all_of(result("x.json").table.numbers("ops_per_cycle"), is_missing));
}

TEST_F(BesideAnotherProcess, WithLittleMemoryLeftTheGpuIsDisturbedAndNothingIsSkipped) {
    const Ran ran = beside("0 1000 700", "gpuprobe run all --out o --json");
    EXPECT_EQ(ran.code, 5) << ran.out << ran.err;
    EXPECT_THAT(statuses(ran), ::testing::Each(::testing::AnyOf("pass", "inconclusive")));
    EXPECT_THAT(ran.json().text("exit_reason"), HasSubstr("another process holds"));
    EXPECT_EQ(shell("gpuprobe check o").code, 5);
}

TEST_F(BesideAnotherProcess, WithTwoGibibytesFreeSweepsShrinkAndSaySo) {
    const Ran ran = beside("0 1000 2048", "gpuprobe run memory --out o");
    EXPECT_EQ(ran.code, 5) << ran.out << ran.err;
    const Result strides = rechecked(result("o/global_stride_sweep.json"));
    EXPECT_THAT(strides.table.texts("reason").back(), HasSubstr("MiB is free"));
    EXPECT_THAT(checks_with(strides, Verdict::inconclusive), ElementsAre("health.memory"));
    EXPECT_GE(number_of(finding(strides, "fetch_size"), "fetch_bytes"), 32);
    EXPECT_LE(result("o/global_bandwidth.json").table.numbers("buffer_bytes").back(), 0x1p29);
}

TEST_F(BesideAnotherProcess, AKernelThatIsMostlyInterruptedStillGetsItsOwnTime) {
    const std::string line =
        "gpuprobe time ../source/tests/data/kernels/modes.cu --set FMAS=16384 --out ";
    ASSERT_EQ(shell(line + "quiet.json").code, 0);
    const Ran ran = beside(light, line + "loaded.json");
    ASSERT_THAT(ran.code, ::testing::AnyOf(0, 5)) << ran.out << ran.err;
    if (ran.code == 0) {
        EXPECT_THAT(statuses(shell("gpuprobe compare quiet.json loaded.json --json")),
                    ElementsAre("same"));
    }
}

TEST_F(BesideAnotherProcess, ACacheThatItEmptiesIsNotBlamedOnIdling) {
    const Ran ran = beside(light, "gpuprobe run launch_transients --set work=l2_read --out x.json");
    EXPECT_EQ(ran.code, 5) << ran.out << ran.err;
    EXPECT_THAT(ran.out, HasSubstr("another process"));
    EXPECT_EQ(rows_with(result("x.json").table, {"time_us"}).size(), 16);
}

TEST_F(BesideAnotherProcess, CalibrationPassesUnderADesktopsLoad) {
    const Ran ran = beside(light, "gpuprobe calibrate --out o");
    EXPECT_EQ(ran.code, 0) << ran.out << ran.err;
    EXPECT_GT(result("o/shared_bank_conflict_stride.json").health.lost_ms, 0);
}

}  // namespace
}  // namespace gpuprobe::test
