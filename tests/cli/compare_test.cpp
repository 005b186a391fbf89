#include "compare/host_list.hpp"
#include "core/cells.hpp"
#include "gpuprobe/text.hpp"
#include "tests/support/damage.hpp"

namespace gpuprobe::test {
namespace {

/// As if the only GPU of that host had measured it.
Result on_host(Result result, const std::string& host) {
    result.environment.host = host;
    return with_device(std::move(result), [&](Device& device) { device.uuid = "GPU-" + host; });
}

class Compare : public ProgramTest {
  protected:
    [[nodiscard]] Ran compare(const std::string& arguments) const {
        return shell("gpuprobe compare --json " + arguments);
    }

    Result patterns = recording(pattern_probe);
    Result branches = recording(branch_probe);
};

TEST_F(Compare, FoldersPairByContentWhateverTheNames) {
    write("old/a.json", patterns);
    write("old/b.json", branches);
    write("new/deep/b.json", scaled(patterns, "latency_cycles", 1.05, "pattern=5"));
    write("new/a.json", branches);
    write("new/notes.json", R"({"rack": 4})");
    const Ran ran = compare("old new");
    EXPECT_EQ(ran.code, 1);
    EXPECT_THAT(statuses(ran), ElementsAre("worse", "same"));
    EXPECT_THAT(ran.err, HasSubstr("passed over new/notes.json"));
    const JsonNode cell = ran.json().items("results")[0].items("columns")[0].items("cells").at(0);
    EXPECT_EQ(cell.number("new"), 89.25);
    EXPECT_THAT(shell("COLUMNS=200 gpuprobe compare old new").out,
                HasSubstr("from 85 to 89.25 cycles (+5.0%). The tolerance is 0.25."));
    EXPECT_EQ(compare("new old").code, 0);
}

TEST_F(Compare, WhatNewLacksIsNoPassAndWhatItAddsIsListed) {
    write("old/a.json", patterns);
    write("old/b.json", branches);
    write("new/a.json", patterns);
    EXPECT_EQ(compare("old new").code, 5);
    EXPECT_THAT(statuses(compare("old new")), ElementsAre("same", "missing"));
    EXPECT_EQ(compare("new old").code, 0);
    EXPECT_THAT(statuses(compare("new old")), ElementsAre("same", "new"));
    EXPECT_EQ(compare("new old --strict").code, 1);
    EXPECT_EQ(shell("mkdir none; gpuprobe compare none new").code, 5);
    EXPECT_EQ(compare("none none").code, 5);
}

TEST_F(Compare, AnotherExperimentIsNotJoinedButAnotherSeedIs) {
    const std::string old = recording_path(divergence_probe);
    const auto with = [&](const std::string& edit) {
        return shell("sed '" + edit + "' " + old + " | COLUMNS=300 gpuprobe compare " + old + " -");
    };
    const Ran ran = with(R"(s/"memory": "l2"/"memory": "dram"/)");
    EXPECT_EQ(ran.code, 5);
    EXPECT_THAT(ran.out,
                AllOf(HasSubstr("a different experiment: it has memory=dram, not memory=l2"),
                      HasSubstr("Nothing matched")));
    const Ran same =
        with(R"(s/"seed": 1/"seed": 2/; s/"repeats": 5/"repeats": 9/; s/"driver": "/&9/)");
    EXPECT_EQ(same.code, 0);
    EXPECT_THAT(same.out,
                ::testing::ContainsRegex("differ in driver, which was 5[0-9.]+ and is 95"));
}

TEST_F(Compare, EachGpuMeetsItselfAndNoneStandsInForALostOne) {
    const Result slow = scaled(patterns, "latency_cycles", 1.1);
    write("old/1.json", on_host(patterns, "a"));
    write("old/2.json", on_host(slow, "b"));
    write("new/1.json", on_host(slow, "b"));
    EXPECT_THAT(statuses(compare("old new")), ElementsAre("missing", "same"));
    Result fewer = first_rows(slow, 2);
    std::get<Patterns>(fewer.params.settings.at(2).values).resize(2);
    write("part/1.json", on_host(fewer, "b"));
    EXPECT_THAT(statuses(compare("old part")), ElementsAre("missing", "same"));
    write("new/2.json", on_host(patterns, "replacement"));
    EXPECT_THAT(statuses(compare("old new")), ElementsAre("same", "same"));
    EXPECT_THAT(statuses(compare("old/1.json new")), ElementsAre("worse", "same"));
}

TEST_F(Compare, SweepsThatAreSplitDifferentlyMeetInEveryRow) {
    const Result whole = recording(stride_probe);
    const auto part = [&](const Result& from, const std::string& set) {
        RowIndices rows = all_rows(from.table);
        std::erase_if(rows, [&](std::size_t row) {
            return row_text(from.table, {set.substr(0, set.find('='))}, row) != set;
        });
        Result one = with_rows(from, rows);
        one.params = predicted(stride_probe, {set}).params;
        return one;
    };
    for (const std::string op : {"load", "store"}) {
        write("old/" + op + ".json", part(whole, "op=" + op));
    }
    for (const char* where : {"", "op=store width=16", "op=load width=8"}) {
        const Result now = *where == '\0' ? whole : scaled(whole, "issue_cycles", 1.5, where);
        for (const std::string width : {"4", "8", "16"}) {
            write("new/" + width + ".json", part(now, "width=" + width));
        }
        EXPECT_EQ(compare("old new --strict").code, *where == '\0' ? 0 : 1) << where;
    }
    EXPECT_EQ(compare("old/load.json new/4.json").code, 0);
    EXPECT_EQ(compare("old/load.json new/4.json --strict").code, 1);
}

TEST_F(Compare, AFolderIsNotItsOwnPast) {
    write("all/today/a.json", patterns);
    EXPECT_EQ(compare("all all/today").code, 5);
    write("all/a.json", scaled(patterns, "latency_cycles", 0.9));
    EXPECT_THAT(statuses(compare("all all/today")), ElementsAre("worse"));
}

TEST_F(Compare, PredictionsAndRunsThatBrokeAreNeverAPass) {
    write("old/shared_access_pattern.json", patterns);
    write("model.json", predicted(pattern_probe));
    for (const char* operands : {"old model.json", "model.json old", "model.json model.json"}) {
        EXPECT_EQ(compare(operands).code, 5);
    }
    ASSERT_EQ(
        shell("cp -r old new; CUDA_VISIBLE_DEVICES= gpuprobe run shared_access_pattern --out new")
            .code,
        3);
    const Ran ran = compare("old new");
    EXPECT_EQ(ran.code, 5);
    EXPECT_THAT(statuses(ran, "unusable"), ElementsAre("inconclusive"));
}

TEST_F(Compare, TheH200sRecordingsPassAndHaveTheH100sShapesButForL2AndDram) {
    EXPECT_EQ(shell("gpuprobe check ../source/results/h200 --strict").code, 0);
    const Ran ran = compare("../source/results/h100 ../source/results/h200 --shape --strict");
    for (const JsonNode& one : ran.json().items("results")) {
        // The H200 has a larger L2 and another DRAM, and copies depend on the host.
        const std::string probe = one.text("probe");
        if (probe.starts_with("shared_") || probe.starts_with("warp_")) {
            EXPECT_EQ(one.integer("exit_code"), 0) << probe;
        }
        // A point on a step, or in a queue, may be alike or not.
        if (probe != transfer_probe && probe != "texture_cache" && probe != "memory_contention") {
            const bool differs = probe == latency_probe || probe == coalescing_probe ||
                                 probe == copy_probe || probe == roofline_probe ||
                                 probe == "sync_cost";
            EXPECT_EQ(one.text("status"), differs ? "different" : "same") << probe;
        }
    }
    EXPECT_THAT(ran.out, HasSubstr(R"("new": "NVIDIA H200")"));
}

TEST_F(Compare, NamesAParameterThatOnlyOneSideWasGiven) {
    Result latency = recording(latency_probe);
    write("typical.json", latency);
    latency.params.settings.push_back({"sm", Arity::one, Integers{3}});
    write("chosen.json", latency);
    EXPECT_THAT(compare("typical.json chosen.json").out, HasSubstr("sm=3, not the default sm"));
    EXPECT_THAT(compare("chosen.json typical.json").out, HasSubstr("the default sm, not sm=3"));
}

TEST_F(Compare, BadInputExits2) {
    write("a.json", patterns);
    write("cut/a.json", read_text(path("a.json")).substr(0, 3000));
    for (const char* arguments : {"a.json", "a.json a.json a.json", "a.json nowhere", "a.json cut",
                                  "- -", "a.json a.json --expect-hosts x", "--fleet --shape a.json",
                                  "a.json a.json --junit a.json", "a.json a.json --markdown cut"}) {
        EXPECT_EQ(compare(arguments).json().integer("exit_code"), 2) << arguments;
    }
    EXPECT_THAT(compare("a.json cut/a.json").err, HasSubstr("cut/a.json: line "));
}

class Fleet : public Compare {
  protected:
    void add(const std::string& host, const Result& result) const {
        write("fleet/" + host + "/" + result.probe + ".json", on_host(result, host));
    }
    void SetUp() override {
        Compare::SetUp();
        add("n1", patterns);
        add("n2", patterns);
    }
    [[nodiscard]] Strings standing() const { return statuses(compare("--fleet fleet"), "gpus"); }
};

TEST_F(Fleet, TakesThreeAndThenNamesTheOneThatDiffers) {
    EXPECT_EQ(compare("--fleet fleet").code, 5);
    add("n3", patterns);
    EXPECT_EQ(compare("--fleet fleet").code, 0);
    for (const double factor : {0.95, 1.05}) {
        add("n3", scaled(patterns, "latency_cycles", factor, "pattern=0"));
        const Ran ran = compare("--fleet fleet");
        EXPECT_EQ(ran.code, 1);
        EXPECT_THAT(statuses(ran, "gpus"), ElementsAre("in_line", "in_line", "stands_out"));
        EXPECT_EQ(ran.json().items("outliers").at(0).text(), "GPU-n3");
    }
}

TEST_F(Fleet, ASteadilyLowClockStandsOutThoughEveryCycleCountIsRight) {
    Result slow = patterns;
    slow.health.clock_mhz = 1980;
    add("n1", slow);
    add("n2", slow);
    slow.health.clock_mhz = 1965;
    add("n3", slow);
    EXPECT_EQ(compare("--fleet fleet").code, 0);
    // The scatter of the sound ones must not hide it.
    slow.health.clock_mhz = 1935;
    add("n2", slow);
    slow.health.clock_mhz = 1780;
    add("n3", slow);
    const Ran ran = shell("gpuprobe compare --fleet fleet");
    EXPECT_EQ(ran.code, 1);
    EXPECT_THAT(ran.out, HasSubstr("stands_out   n3 GPU-n3\n  - Its clock is steadily low: 1780"));
}

TEST_F(Fleet, PeersAreOfOneModelAndMigProfile) {
    add("n3", patterns);
    const auto add_unlike = [&](const std::string& host, auto change) {
        add(host, with_device(scaled(patterns, "latency_cycles", 1.5), change));
    };
    add_unlike("x1", [](Device& device) { device.name += " PCIe"; });

    add_unlike("x3", [](Device& device) { device.mig = true; });
    EXPECT_EQ(compare("--fleet fleet").code, 0);
    EXPECT_EQ(std::ranges::count(standing(), "no_peers"), 2);
    EXPECT_EQ(compare("--fleet fleet --strict").code, 1);
}

TEST_F(Fleet, AnEvenSplitBlamesNobodyAndIsNoPass) {
    add("n3", scaled(patterns, "latency_cycles", 1.05));
    add("n4", scaled(patterns, "latency_cycles", 1.05));
    EXPECT_EQ(standing(), Strings(4, "inconclusive"));
}

TEST_F(Fleet, OnlyAGpusNewestResultCountsAndOnlyOnce) {
    Result older = on_host(scaled(patterns, "latency_cycles", 1.05), "n1");
    older.environment.time = "2020-01-01T00:00:00Z";
    write("fleet/older.json", older);
    EXPECT_EQ(standing(), Strings(2, "no_peers"));
    add("n3", patterns);
    EXPECT_EQ(standing(), Strings(3, "in_line"));
}

TEST_F(Fleet, AGpuThatFailedWasDisturbedOrSentLessDoesNotPass) {
    add("n3", patterns);
    Result unsteady = patterns;
    unsteady.table.numbers("latency_spread_cycles")[0] = 5;
    add("n4", unsteady);
    Result failed = patterns;
    failed.calibration.checks.at(0).verdict = Verdict::fail;
    add("n5", failed);
    for (const char* host : {"n1", "n2", "n4", "n5"}) {
        add(host, branches);
    }
    EXPECT_THAT(standing(),
                ElementsAre("in_line", "in_line", "inconclusive", "inconclusive", "fail"));
}

TEST_F(Fleet, AGpuCannotPassOnAFewOfTheRows) {
    add("n3", first_rows(patterns, 4));
    EXPECT_THAT(standing(), ElementsAre("in_line", "in_line", "inconclusive"));
}

TEST_F(Fleet, HostsThatSentNothingAreNamed) {
    add("N3.cluster.example", patterns);
    EXPECT_EQ(compare("--fleet fleet --expect-hosts 'n[1-3]'").code, 0);
    write("hosts", "\xEF\xBB\xBF# rack 1\r\nn1\r\nn10  # new\r\n");
    const Ran ran = compare("--fleet fleet --expect-hosts hosts");
    EXPECT_EQ(ran.code, 5);
    EXPECT_THAT(ran.out, HasSubstr(R"("silent_hosts": ["n10"])"));
    EXPECT_EQ(compare("--fleet fleet --expect-hosts ./absent").code, 2);
}

TEST(Hosts, FollowSlurmsSyntax) {
    EXPECT_EQ(join(parse_hosts("a, g[08-10,3]b;r[1-2]n[0-1] a"), " "),
              "a g08b g09b g10b g3b r1n0 r1n1 r2n0 r2n1");
    EXPECT_THAT(parse_hosts("é1 # b[\r\n\tc[ 1 - 2 ]#d"), ElementsAre("é1", "c1", "c2"));
    EXPECT_EQ(parse_hosts("g[1-100000]\n").size(), 100'000);
    for (const char* bad : {"", "# none", "g[1-", "g]", "g[]", "g[3-1]", "g[a]", "g[0-999][0-999]",
                            "g[1-4000000000]"}) {
        EXPECT_NE(refusal([&] { parse_hosts(bad); }), "accepted") << bad;
    }
}

}  // namespace
}  // namespace gpuprobe::test
