#include "formats/baseline_file.hpp"
#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

class MakeBaseline : public ProgramTest {
  protected:
    [[nodiscard]] Ran make(const std::string& paths = "runs") const {
        return shell("gpuprobe baseline --out b.json " + paths);
    }
    [[nodiscard]] int judge(const Result& result, const std::string& options = "") const {
        write("later.json", result);
        return shell("gpuprobe check later.json --baseline b.json " + options).code;
    }
    [[nodiscard]] BaselineEntry figure(const std::string& id) const {
        const std::vector<BaselineEntry> figures = load_baselines(path("b.json")).at(0).figures;
        return figures.at(static_cast<std::size_t>(
            std::ranges::find(figures, id, &BaselineEntry::id) - figures.begin()));
    }

    Result patterns = recording(pattern_probe);
};

TEST_F(MakeBaseline, OfTheRecordingsHoldsThemStrictly) {
    ASSERT_EQ(make("../source/results/h100").code, 0);
    EXPECT_EQ(shell("gpuprobe check ../source/results/h100 --baseline b.json --strict").code, 0);
    EXPECT_EQ(judge(scaled(patterns, "latency_cycles", 1.05)), 1);
    EXPECT_EQ(judge(scaled(patterns, "latency_cycles", 0.95)), 1);
}

TEST_F(MakeBaseline, TakesAnyGpusOwnConstants) {
    const Result other = on_other_architecture(scaled(patterns, "latency_cycles", 1.5));
    write("runs/a.json", other);
    ASSERT_EQ(make("runs --name mine").code, 0);
    EXPECT_EQ(load_baselines(path("b.json")).at(0).name, "mine");
    EXPECT_THAT(figure("shared.load4.latency_cycles").law,
                ElementsAre(std::pair("bank_passes", 3.0), std::pair("constant", 31.5)));
    EXPECT_EQ(judge(other), 0);
    EXPECT_EQ(judge(scaled(other, "latency_cycles", 1.05)), 1);
    EXPECT_EQ(judge(patterns), 2);
}

TEST_F(MakeBaseline, TolerancesFollowTheSpreadOfTheRuns) {
    const auto shifted = [&](double cycles) {
        Result result = patterns;
        std::ranges::for_each(result.table.numbers("latency_cycles"),
                              [&](double& one) { one += cycles; });
        return result;
    };
    write("runs/a.json", patterns);
    ASSERT_EQ(make().code, 0);
    EXPECT_EQ(figure("shared.load4.latency_cycles").tolerance.absolute, 0.25);
    write("runs/b.json", shifted(0.5));
    write("runs/c.json", shifted(-0.5));
    EXPECT_THAT(make().out, HasSubstr("widens"));
    EXPECT_NEAR(figure("shared.load4.latency_cycles").tolerance.absolute, 1, 0.001);
    EXPECT_EQ(judge(shifted(0.9)), 0);
    EXPECT_EQ(judge(shifted(1.1)), 1);
}

TEST_F(MakeBaseline, RunsThatDifferInProportionWidenItInProportionAndAreNamed) {
    write("runs/a.json", patterns);
    write("runs/b.json", patterns);
    write("runs/c.json", scaled(patterns, "latency_cycles", 1.02));
    EXPECT_THAT(make("runs --json").out, HasSubstr("furthest out is runs/c.json"));
    const Tolerance tolerance = figure("shared.load4.latency_cycles").tolerance;
    EXPECT_EQ(tolerance.absolute, 0.25);
    EXPECT_NEAR(tolerance.relative, 0.04, 0.002);
}

TEST_F(MakeBaseline, SaysNothingBeyondTheRowsThatItWasMadeFrom) {
    write("runs/a.json", first_rows(patterns, 2));  // both free of conflicts
    ASSERT_EQ(make().code, 0);
    EXPECT_EQ(judge(patterns), 0);
    EXPECT_EQ(judge(patterns, "--strict"), 1);
    EXPECT_EQ(judge(scaled(patterns, "latency_cycles", 1.05)), 1);
}

TEST_F(MakeBaseline, UntrustedResultsAreNamedAndLeftOut) {
    Result unsteady = scaled(patterns, "latency_cycles", 2);
    unsteady.table.numbers("latency_spread_cycles")[0] = 5;
    write("runs/unsteady.json", unsteady);
    write("runs/model.json", predicted(pattern_probe));
    EXPECT_EQ(make().code, 5);
    EXPECT_THAT(files(), ElementsAre("runs"));
    write("runs/good.json", patterns);
    write("runs/lawless.json", scaled(patterns, "latency_cycles", 2, "pattern=3"));
    const Ran ran = make("runs --json");
    EXPECT_EQ(ran.code, 1);
    EXPECT_THAT(statuses(ran, "unusable"), ElementsAre("fail", "inconclusive", "inconclusive"));
    EXPECT_THAT(ran.out, HasSubstr(R"("used": ["runs/good.json"])"));
    EXPECT_EQ(figure("shared.load4.latency_cycles").tolerance.absolute, 0.25);
}

TEST_F(MakeBaseline, ReplacesNothingButABaseline) {
    write("runs/a.json", patterns);
    EXPECT_THAT(shell("gpuprobe baseline runs --out runs/a.json").err, HasSubstr("would be lost"));
    EXPECT_EQ(result("runs/a.json").probe, pattern_probe);
    write("runs/cut.json", read_text(path("runs/a.json")).substr(0, 2000));
    EXPECT_EQ(make().code, 2);
    EXPECT_THAT(files(), ElementsAre("runs"));
}

}  // namespace
}  // namespace gpuprobe::test
