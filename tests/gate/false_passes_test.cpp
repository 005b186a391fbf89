#include "tests/gate/gate.hpp"

namespace gpuprobe::test {
namespace {

TEST_F(Gate, AResultThatWasLostNeverPassesOnEitherSide) {
    write("sound/a.json", recording(pattern_probe));
    write("sound/b.json", recording(branch_probe));
    const std::string whole = read_text(path("sound/b.json"));
    const std::string failed_run = shell("CUDA_VISIBLE_DEVICES= gpuprobe run tlb_reach --json").out;
    const std::string zeros(whole.size(), '\0');
    write("lost/a.json", recording(pattern_probe));
    for (const std::string& rest :
         {zeros, zeros.substr(0, 4096) + whole.substr(4096), whole.substr(0, 4096) + zeros,
          std::string("{}"), std::string("[]\n"), std::string(), failed_run}) {
        SCOPED_TRACE(rest.substr(0, 40));
        write("lost/b.json", rest);
        for (const std::string command :
             {"check lost", "check --strict lost", "compare lost sound", "compare sound lost"}) {
            EXPECT_NE(gpuprobe(command + " --junit j.xml --markdown m.md").code, 0) << command;
            EXPECT_THAT(read_text(path("j.xml")), HasSubstr("<testcase classname=\"lost/b.json\""))
                << command;
            EXPECT_THAT(read_text(path("m.md")), HasSubstr("lost/b.json")) << command;
        }
    }
    EXPECT_EQ(gpuprobe("check lost").code, 3);
}

TEST_F(Gate, AFolderMayHoldOurOtherDocumentsAndTheReportsNameThem) {
    write("o/a.json", recording(pipeline_probe));
    ASSERT_EQ(
        shell("gpuprobe baseline o --out o/base.json && gpuprobe profile o --out o/profile.json && "
              "cp ../source/configs/suites/calibration.json o && gpuprobe check o --json "
              ">o/summary.json")
            .code,
        0);
    ASSERT_EQ(gpuprobe("compare none o --json >o/error.json").code, 2);
    EXPECT_EQ(gpuprobe("check o --strict --junit j.xml --markdown m.md").code, 0);
    EXPECT_THAT(read_text(path("j.xml")), HasSubstr("name=\"o/summary.json\""));
    EXPECT_THAT(read_text(path("m.md")), HasSubstr("Passed over o/base.json"));
    EXPECT_EQ(gpuprobe("compare o o --strict").code, 0);
}

TEST_F(Gate, ANewResultThatLostRowsIsNoPassAndADeliberateSubsetIs) {
    const Result whole = recording(pipeline_probe);
    const Ran ran = compared(whole, first_rows(whole, 1));
    EXPECT_EQ(ran.code, 5);
    EXPECT_THAT(ran.out, HasSubstr("It lacks 8 of the rows"));
    EXPECT_EQ(compared(whole, narrowed(pipeline_probe, {"instruction=fp32_fma"})).code, 0);
    // Cutting rows from the reference is a way to stop gating them.
    const Ran cut = compared(first_rows(whole, 1), whole);
    EXPECT_EQ(cut.code, 0);
    EXPECT_THAT(cut.out, HasSubstr("OLD does not pass gpuprobe check"));
}

TEST_F(Gate, MemoryThatAnotherProcessHoldsIsADisturbance) {
    const Ran ran = gpuprobe("check ../source/tests/data/h100_cases/memory_in_use --strict --json");
    EXPECT_EQ(ran.code, 5);
    EXPECT_THAT(statuses(ran), ElementsAre("inconclusive", "inconclusive"));
    EXPECT_THAT(ran.json().text("exit_reason"), HasSubstr("another process holds"));
    EXPECT_EQ(shell("with_host_probe run host --set n=1,10002").code, 5);
    EXPECT_EQ(shell("with_host_probe run host host --set n=10002 --out o").code, 5);
    EXPECT_EQ(shell("with_host_probe check o").code, 5);
}

TEST_F(Gate, ACardWithFewerSmsStandsOutAmongThoseOfItsName) {
    const auto add = [&](int host, int sms) {
        const std::string name = "n" + std::to_string(host);
        Result result = with_device(recording(bandwidth_probe), [&](Device& device) {
            device.uuid = "GPU-" + name;
            device.sms = sms;
        });
        for (const char* column : {"gb_per_s", "runtime_gb_per_s", "bytes_per_cycle_per_sm"}) {
            result = scaled(result, column, sms == 132 ? 1 : 0.5);
        }
        write("fleet/" + name + ".json", result);
    };
    for (const int host : {1, 2, 3, 4, 5}) {
        add(host, host == 5 ? 114 : 132);
    }
    const Ran ran = gpuprobe("compare --fleet fleet --json");
    EXPECT_EQ(ran.code, 1);
    EXPECT_EQ(ran.json().items("outliers").size(), 1);
    EXPECT_EQ(ran.json().items("outliers").at(0).text(), "GPU-n5");
    EXPECT_THAT(ran.out,
                AllOf(HasSubstr("Its number of SMs is 114"), HasSubstr("gb_per_s stands out")));
    // A name may be sold in two sizes.
    add(6, 114);
    add(7, 114);
    const Ran sizes = gpuprobe("compare --fleet fleet");
    EXPECT_EQ(sizes.code, 0);
    EXPECT_THAT(sizes.out, HasSubstr("4 with 132 SMs and 3 with 114 SMs"));
}

TEST_F(Gate, AFileThatContradictsItselfIsInconclusive) {
    const Result pipeline = recording(pipeline_probe);
    EXPECT_THAT(doubts_of(with_rows(pipeline, {0, 1, 2, 3, 4, 5, 6, 7, 8, 8})),
                ElementsAre("rows.distinct"));
    EXPECT_THAT(doubts_of(scaled(recording(coalescing_probe), "time_ms", 1.1)),
                ElementsAre("rows.consistent"));
    EXPECT_THAT(doubts_of(scaled(recording(gemm_probe), "ms", 2)), ElementsAre("rows.consistent"));
    EXPECT_THAT(doubts_of(scaled(recording(transfer_probe), "time_us", 2)),
                ElementsAre("rows.consistent"));
    for (const std::string& probe : recorded_probes("compute")) {
        EXPECT_NE(rechecked(flat(recording(probe), "clock_mhz", 0)).calibration.verdict,
                  Verdict::pass)
            << probe;
    }
    for (const double mhz : {0.0, -1980.0, 1.98e9, missing}) {
        Result result = pipeline;
        result.health.clock_mhz = mhz;
        EXPECT_THAT(doubts_of(result), ElementsAre("health.clock")) << mhz;
        EXPECT_EQ(compared(pipeline, result).code, 5);
    }
    write("sound.json", pipeline);
    ASSERT_EQ(shell(R"(sed 's/"unit": "cycles"/"unit": "ns"/' sound.json >ns.json)").code, 0);
    const Ran ran = gpuprobe("check ns.json");
    EXPECT_EQ(ran.code, 5);
    EXPECT_THAT(ran.out, HasSubstr("latency_cycles is in 'ns', not 'cycles'"));
    EXPECT_EQ(gpuprobe("compare sound.json ns.json").code, 5);
}

TEST_F(Gate, ThrottlingMpsAndPtxAreSaidWhereverAVerdictIs) {
    Result hot = recording(pipeline_probe);
    hot.health.throttle_reasons = Strings{"power_cap", "hw_thermal"};
    const Result shared =
        with_device(recording(pipeline_probe), [](Device& device) { device.mps = true; });
    const Result compiled =
        with_device(recording(pipeline_probe), [](Device& device) { device.from_ptx = true; });
    for (const auto& [result, words] :
         {std::pair(hot, "thermal throttling"), {shared, "MPS is on"}, {compiled, "from PTX"}}) {
        write("x.json", result);
        for (const std::string command :
             {"check x.json", "compare x.json x.json", "compare --fleet x.json"}) {
            EXPECT_THAT(gpuprobe(command + " --junit j.xml --markdown m.md").out, HasSubstr(words))
                << command;
            EXPECT_THAT(read_text(path("j.xml")), HasSubstr(words)) << command;
            EXPECT_THAT(read_text(path("m.md")), HasSubstr(words)) << command;
        }
        EXPECT_THAT(gpuprobe("baseline x.json --out b.json").out, HasSubstr(words));
        EXPECT_THAT(gpuprobe("profile x.json").err, HasSubstr(words));
    }
    EXPECT_THAT(skipped_checks(rechecked(shared)), ElementsAre("health.other_processes"));
    hot.health.throttle_reasons = Strings{"power_cap"};
    EXPECT_THAT(rechecked(hot).calibration.warnings, IsEmpty());
}

TEST_F(Gate, AFigureAboveThePeakIsNoGainWhateverTheFileSays) {
    const Result sound = recording(bandwidth_probe);
    const Result beyond = scaled(sound, "gb_per_s", 1.2, "dram op=read");
    const Ran ran = compared(sound, beyond);
    EXPECT_EQ(ran.code, 1);
    EXPECT_THAT(ran.out, AllOf(HasSubstr("memory.bandwidth.limit"), Not(HasSubstr("better in"))));
    EXPECT_EQ(compared(beyond, scaled(beyond, "gb_per_s", 1.2, "dram op=read")).code, 5);
    EXPECT_EQ(
        compared(sound, scaled(sound, "gb_per_s", 1.19, "dram op=copy"), "--tolerance 10%").code,
        1);
    const Result tensor = recording(tensor_probe);
    EXPECT_EQ(compared(tensor, scaled(scaled(tensor, "tflops", 3), "flops_per_cycle_per_sm", 3),
                       "--only '*/tflops'")
                  .code,
              5);
    EXPECT_THAT(compared(beyond, sound).out,
                HasSubstr("OLD does not pass gpuprobe check: memory.bandwidth.limit"));
    Result blamed = sound;
    blamed.calibration.checks.at(0).verdict = Verdict::fail;
    EXPECT_EQ(compared(sound, blamed).code, 0);
}

TEST_F(Gate, EveryDocumentOfAJudgingCommandHasItsExitCodeAndSaysWhy) {
    write("o/x.json", on_another_model(recording(pipeline_probe)));
    write("worse/x.json", scaled(result("o/x.json"), "latency_cycles", 1.5));
    write("worse/lost.json", "{}");
    const std::vector<std::tuple<std::string, int, std::string>> cases{
        {"gpuprobe check o/x.json", 0, "pass"},
        {"gpuprobe check o/x.json --strict", 1, "--strict counts as a failure: no baseline"},
        {"gpuprobe check o --strict", 1, "--strict counts as a failure: no baseline"},
        {"gpuprobe check o --baseline ../source/configs/baselines/h200.json", 2, "matches nothing"},
        {"gpuprobe check none.json", 2, "cannot be read"},
        {"gpuprobe compare o worse/x.json", 1, "latency_cycles is worse"},
        {"gpuprobe compare o o --only none", 5, "Nothing matched"},
        {"gpuprobe compare --fleet o", 5, "Nothing was compared"},
        {"gpuprobe baseline o --out b.json", 0, "1 result"},
        {"gpuprobe report worse --out r.html", 2, "lost.json"},
        {"gpuprobe profile worse", 2, "lost.json"},
        {"gpuprobe advise ../source/configs/tiles/float_transpose.json --no-gpu", 0, "search"},
        {"with_host_probe run host --set n=1,2000 --strict", 1, "is too large"},
        {"with_host_probe run host --set mode=wrong", 1, "host.twice"},
        {"with_host_probe run host host --set n=2000", 3, "none of the runs"}};
    for (const auto& [command, code, why] : cases) {
        const Ran ran = shell(command + " --json");
        EXPECT_EQ(ran.code, code) << command;
        EXPECT_EQ(ran.json().at("exit_code").number(), code) << command;
        EXPECT_THAT(ran.json().text("exit_reason"), HasSubstr(why)) << command;
    }
    const Ran strict = gpuprobe("check o/x.json --strict --json");
    EXPECT_EQ(strict.json().text("verdict"), "fail");
    write("printed.json", strict.out);
    EXPECT_EQ(gpuprobe("check printed.json").code, 0);
}

TEST_F(Gate, NoOutputReplacesAnInputThroughAnyLink) {
    write("o/x.json", recording(pipeline_probe));
    write("spec.json", R"({"probe": "tlb_reach"})");
    write("bare_spec", R"(/* included */ {"probe": "tlb_reach"})");
    write("suite.json", R"({"runs": ["bare_spec"]})");
    ASSERT_EQ(shell("ln -s o/x.json link.xml && ln -s link.xml twice.md && ln o/x.json hard.xml && "
                    "ln -s o folder && "
                    "ln -s o/x.json link.json && ln -s spec.json to_spec.json && ln -s j.xml "
                    "dangling.md && "
                    "ln -s o/later.json later.xml")
                  .code,
              0);
    const std::string before = shell("cat o/x.json spec.json bare_spec").out;
    for (const char* line :
         {"check o --junit link.xml", "check o --markdown twice.md", "check o --junit hard.xml",
          "check o --junit folder/x.json", "check o --junit later.xml",
          "check - --junit link.xml <o/x.json", "compare o o --junit link.xml",
          "compare --fleet o --markdown twice.md", "check o --junit j.xml --markdown dangling.md",
          "run tlb_reach --out o --junit link.xml", "run spec.json --out to_spec.json",
          "run - --out spec.json <spec.json", "predict tlb_reach --out link.json",
          "predict tlb_reach --out to_spec.json", "run suite.json --junit bare_spec",
          "baseline o --out link.json", "profile o --out link.json", "report o --out link.xml",
          "check o --junit link.xml --no-such-option"}) {
        EXPECT_EQ(gpuprobe(line).code, 2) << line;
        ASSERT_EQ(shell("cat o/x.json spec.json bare_spec").out, before) << line;
    }
    EXPECT_THAT(files("o"), ElementsAre("x.json"));
}

}  // namespace
}  // namespace gpuprobe::test
