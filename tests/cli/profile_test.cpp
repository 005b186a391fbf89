#include <set>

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
    EXPECT_THAT(harm.text("text"),
                AllOf(HasSubstr("period 32 harms"), HasSubstr("31 is 31x slower")));
}

TEST_F(Profile, TheSummaryFitsOneScreenAndHasEveryTopic) {
    const std::string out =
        shell("COLUMNS=80 LINES=24 gpuprobe profile ../source/results/h100").out;
    EXPECT_LT(std::ranges::count(out, '\n'), 24);
    for (const char* part : {"21 + 2 W", "\nschedulers ", "fp32_fma 4", "dram read", "far_l2",
                             "\nhiding ", "wgmma f16", "\nridge ", "cures", "harms"}) {
        EXPECT_THAT(out, HasSubstr(part));
    }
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
    const Ran both = profile("../source/results");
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
    EXPECT_EQ(profile("r").code, 2);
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
    Result few = with_rows(recording(tensor_probe), {0, 1});
    few.params = predicted(tensor_probe, {"dtype=f16", "shape=m16n8k8", "warps=1,4"}).params;
    write("few.json", few);
    const JsonNode document = profile("few.json --json").json();
    EXPECT_EQ(entries(document, "tensor.latency").size(), 1);
    EXPECT_THAT(entries(document, "tensor.peak"), IsEmpty());
}

}  // namespace
}  // namespace gpuprobe::test
