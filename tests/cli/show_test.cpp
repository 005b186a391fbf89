#include "tests/support/support.hpp"

/// `show` of folders, and of some columns.
namespace gpuprobe::test {
namespace {

using ::testing::StartsWith;

class Show : public ProgramTest {
  protected:
    void SetUp() override {
        ProgramTest::SetUp();
        write("r/bandwidth.json", recording(bandwidth_probe));
        write("r/deep/constant.json", recording("constant_cache"));
        write("r/latency.json", recording(latency_probe));
    }

    [[nodiscard]] Ran show(const std::string& arguments) const {
        return shell("gpuprobe show " + arguments);
    }
};

TEST_F(Show, ColumnsComeInTheOrderAskedForEachOnce) {
    EXPECT_THAT(show("r/latency.json --format csv --columns 'latency_cycles,bytes,latency_*'").out,
                StartsWith("latency_cycles,bytes,latency_spread_cycles,latency_ns\n32,1024,0,"));
    EXPECT_THAT(show("r/latency.json --columns bytes").out,
                ::testing::ContainsRegex("^ +bytes\n +1024\n"));
    EXPECT_THAT(show("r/latency.json --columns byte").err, HasSubstr("did you mean 'bytes'"));
    for (const char* arguments :
         {"r --columns nothing", "r/latency.json --columns bytes --json", "r --format svg"}) {
        EXPECT_EQ(show(arguments).code, 2) << arguments;
    }
}

TEST_F(Show, AFolderShowsEachResultAndNamesADamagedOne) {
    write("r/cut.json", read_text(path("r/latency.json")).substr(0, 900));
    const Ran ran = show("r");
    EXPECT_EQ(ran.code, 2);
    EXPECT_THAT(ran.err, HasSubstr("r/cut.json"));
    EXPECT_THAT(ran.out,
                AllOf(StartsWith("==> r/bandwidth.json <==\nglobal_bandwidth"),
                      HasSubstr("\n\n==> r/deep/constant.json <=="), HasSubstr("L1 answers")));
    EXPECT_EQ(show("r --json").json().items("results").at(2).at("result").items("rows").size(),
              recording(latency_probe).table.rows());
}

TEST_F(Show, AFolderIsOneCsvOfTheResultsThatHaveTheColumns) {
    const Ran ran = show("r --format csv --columns bytes,level");
    EXPECT_THAT(ran.out, AllOf(StartsWith("result,bytes,level\nr/deep/constant.json,"),
                               HasSubstr("\nr/deep/constant.json,1024,1\n"),
                               HasSubstr("\nr/latency.json,1024,l1\n")));
    EXPECT_THAT(ran.err, HasSubstr("left out 1 result"));
}

}  // namespace
}  // namespace gpuprobe::test
