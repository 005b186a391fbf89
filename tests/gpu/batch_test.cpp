#include "tests/gpu/on_gpu.hpp"

namespace gpuprobe::test {
namespace {

using BatchOnGpu = OnGpu;

TEST_F(BatchOnGpu, ASuiteSurvivesAKernelThatFaultsAndOneThatOverruns) {
    write("suite.json", R"({"runs": [
        {"probe": "shared_pad_effect", "name": "a"},
        {"probe": "trouble", "params": {"kernel": "fault"}},
        {"probe": "shared_pad_effect", "name": "b"},
        {"probe": "trouble", "params": {"kernel": "spin"}},
        {"probe": "shared_bank_conflict_stride", "name": "c"}]})");
    const Ran ran = shell("with_trouble run suite.json --out o --timeout 4 --json");
    EXPECT_EQ(ran.code, 4);
    // The last one times by events, so it passes only if the spin has left the GPU.
    ASSERT_THAT(statuses(ran), ElementsAre("pass", "error", "pass", "error", "pass")) << ran.out;
    const std::vector<JsonNode> runs = ran.json().items("results");
    EXPECT_THAT(runs[1].at("error").text("message"), HasSubstr("illegal"));
    EXPECT_EQ(runs[3].at("error").text("cause"), "timeout");
    EXPECT_EQ(shell("with_trouble compare o/a.json o/b.json").code, 0);
}

TEST_F(BatchOnGpu, EveryGpuIsRunResumedAndCounted) {
    const std::vector<JsonNode> devices = shell("gpuprobe devices --json").json().items("devices");
    const std::string line = "gpuprobe calibrate --device all --out o --resume --expect-gpus ";
    ASSERT_EQ(shell(line + std::to_string(devices.size())).code, 0);
    EXPECT_THAT(files("o"), Contains(::testing::EndsWith("-" + devices[0].text("gpu_uuid"))));
    const Ran again = shell(line + std::to_string(devices.size() + 1) + " --json");
    EXPECT_EQ(again.code, 3);
    for (const JsonNode& one : again.json().items("results")) {
        EXPECT_EQ(one.at("kept").flag(), one.text("status") == "pass");
    }
}

TEST_F(BatchOnGpu, TwoRunsCompareAsTheSameAndOneIsABaselineForTheOther) {
    const Ran ran = shell(R"(set -e; gpuprobe calibrate --out a; gpuprobe baseline a --out b.json
        gpuprobe calibrate --out c --set seed=2 --baseline b.json; gpuprobe compare a c)");
    EXPECT_EQ(ran.code, 0) << ran.out << ran.err;
}

}  // namespace
}  // namespace gpuprobe::test
