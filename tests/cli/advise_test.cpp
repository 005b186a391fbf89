#include "advise/verification.hpp"
#include "gpuprobe/lanes.hpp"
#include "gpuprobe/text.hpp"
#include "tests/support/tiles.hpp"

namespace gpuprobe::test {
namespace {

class Advise : public ProgramTest {
  protected:
    std::string transpose = " ../source/tests/data/v1/tile.json ";
    std::string no_gpu = "CUDA_VISIBLE_DEVICES= gpuprobe advise";
};

TEST_F(Advise, WithoutAGpuItGivesPredictionsAndSaysSo) {
    const Ran ran = shell(no_gpu + transpose);
    EXPECT_EQ(ran.code, 0) << ran.err;
    EXPECT_THAT(ran.out, AllOf(HasSubstr("PREDICTED"), HasSubstr("lanes 0..31 collide in bank 0"),
                               HasSubstr("    return row * 32 + (col ^ row);\n"),
                               HasSubstr("CuTe: ComposedLayout<Swizzle<5,0,5>"),
                               HasSubstr("lower bound"), Not(HasSubstr("measured cycles"))));
    EXPECT_EQ(shell(no_gpu + transpose + "--device 0").code, 3);
}

TEST_F(Advise, JsonHasTheContractsFields) {
    const JsonNode advice = shell(no_gpu + transpose + "--json").json();
    EXPECT_EQ(advice.text("schema"), "gpuprobe.advice/1");
    EXPECT_EQ(advice.text("source"), "predicted");
    EXPECT_EQ(advice.number("ideal_wavefronts"), 96);
    EXPECT_EQ(advice.at("plain").number("wavefronts"), 32 + 2 * 1024);
    EXPECT_EQ(advice.at("plain").text("index"), "row * 32 + col");
    EXPECT_EQ(advice.at("current").number("extra_bytes"), 128);
    const JsonNode best = advice.items("candidates").at(0);
    EXPECT_EQ(best.text("name"), "Swizzle<5,0,5>");
    EXPECT_EQ(best.number("wavefronts"), 96);
    EXPECT_EQ(best.number("extra_bytes"), 0);
    EXPECT_TRUE(is_missing(best.number("measured_cycles")));
}

TEST_F(Advise, FlagsAndStandardInputGiveWhatTheFileGives) {
    const std::string file = " ../source/configs/tiles/float_transpose.json";
    const std::string expected = shell(no_gpu + " --json" + file).out;
    EXPECT_EQ(shell(no_gpu + " --json - <" + file).out, expected);
    EXPECT_EQ(shell(no_gpu + " --json --tile 32x32 --element-bytes 4 --access " +
                    join(rows_then_columns(), " --access "))
                  .out,
              expected);
}

TEST_F(Advise, FlagsSayWhatAFileAsTypedSays) {
    const Ran ran = shell(
        no_gpu +
        " --json --elements 1024 --element-bytes 4 --stages 2 --block 64 --define BK=16,LAST=47"
        " --access 'load,stage=1,index=min((int)threadIdx.x, LAST) * BK /* a, b */;'");
    ASSERT_EQ(ran.code, 0) << ran.err;
    EXPECT_EQ(ran.json().at("plain").number("wavefronts"), 24);
    EXPECT_EQ(ran.json().at("plain").number("excess_wavefronts"), 22);
    EXPECT_THAT(shell(no_gpu + " --tile 64x64 --element-bytes 2 --constraint tma").out,
                HasSubstr("Use TMA 128B swizzle"));
}

TEST_F(Advise, AHeaderHasANameUnlessThatIsTheFile) {
    ASSERT_EQ(shell("cp" + transpose + "mine").code, 0);
    for (const auto& [arguments, name] : {std::pair("--header mine", "tile"),
                                          {"--header - < mine", "tile"},
                                          {"mine --header", "tile"},
                                          {"--header --no-gpu mine", "tile"},
                                          {"mine --header mine", "mine"},
                                          {"--header a_tile mine", "a_tile"},
                                          {"--header=b - < mine", "b"}}) {
        EXPECT_THAT(shell(no_gpu + " " + arguments).out,
                    HasSubstr(std::string("constexpr int ") + name + "_index("))
            << arguments;
    }
}

TEST_F(Advise, SaysWhenPlainIsBestAndWhenTheBoundIsOutOfReach) {
    const auto summary = [&](const std::string& flags) {
        return shell(no_gpu + " --header" + transpose + flags).out;
    };
    EXPECT_THAT(summary("--access load,row=0,col=lane"), HasSubstr("plain layout is already best"));
    EXPECT_THAT(summary("--current '(row^col)+row*32'"),
                AllOf(HasSubstr("Keep your current"), HasSubstr("return (row^col)+row*32;")));
    EXPECT_THAT(summary("--constraint tma"),
                AllOf(HasSubstr("No candidate among TMA's modes"), HasSubstr("lower bound of 96"),
                      HasSubstr("CU_TENSOR_MAP_SWIZZLE_128B"), HasSubstr("aligned to 1024")));
}

TEST_F(Advise, TheVerdictIsAboutTheLayoutToUse) {
    EXPECT_THAT(
        shell(no_gpu + " --tile 12x64 --element-bytes 4 --max-extra-bytes 0 --current 'col*12+row'"
                       " --access 'load,row=(i*32+lane)%12,col=(i*32+lane)/12,steps=24'")
            .out,
        AllOf(HasSubstr("Keep your current"), Not(HasSubstr("No candidate"))));
    EXPECT_THAT(
        shell(no_gpu + transpose + "--header --constraint tma --access load,row=0,col=lane").out,
        HasSubstr("wgmma cannot read it; for that, use TMA 128B swizzle"));
}

TEST_F(Advise, WarnsIfAWideAccessIsSafeOnlyWhereItWasDescribed) {
    const auto header = [&](const std::string& steps) {
        return shell(no_gpu + transpose + "--header --current 'row*36+col' --access " +
                     rows_then_columns()[1] +
                     " --access 'store,width=16,row=i*4+lane/8,col=lane%8*4,steps=" + steps + "'")
            .out;
    };
    EXPECT_THAT(header("1"), HasSubstr("CAUTION: accesses of 16 B"));
    EXPECT_THAT(header("8"), AllOf(HasSubstr("tile_index"), Not(HasSubstr("CAUTION"))));
}

TEST_F(Advise, BadInputExits2WithItsPlace) {
    write("t.json", R"({"tile": {"rows": 8, "cols": 8, "element_bytes": 4},
                        "accesses": [{"op": "load", "row": "lane / 4", "col": "i", "steps": 9}]})");
    write("key.json", R"({"tile": {"rows": 8, "columns": 8}})");
    const std::vector<std::pair<std::string, std::string>> cases{
        {"advise t.json", "t.json: accesses[0].col: 'i' gives 8"},
        {"advise t.json", "at lane 0, step 8"},
        {"advise key.json", "columns"},
        {"advise none.json", "none.json"},
        {"advise --tile 8x8", "give a tile file, or all of"},
        {"advise t.json --tile 8", "ROWSxCOLS"},
        {"advise t.json --header --json", "give one"},
        {"advise t.json --header a-b", "not a name as C++ writes them"},
        {"advise --header none.json", "none.json: cannot be read"},
        {"advise t.json --define BK", "NAME=EXPR"},
        {"advise t.json --kernel k", "goes with a trace"},
        {"advise ../source/results/h100/roofline.json", "it is a result of 'roofline'"},
        {"run t.json", "give it to gpuprobe advise"}};
    for (const auto& [arguments, message] : cases) {
        const Ran ran = shell("gpuprobe " + arguments);
        EXPECT_EQ(ran.code, 2) << arguments;
        EXPECT_THAT(ran.err, HasSubstr(message));
    }
}

TEST_F(Advise, AnIndexExpressionIsDrawnOverTheBanks) {
    const Ran ran = shell("gpuprobe predict shared_access_pattern --set 'index=lane*2'");
    EXPECT_EQ(ran.code, 0) << ran.err;
    EXPECT_THAT(ran.out, HasSubstr("       16      17      18      19"));
    EXPECT_THAT(ran.out, HasSubstr("lanes   0       1       2       3"));
    EXPECT_THAT(ran.out, HasSubstr("bank    0   1   2   3"));
}

/// A tile whose plain layout is pattern 5 of the H100's recording, and whose swizzle is not there.
class Timings : public ::testing::Test {
  protected:
    Verification take() {
        Verification verification;
        take_timings(advice, {rechecked(result)}, verification);
        return verification;
    }

