#include "tests/runner/runner_fixture.hpp"

/// A time-out keeps the rows that were measured before it.
namespace gpuprobe::test {
namespace {

class Partial : public RunnerTest {
  protected:
    [[nodiscard]] Ran time_out(const std::string& more = "") const {
        return run("host --set mode=hang_at_last --timeout 2 --out o " + more);
    }
};

TEST_F(Partial, ATimeOutKeepsTheRowsSoFarAndTheyNeverPass) {
    const Ran ran = time_out();
    EXPECT_EQ(ran.code, 4);
    EXPECT_THAT(ran.err, AllOf(HasSubstr("timed out"), HasSubstr("o/host.partial.json")));
    const Result kept = result("o/host.partial.json");
    EXPECT_TRUE(kept.partial);
    EXPECT_EQ(number_at(kept.table, "n=2", "twice"), 4);
    EXPECT_TRUE(is_missing(number_at(kept.table, "n=3", "twice")));
    EXPECT_THAT(kept.table.texts("reason")[2], HasSubstr("time-out"));
    EXPECT_THAT(checks_with(kept, Verdict::inconclusive), Contains("health.partial"));
    EXPECT_EQ(check("o/host.partial.json").code, 5);
    EXPECT_NE(check("o").code, 0);
    EXPECT_THAT(shell("gpuprobe show o/host.partial.json").out, HasSubstr("inconclusive"));
    EXPECT_NE(shell("with_host_probe compare o/host.partial.json o/host.partial.json").code, 0);
    EXPECT_NE(shell("with_host_probe baseline o/host.partial.json --out b.json").code, 0);
}

TEST_F(Partial, ARowThatWasRefusedKeepsItsOwnReason) {
    ASSERT_EQ(time_out("--set n=1,2,2000").code, 4);
    EXPECT_EQ(result("o/host.partial.json").table.texts("reason")[2], "is too large");
}

TEST_F(Partial, ItReplacesNoWholeResultAndResumeMeasuresAgain) {
    ASSERT_EQ(run("host --set mode=hang_at_last --out o", "TEST_AWAKE=1").code, 0);
    const std::string whole = read_text(path("o/host.json"));
    ASSERT_EQ(time_out().code, 4);
    EXPECT_EQ(read_text(path("o/host.json")), whole);
    EXPECT_EQ(time_out("--resume").code, 4);
}

TEST_F(Partial, AWholeResultOfTheSameRunTakesItsPlace) {
    ASSERT_EQ(time_out().code, 4);
    ASSERT_THAT(files("o"), Contains("host.partial.json"));
    ASSERT_EQ(run("host --set mode=hang_at_last --out o --resume", "TEST_AWAKE=1").code, 0);
    EXPECT_THAT(files("o"), ElementsAre("host.json"));
}

TEST_F(Partial, ATimeOutBeforeAnyRowLeavesNoResult) {
    EXPECT_EQ(run("host --set mode=hang --timeout 1 --out o").code, 4);
    EXPECT_THAT(files("o"), ElementsAre(MatchesRegex(".*unfinished")));
}

}  // namespace
}  // namespace gpuprobe::test
