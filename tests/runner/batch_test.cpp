#include "runner/time_left.hpp"
#include "tests/runner/runner_fixture.hpp"

namespace gpuprobe::test {
namespace {

using Batch = RunnerTest;

/// For each run, 'k' if it was kept and 'm' if it was measured.
std::string kept(const Ran& ran) {
    std::string marks;
    for (const JsonNode& one : ran.json().items("results")) {
        marks += one.at("kept").flag() ? 'k' : 'm';
    }
    return marks;
}

Strings planned(const Ran& ran) {
    Strings names;
    for (const JsonNode& one : ran.json().items("runs")) {
        names.push_back(one.text("name"));
    }
    return names;
}

TEST_F(Batch, TheFamiliesAddUpToAll) {
    const Strings all = planned(shell("gpuprobe run all --dry-run --json"));
    EXPECT_EQ(all.size(), shell("gpuprobe list --json").json().items("probes").size());
    EXPECT_THAT(
        planned(shell(
            "gpuprobe run Shared warp memory compute cache code sync launch --dry-run --json")),
        ::testing::UnorderedElementsAreArray(all));
    EXPECT_THAT(files(), IsEmpty());
    write("all", R"({"probe": "shared_pad_effect"})");
    EXPECT_THAT(planned(shell("gpuprobe run all --dry-run --json")), ElementsAre(pad_probe));
}

TEST_F(Batch, ResumeKeepsFailuresAndRetakesWhatIsInconclusiveOrBroke) {
    write_suite({"", R"("mode": "wrong")", R"("mode": "unsteady")"});
    ASSERT_EQ(kept(run("suite.json --out o --json --resume")), "mmm");
    const std::string first = read_text(path("o/r0.json"));
    const Ran again = run("suite.json --out o --json --resume");
    EXPECT_EQ(kept(again), "kkm");
    EXPECT_EQ(again.code, 1);
    EXPECT_EQ(read_text(path("o/r0.json")), first);

    ASSERT_EQ(run("suite.json --out o --timeout 1e-9").code, 4);
    EXPECT_EQ(kept(run("suite.json --out o --json --resume")), "mmm");
    EXPECT_THAT(files("o"), ElementsAre("r0.json", "r1.json", "r2.json"));
}

TEST_F(Batch, ResumeSkipsOnlyTheSameParametersGpuDriverAndBuild) {
    write_suite({""});
    const std::string resume = "suite.json --out o --json --resume";
    ASSERT_EQ(kept(run(resume, "TEST_GPUS=a,b")), "m");
    EXPECT_EQ(kept(run(resume + " --device 1", "TEST_GPUS=b,a TEST_HOST=moved")), "k");
    EXPECT_EQ(kept(run(resume + " --set seed=2", "TEST_GPUS=a")), "m");
    EXPECT_EQ(kept(run(resume + " --set seed=2", "TEST_GPUS=a")), "k");
    EXPECT_EQ(kept(run(resume, "TEST_GPUS=b")), "m");
    EXPECT_EQ(kept(run(resume, "TEST_GPUS=a TEST_DRIVER=2")), "m");
    for (const std::string field : {"build_id", "commit", "version", "nvcc"}) {
        ASSERT_EQ(kept(run(resume, "TEST_GPUS=a TEST_DRIVER=2")), "k");
        ASSERT_EQ(shell("sed -i '/\"" + field + "\": /s/: .*/: \"0\",/' o/r0.json").code, 0);
        EXPECT_EQ(kept(run(resume, "TEST_GPUS=a TEST_DRIVER=2")), "m") << field;
    }
    EXPECT_THAT(result("o/r0.json").environment.build_id, MatchesRegex("[0-9a-f]{16,}"));
    EXPECT_THAT(files("o"), SizeIs(3));
}

TEST_F(Batch, ResumeRetakesADamagedFileAndServesASingleRun) {
    ASSERT_EQ(run("host --out x.json").code, 0);
    EXPECT_THAT(run("host --out x.json --resume").out, HasSubstr("Kept x.json"));
    EXPECT_EQ(without_exit(run("host --out x.json --resume --json").out),
              read_text(path("x.json")));
    ASSERT_EQ(shell("truncate -s -100 x.json").code, 0);
    EXPECT_THAT(run("host --out x.json --resume").out, HasSubstr("Wrote x.json"));
    EXPECT_THAT(run("host --resume").err, HasSubstr("--resume needs --out"));
}

TEST_F(Batch, ShardsDealOutEveryRunOnce) {
    write_suite({"", "", "", "", R"("n": 2000)"});
    EXPECT_THAT(planned(run("suite.json --shard 1/3 --dry-run --json")), ElementsAre("r1", "r4"));
    // One of these shards is empty, and one has only a run that is skipped.
    for (int shard = 0; shard < 6; ++shard) {
        const Ran ran = run("suite.json --out o --json --shard " + std::to_string(shard) + "/6");
        EXPECT_EQ(ran.code, 0);
        EXPECT_THAT(statuses(ran), SizeIs(shard < 5 ? 1 : 0));
    }
    EXPECT_THAT(statuses(check("o --json")),
                ElementsAre("skipped", "pass", "pass", "pass", "pass"));
    EXPECT_EQ(shell("gpuprobe calibrate --shard 9/10 --device all").code, 0);
    for (const std::string bad :
         {"3/3", "-1/3", "1", "0/0", "a/b", "1/2/3", "/3", "0/99999999999"}) {
        EXPECT_THAT(run("suite.json --shard=" + bad).err, HasSubstr("I from 0 to N - 1")) << bad;
    }
}

TEST_F(Batch, AShardThatBrokeIsSettledFromAnyHost) {
    write_suite({"", ""});
    ASSERT_EQ(run("suite.json --out o --shard 0/2 --timeout 1e-9", "TEST_HOST=a").code, 4);
    ASSERT_EQ(run("suite.json --out o --shard 0/2 --resume", "TEST_HOST=b").code, 0);
    EXPECT_THAT(files("o"), ElementsAre("r0.json"));
    ASSERT_EQ(run("suite.json --out o --shard 0/2 --timeout 1e-9", "TEST_HOST=c").code, 4);
    EXPECT_EQ(check("o/r0.json").code, 4);
}

TEST_F(Batch, ANoteBelongsToItsGpuWhateverTheIndex) {
    const std::string arguments = "host --set delay_ms=700 --out o";
    ASSERT_EQ(run(arguments, "TEST_GPUS=a").code, 0);
    ASSERT_EQ(run(arguments + " --timeout 0.5", "TEST_GPUS=a").code, 4);
    ASSERT_EQ(run(arguments, "TEST_GPUS=b").code, 0);
    EXPECT_THAT(statuses(check("o --json")), ElementsAre("error", "pass"));
    EXPECT_THAT(run(arguments + " --resume --device 1", "TEST_GPUS=b,a TEST_HOST=other").out,
                HasSubstr("Wrote"));
    EXPECT_EQ(check("o").code, 0);
}

TEST_F(Batch, ARunThatIsGivenTwiceKeepsBothResults) {
    ASSERT_EQ(run("host host host --out o").code, 0);
    EXPECT_THAT(files("o"), ElementsAre("host-2.json", "host-3.json", "host.json"));
}

TEST_F(Batch, EveryGpuGetsAFolderOfItsOwn) {
    const std::string gpus = "TEST_GPUS=a,b TEST_HOST=../n/1";
    const Ran ran = run("host --device all --out o --json", gpus);
    EXPECT_THAT(statuses(ran), ElementsAre("pass", "pass"));
    EXPECT_THAT(files("o"), ElementsAre("_._n_1-GPU-a", "_._n_1-GPU-b"));
    EXPECT_EQ(result("o/_._n_1-GPU-b/host.json").environment.device.value_or(Device{}).uuid,
              "GPU-b");
    EXPECT_EQ(
        kept(run("host --device all --out o --json --resume", "TEST_GPUS=c,b TEST_HOST=../n/1")),
        "mk");
    EXPECT_EQ(run("host --device all --out x.json", gpus).code, 2);
}

TEST_F(Batch, AMissingGpuFailsTheRunAndTheFolderUntilItIsBack) {
    const std::string arguments = "host --device all --expect-gpus 2 --out o --json";
    ASSERT_EQ(run(arguments, "TEST_GPUS=a,b").code, 0);
    const Ran ran = run(arguments, "TEST_GPUS=b");
    EXPECT_EQ(ran.code, 3);
    EXPECT_THAT(statuses(ran), ElementsAre("pass", "error"));
    EXPECT_THAT(ran.err, AllOf(HasSubstr("expected 2 GPUs"), HasSubstr("found 1: GPU-b")));
    EXPECT_EQ(run("host --device all --out o", "TEST_GPUS=b").code, 0);
    EXPECT_EQ(check("o").code, 3);
    EXPECT_EQ(run(arguments, "TEST_GPUS=a,b").code, 0);
    EXPECT_EQ(check("o").code, 0);
    EXPECT_EQ(run(arguments).json().at("error").text("cause"), "no_device");
    EXPECT_EQ(check("o").code, 3);
    EXPECT_EQ(run("host --expect-gpus 2 --out x.json", "TEST_GPUS=a").code, 3);
    EXPECT_EQ(result("x.json").calibration.verdict, Verdict::pass);
}

TEST_F(Batch, ATerminalGetsABarAndAnEstimateAndAPipeGetsNeither) {
    write_suite({R"("delay_ms": 50)", "", "", ""});
    const Ran ran = shell("script -qec 'with_host_probe run suite.json --out o' /dev/null");
    EXPECT_THAT(ran.out, AllOf(HasSubstr("[................] 0/4: r0"),
                               HasSubstr("[########........] 2/4, about ")));
    EXPECT_EQ(run("suite.json --out o").err, "");
}

TEST(TimeLeft, GoesByTheSameProbeWhereItHasRun) {
    const std::vector<Job> jobs =
        plan_work({pad_probe, map_probe, pad_probe, branch_probe}, {}, "").jobs;
    TimeLeft estimate;
    for (const Job& job : jobs) {
        estimate.expect(job);
    }
    EXPECT_TRUE(is_missing(estimate.seconds_left(jobs[0], 1)));
    estimate.finish(jobs[0], 2);
    estimate.finish(jobs[1], 10);
    EXPECT_EQ(estimate.seconds_left(jobs[2], 0.5), 1.5 + 6);
    EXPECT_EQ(estimate.seconds_left(jobs[2], 100), 6);
}

TEST_F(Batch, TheExampleSweepIsSoundAndStopsWithoutAGpu) {
    const Ran ran = shell("CUDA_VISIBLE_DEVICES= GPUPROBE=gpuprobe ../source/examples/sweep.sh o");
    EXPECT_EQ(ran.code, 3) << ran.err;
    EXPECT_THAT(files("o"), ElementsAre(MatchesRegex("pad1.*unfinished")));
}

TEST_F(Batch, WorkPastTheLimitsIsRefused) {
    ASSERT_EQ(shell("truncate -s 2G huge.json").code, 0);
    EXPECT_THAT(run("huge.json").err, HasSubstr("huge.json: it is past the limit of 1 GiB"));
    const std::string sweep =
        R"({"probe": "shared_pad_effect", "params": {"stride": "1..1024", "period": "1..1024"}},)";
    std::string runs;
    for (int i = 0; i < 129; ++i) {
        runs += sweep;
    }
    write("suite.json", R"({"runs": [)" + runs + "]}");
    EXPECT_THAT(run("suite.json --dry-run").err, HasSubstr("limit of 134,217,728 combinations"));
}

}  // namespace
}  // namespace gpuprobe::test