    Advice advice = advise(tile_task({32, 32, 4}, {"load,row=lane,col=0,steps=2,weight=3"}));
    Result result = recording(pattern_probe);
};

TEST_F(Timings, AreTheWeightedTotalOfWhatWasMeasuredAndNullOtherwise) {
    EXPECT_EQ(take().code, Exit::ok);
    EXPECT_EQ(advice.plain.measured_cycles(), 6 * result.table.numbers("issue_cycles")[5]);
    EXPECT_LT(advice.plain.largest_residual_cycles, 0.05);
    advice = advise(tile_task({32, 32, 4}, {"load,row=lane,col=i,steps=2"}));
    take();
    EXPECT_TRUE(is_missing(advice.plain.measured_cycles()));
}

TEST_F(Timings, ThatContradictTheModelAreShownAndFail) {
    result.table.numbers("issue_cycles")[5] = 30;
    const Verification verification = take();
    EXPECT_EQ(verification.code, Exit::failed);
    EXPECT_THAT(verification.remarks, Contains(HasSubstr("shared.load4.issue_cycles")));
    EXPECT_EQ(advice.plain.measured_cycles(), 180);
    EXPECT_EQ(advice.plain.largest_residual_cycles, 2);
}

TEST_F(Timings, ThatAreUnsteadyAreLeftOutAndInconclusive) {
    result.table.numbers(result.table.column("issue_cycles").spread)[5] = 9;
    EXPECT_EQ(take().code, Exit::inconclusive);
    EXPECT_TRUE(is_missing(advice.plain.measured_cycles()));
}

}  // namespace
}  // namespace gpuprobe::test
