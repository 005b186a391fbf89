#include <set>

#include "core/cells.hpp"
#include "tests/support/damage.hpp"

namespace gpuprobe::test {
namespace {

class Profile : public ProgramTest {
  protected:
    [[nodiscard]] Ran profile(const std::string& arguments) const {
        return shell("gpuprobe profile " + arguments);
    }

    /// Those with that id, and that value among their conditions.
    static std::vector<JsonNode> entries(const JsonNode& document, const std::string& id,
                                         const std::string& condition = "") {
        std::vector<JsonNode> found =
            document.items(id.starts_with("padding") ? "rules" : "entries");
        std::erase_if(found, [&](const JsonNode& entry) {
            const auto holds = [&](const auto& member) {
                return member.second.scalar_text() == condition;
            };
            return entry.text("id") != id ||
                   (!condition.empty() &&
                    std::ranges::none_of(entry.at("conditions").members(), holds));
        });
        return found;
    }
};

TEST_F(Profile, HoldsTheH100sFiguresEachWithItsSource) {
    const Ran ran = profile("../source/results/h100 --json --strict --out p.json");
    ASSERT_EQ(ran.code, 0) << ran.err;
    EXPECT_EQ(ran.out, read_text(path("p.json")));
    const JsonNode document = ran.json();
    const auto value = [&](const std::string& id, const std::string& condition) {
        return entries(document, id, condition).at(0).number("value");
    };
    EXPECT_EQ(value("shared.latency.per_bank_pass", "16"), 2);
    EXPECT_EQ(value("sm.schedulers", ""), 4);
    EXPECT_NEAR(value("instruction.latency", "fp32_fma"), 4, 0.1);
    EXPECT_NEAR(value("cache.latency", "l1"), 32, 1);
    EXPECT_EQ(value("cache.line", "l2"), 128);
    EXPECT_NEAR(value("bandwidth", "dram"), 3150, 200);
    EXPECT_NEAR(value("hiding.warps", "shared"), 21, 1);
    EXPECT_NEAR(value("tensor.peak_per_sm", "m64n256k16"), 4096, 10);
    EXPECT_NEAR(value("roofline.ridge", "f32"), 20.5, 0.7);
    const JsonNode capacity = entries(document, "cache.capacity", "l1").at(0);
    EXPECT_EQ(capacity.text("unit"), "bytes");
    EXPECT_NEAR(capacity.number("uncertainty"), 11000, 2000);
    EXPECT_EQ(capacity.text("result"), "../source/results/h100/global_latency.json");
    const JsonNode harm = entries(document, "padding.harms").at(0);
    EXPECT_EQ(harm.at("conditions").integer("most_affected_stride"), 31);
    EXPECT_THAT(harm.text("text"), AllOf(HasSubstr("every 32 elements harms"),
                                         HasSubstr("Stride 31 becomes 30.8 times slower")));
}

TEST_F(Profile, HasWhatACostModelNeeds) {
    const JsonNode document = profile("../source/results/h100 --json").json();
    const auto value = [&](const std::string& id, const std::string& condition) {
        return entries(document, id, condition).at(0).number("value");
    };
    EXPECT_NEAR(value("sm.clock", ""), 1980, 2);
    EXPECT_EQ(value("occupancy.limit", "warps"), 64);
    EXPECT_EQ(value("occupancy.unit", "registers"), 8);
    EXPECT_EQ(value("occupancy.reserved", "shared"), 1024);
    EXPECT_NEAR(value("launch.gpu_time", "stream"), 2, 0.5);
    EXPECT_GT(value("host.bandwidth", "pinned"), 2 * value("host.bandwidth", "pageable"));
    EXPECT_NEAR(value("tlb.miss_cost", "1"), 10, 2);
    EXPECT_NEAR(value("branch.slowdown", "32"), 32, 0.5);
    EXPECT_NEAR(value("ldmatrix.cost", "ldmatrix.x4"), 32, 0.1);
    EXPECT_EQ(value("cache.capacity", "far_l2"), document.at("gpu").number("l2_bytes"));
    EXPECT_NEAR(entries(document, "bandwidth", "dram").at(0).number("share_of_limit"), 0.91, 0.01);
}

TEST_F(Profile, WhatFailsOrIsInDoubtIsLeftOutAndNamed) {
    write("r/good.json", recording(pipeline_probe));
    write("r/wrong.json", scaled(recording(bandwidth_probe), "gb_per_s", 2));
    Result disturbed = recording(roofline_probe);
    disturbed.health.lost_ms = disturbed.health.watched_ms / 2;
    write("r/disturbed.json", disturbed);
    Result failed_then = recording(latency_probe);
    failed_then.calibration.verdict = Verdict::fail;
    write("r/failed_then.json", failed_then);
    const Ran ran = profile("r --json");
    EXPECT_EQ(ran.code, 0);
    std::set<std::string> sources;
    for (const JsonNode& entry : ran.json().items("entries")) {
        sources.insert(entry.text("result"));
    }
    EXPECT_THAT(sources, ElementsAre("r/good.json"));
    EXPECT_THAT(statuses(ran, "left_out"), ElementsAre("inconclusive", "fail", "fail"));
    EXPECT_EQ(ran.json().items("left_out").at(2).items("ids").at(0).text(), "bandwidth");
    EXPECT_THAT(ran.err, HasSubstr("r/disturbed.json: inconclusive, health.lost_time"));
    EXPECT_THAT(profile("r").out, HasSubstr("r/wrong.json (fail)"));
    EXPECT_EQ(profile("r --strict").code, 1);
    EXPECT_EQ(profile("r/wrong.json --out p.json").code, 5);
    EXPECT_THAT(files(), ElementsAre("r"));
}

TEST_F(Profile, GpusAreNeverMixed) {
    const Ran both = profile("../source/results --json");
    EXPECT_EQ(both.code, 2);
    EXPECT_THAT(both.err, AllOf(HasSubstr("H100"), HasSubstr("H200"), HasSubstr("--gpu")));
    const JsonNode chosen = profile("../source/results --gpu h200 --json").json();
    EXPECT_EQ(chosen.at("gpu").text("gpu_name"), "NVIDIA H200");
    EXPECT_GT(entries(chosen, "bandwidth", "dram").at(0).number("value"), 4000);
    EXPECT_EQ(profile("../source/results --gpu A100").code, 2);

    Result twin = recording(pipeline_probe);
    write("r/a.json", twin);
    Device card = twin.environment.device.value_or(Device{});
    card.uuid = "GPU-another";
    twin.environment.device = card;
    write("r/b.json", twin);
    EXPECT_EQ(profile("r --out p.json").code, 2);
    EXPECT_THAT(profile("r").out, HasSubstr("A ratio is GPU-another over"));
    EXPECT_EQ(profile("r ../source/results/h200").code, 2);
}

TEST_F(Profile, OfSeveralRunsTheNewestStandsAndTheRestWidenItsUncertainty) {
    const Result older = recording(bandwidth_probe);
    Result newer = scaled(older, "gb_per_s", 0.99, "level=l2 op=write");
    newer.environment.time = "2099-01-01T00:00:00Z";
    write("r/a.json", older);
    write("r/b.json", newer);
    const JsonNode document = profile("r --json").json();
    EXPECT_EQ(entries(document, "bandwidth").size(), 9);
    const JsonNode entry = entries(document, "bandwidth", "l2").at(1);
    const double before = number_at(older.table, "level=l2 op=write", "gb_per_s");
    EXPECT_NEAR(entry.number("value"), 0.99 * before, 0.01);
    EXPECT_NEAR(entry.number("uncertainty"), 0.01 * before, 0.01);
    EXPECT_EQ(entry.text("result"), "r/b.json");
    EXPECT_EQ(entry.integer("results"), 2);
}

TEST_F(Profile, ATensorSweepWithFewWarpsGivesNoPeak) {
    write("few.json", narrowed(tensor_probe, {"dtype=f16", "shape=m16n8k8", "warps=1,4"}));
    const JsonNode document = profile("few.json --json").json();
    EXPECT_EQ(entries(document, "tensor.latency").size(), 1);
    EXPECT_THAT(entries(document, "tensor.peak"), IsEmpty());
}

TEST_F(Profile, ALawThatCouldNotTellGroupsApartHoldsOnlyForItsOwn) {
    Result narrow = narrowed(stride_probe, {"stride=1..32", "width=16", "op=load"});
    narrow.environment.time = "2099-01-01T00:00:00Z";
    write("r/narrow.json", narrow);
    write("r/whole.json", recording(stride_probe));
    const auto constants = entries(profile("r --json").json(), "shared.latency.constant", "16");
    ASSERT_EQ(constants.size(), 2);
    EXPECT_NEAR(constants[0].number("value"), 24, 0.01);
    EXPECT_EQ(constants[0].at("conditions").integer("groups"), 4);
    EXPECT_NEAR(constants[1].number("value"), 20, 0.01);
    EXPECT_FALSE(constants[1].at("conditions").find("groups"));
}

TEST_F(Profile, AFewWarpsOrLongChainsDoNotPassForTheSmsLimit) {
    write("few.json", narrowed(hiding_probe, {"work=alu,shared", "warps=1,2"}));
    EXPECT_EQ(profile("few.json").code, 5);
    write("long.json", narrowed(hiding_probe, {"work=alu", "chains=8"}));
    const JsonNode document = profile("long.json --json").json();
    EXPECT_THAT(entries(document, "hiding.in_flight"), IsEmpty());
    EXPECT_EQ(entries(document, "hiding.warps").at(0).number("value"), 4);
}

TEST_F(Profile, ACoarseRunGivesARangeAndDoesNotReplaceAFineOne) {
    Result coarse = narrowed(hiding_probe, {"work=shared", "warps=1,2,4,8,16,32"});
    coarse.environment.time = "2099-01-01T00:00:00Z";
    write("r/coarse.json", coarse);
    EXPECT_THAT(profile("r").out, HasSubstr(" 32 +/- 15\n"));
    write("r/fine.json", recording(hiding_probe));
    const JsonNode entry = entries(profile("r --json").json(), "hiding.warps", "shared").at(0);
    EXPECT_NEAR(entry.number("value"), 21, 1);
    EXPECT_EQ(entry.number("uncertainty"), 0);
    EXPECT_EQ(entry.integer("results"), 2);
}

TEST_F(Profile, EachCacheHasItsOwnScatterAndAWideGapGivesNoCapacity) {
    const JsonNode whole = profile("../source/results/h100/global_latency.json --json").json();
    const auto share = [&](const char* level) {
        const JsonNode entry = entries(whole, "cache.latency", level).at(0);
        return entry.number("uncertainty") / entry.number("value");
    };
    EXPECT_LT(share("l1"), share("far_l2") / 4);

    write("gap.json", narrowed(latency_probe, {"bytes=1KiB..16KiB:x2,1MiB..8MiB:x2"}));
    EXPECT_THAT(entries(profile("gap.json --json").json(), "cache.capacity"), IsEmpty());
    EXPECT_THAT(profile("gap.json").out, AllOf(HasSubstr("L1 latency"), Not(HasSubstr("L1 size"))));
}

TEST_F(Profile, TheSafestPeriodIsOfThoseThatWereTried) {
    write("some.json", narrowed(sweep_probe, {"period=31..33", "stride=30..33"}));
    const JsonNode rule =
        entries(profile("some.json --json").json(), "padding.safest_period").at(0);
    EXPECT_EQ(rule.at("conditions").text("periods"), "31..33");
    EXPECT_THAT(rule.text("text"), HasSubstr("a mean of its phases"));
    write("one.json", narrowed(sweep_probe, {"period=32", "stride=30..33"}));
    EXPECT_EQ(profile("one.json").code, 5);
}

TEST_F(Profile, UnmeasuredRowsAndPredictionsAreNamed) {
    Result partial = recording(pipeline_probe);
    for (const std::string& column : measured_names(partial.table)) {
        if (column != reason_column) {
            partial.table.numbers(column)[1] = missing;
        }
    }
    partial.table.texts(reason_column)[1] = "needs another GPU";
    write("r/a.json", partial);
    const Ran ran = profile("r --json --strict");
    EXPECT_EQ(ran.code, 1);
    EXPECT_THAT(entries(ran.json(), "instruction.latency"), Not(IsEmpty()));
    EXPECT_THAT(ran.err, HasSubstr("needs another GPU"));
    write("r/b.json", predicted(pad_probe));
    EXPECT_THAT(statuses(profile("r --json"), "left_out"), ElementsAre("incomplete", "predicted"));
}

TEST_F(Profile, AFileCountsOnceAndOnlyAProfileIsReplaced) {
    write("r/a.json", recording(occupancy_probe));
    const JsonNode document = profile("r ./r/a.json --json --out p.json").json();
    ASSERT_THAT(document.items("entries"), Not(IsEmpty()));
    for (const JsonNode& entry : document.items("entries")) {
        EXPECT_EQ(entry.integer("results"), 1);
    }
    EXPECT_THAT(shell("gpuprobe report r r/a.json --out p.html").out, HasSubstr("from 1 result "));
    EXPECT_EQ(profile("r --out p.json").code, 0);
    for (const std::string kind : {"profile", "baseline"}) {
        write("mine.json", read_text(source_file("configs/schemas/" + kind + ".schema.json")));
        EXPECT_THAT(shell("gpuprobe " + kind + " r --out mine.json").err,
                    HasSubstr("would be lost"));
    }
}

}  // namespace
}  // namespace gpuprobe::test
