#include <nlohmann/json.hpp>

#include "formats/result_reader.hpp"
#include "formats/result_writer.hpp"
#include "render/terminal/view.hpp"
#include "tests/runner/runner_fixture.hpp"

/// A result describes itself, so a build that lacks its probe can still use it.
namespace gpuprobe::test {
namespace {

using UnknownProbe = RunnerTest;

TEST_F(UnknownProbe, AProbeMadeAtRunTimeIsMeasuredAndItsResultOpensElsewhere) {
    const auto made = [&](const std::string& arguments) {
        return run("made_here " + arguments, "TEST_RECIPE=made_here TEST_GPUS=a").code;
    };
    ASSERT_EQ(made("--out a.json"), 0);
    ASSERT_EQ(made("--out b.json"), 0);
    EXPECT_EQ(number_at(result("a.json").table, "n=3", "twice"), 6);
    EXPECT_EQ(run("made_here").code, 2);

    EXPECT_THAT(shell("gpuprobe show a.json").out,
                AllOf(HasSubstr("made_here"), HasSubstr("twice")));
    EXPECT_EQ(shell("gpuprobe compare a.json b.json").code, 0);
    write("c.json", scaled(result("b.json"), "twice", 2));
    EXPECT_EQ(shell("gpuprobe compare a.json c.json").code, 1);
    EXPECT_EQ(shell("gpuprobe report a.json --out page.html").code, 0);
    EXPECT_THAT(read_text(path("page.html")),
                AllOf(HasSubstr("Does the runner work?"), HasSubstr("<svg")));
}

TEST_F(UnknownProbe, CheckCannotJudgeItAndSaysWhy) {
    ASSERT_EQ(run("host --out a.json").code, 0);
    const Ran ran = shell("gpuprobe check a.json");
    EXPECT_EQ(ran.code, 2);
    EXPECT_THAT(ran.out + ran.err, HasSubstr("'host'"));
}

TEST(SelfDescription, EveryRecordingLooksAndReadsTheSameUnderAnUnknownName) {
    for (const std::string& probe : recorded_probes()) {
        SCOPED_TRACE(probe);
        Result known = rechecked(recording(probe));
        known.probe = "elsewhere";
        const std::string text = result_text(known);
        const Result read = parse_result(text);
        EXPECT_TRUE(nlohmann::json::parse(result_text(read)) == nlohmann::json::parse(text));
        // Parameters that no probe declares are listed by name.
        std::ranges::sort(known.params.settings, {}, &Setting::name);
        EXPECT_EQ(view_lines(read, {}, Fitting::one_screen, {}),
                  view_lines(known, {}, Fitting::one_screen, {}));
    }
}

}  // namespace
}  // namespace gpuprobe::test
