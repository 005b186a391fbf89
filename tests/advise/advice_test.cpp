#include <fmt/format.h>

#include "tests/support/tiles.hpp"

namespace gpuprobe::test {
namespace {

constexpr Tile floats{32, 32, 4};

const Candidate& of_family(const Advice& advice, Family family) {
    return advice.candidates.at(
        std::ranges::find(advice.candidates, family,
                          [](const Candidate& one) { return one.layout.family; }) -
        advice.candidates.begin());
}

TEST(Advice, EveryExampleReachesTheBoundWithNoExtraBytes) {
    int examples = 0;
    for (const auto& entry : fs::directory_iterator(source_file("configs/tiles"))) {
        const Advice advice = advise(example_task(entry.path().stem()));
        SCOPED_TRACE(entry.path());
        EXPECT_GT(advice.plain.wavefronts(), advice.ideal_wavefronts());
        EXPECT_EQ(advice.best().wavefronts(), advice.ideal_wavefronts());
        EXPECT_EQ(advice.best().layout.extra_bytes, 0);
        ++examples;
    }
    EXPECT_GE(examples, 5);
}

TEST(Advice, ATransposeGetsTheKnownCures) {
    const Advice advice = advise(tile_task(floats, rows_then_columns()));
    EXPECT_EQ(advice.ideal_wavefronts(), 64);
    EXPECT_EQ(advice.plain.wavefronts(), 32 + 32 * 32);
    EXPECT_EQ(advice.best().layout.name, "Swizzle<5,0,5>");
    EXPECT_EQ(advice.best().layout.index, "row * 32 + (col ^ row)");
    const Layout& padded = of_family(advice, Family::row_padding).layout;
    EXPECT_EQ(padded.index, "row * 33 + col");
    EXPECT_EQ(padded.extra_bytes, 128);

    const std::vector<Conflict> conflicts = advice.conflicts_of(advice.plain);
    ASSERT_EQ(conflicts.size(), 1);
    EXPECT_EQ(conflicts[0].access, 1);
    EXPECT_EQ(conflicts[0].collision.words, 32);
    EXPECT_EQ(conflicts[0].collision.lanes.size(), 32);
}

TEST(Advice, PaddingKeepsToItsBoundAndToTheWidestAccess) {
    const auto families = [](const char* bytes) {
        return advise(tile_task(floats, rows_then_columns(), {{"max_extra_bytes", bytes}}))
            .candidates.size();
    };
    EXPECT_EQ(families("128"), 2);
    EXPECT_EQ(families("0"), 1);
    EXPECT_EQ(of_family(advise(example_task("fp16_gemm")), Family::row_padding).layout.index,
              "row * 72 + col");
}

TEST(Advice, AnAccessOfWeightZeroStillBinds) {
    Strings accesses = rows_then_columns();
    accesses.emplace_back("store,width=16,row=i*4+lane/8,col=lane%8*4,steps=8,weight=0");
    const Advice advice = advise(tile_task(floats, accesses));
    // Chunks of four floats leave a column eight banks.
    EXPECT_EQ(advice.best().wavefronts(), 32 + 32 * 4);
    EXPECT_FALSE(advice.best().reaches_bound());
    EXPECT_TRUE(advice.exhaustive);
}

TEST(Advice, IdleLanesAreNotWorkedOutAndIdleStepsAreFree) {
    const Advice advice = advise(tile_task(
        floats, {"load,row=32/lane-1,col=0,steps=4,active=lane>0&&lane<3&&i!=1,weight=0.5"}));
    EXPECT_EQ(advice.ideal_wavefronts(), 1.5);
    EXPECT_EQ(advice.plain.wavefronts(), 3);
}

TEST(Advice, ATileThatEndsWithinALineOfBanksIsCured) {
    for (const int side : {18, 20, 28, 30, 34}) {
        const std::string access =
            fmt::format("load,row=lane,col=i,steps={0},active=lane<{0}", side);
        const Advice advice = advise(tile_task({side, side, 4}, {access}));
        EXPECT_EQ(advice.best().wavefronts(), side);
    }
}

TEST(Advice, ThePlainLayoutLeadsWhenNothingBeatsIt) {
    const Advice advice = advise(tile_task(floats, {rows_then_columns()[0]}));
    ASSERT_EQ(advice.candidates.size(), 1);
    EXPECT_EQ(advice.best().layout.family, Family::plain);
}

TEST(Advice, ScoresTheCurrentLayout) {
    const std::vector<std::tuple<std::string, double, int, bool>> cases{
        {"row * 33 + col", 64, 128, false},
        {"row * 0x22 + col", 96, 256, false},
        {"col * 33 + row", 64, 128, false},
        {"col * 32 + row", 1056, 0, false},
        {"32 * row + (col + row) % 32", 64, 0, true}};
    for (const auto& [index, wavefronts, extra_bytes, is_best] : cases) {
        const Advice advice = advise(tile_task(floats, rows_then_columns(), {{"current", index}}));
        const Candidate current = advice.current.value_or(Candidate{});
        EXPECT_EQ(current.wavefronts(), wavefronts) << index;
        EXPECT_EQ(current.layout.extra_bytes, extra_bytes) << index;
        EXPECT_EQ(advice.current_is_best(), is_best) << index;
    }
}

TEST(Advice, TmaGetsTheModeOfItsRows) {
    const std::vector<std::tuple<int, int, int, int>> cases{
        {16, 32, 256, 1}, {32, 64, 512, 1}, {64, 128, 1024, 1}, {128, 128, 1024, 2}};
    for (const auto& [cols, swizzle_bytes, alignment_bytes, boxes] : cases) {
        const Advice advice =
            advise(tile_task({64, cols, 2},
                             {"ldmatrix,row=i*16+lane%16,col=lane/16*8,steps=4",
                              "store,width=16,row=lane*8/" + std::to_string(cols) + ",col=lane*8%" +
                                  std::to_string(cols)},
                             {{"constraint", "TMA"}}));
        const TmaMode mode = advice.best().layout.tma.value_or(TmaMode{});
        EXPECT_TRUE(advice.best().reaches_bound()) << cols;
        EXPECT_EQ(std::tuple(mode.swizzle_bytes, advice.alignment_bytes(advice.best()), mode.boxes),
                  std::tuple(swizzle_bytes, alignment_bytes, boxes));
        for (const Candidate& candidate : advice.candidates) {
            EXPECT_TRUE(candidate.layout.tma) << candidate.layout.name;
        }
    }
}

TEST(Advice, TmaCannotCureAColumnOfFloats) {
    const Advice advice = advise(tile_task(
        floats, rows_then_columns(), {{"constraint", "tma"}, {"current", "row*32+(col^row)"}}));
    EXPECT_EQ(advice.best().wavefronts(), 32 + 32 * 4);
    EXPECT_FALSE(advice.current_is_best());
}

TEST(Advice, ABadAccessIsNamedWithItsLaneAndStep) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"load,row=0,col=8/(lane-3+i)&7,steps=2",
         "col: '8/(lane-3+i)&7', column 2: division by zero in 8 / 0, at lane 3, step 0"},
        {"load,row=(lane<<i*30)%2,col=0,steps=3",
         "overflow of the shift in 8 << 60, at lane 8, step 2"},
        {"load,row=0,col=0,active=1>>lane-1", "active: '1>>lane-1', column 2: bad shift"},
        {"load,row=lane+i,col=0,steps=2",
         "row: 'lane+i' gives 32, which is outside the tile's 32 rows, at lane 31, step 1"},
        {"load,row=0,col=lane-1", "gives -1, which is outside the tile's 32 columns, at lane 0"},
        {"load,width=16,row=0,col=30", "so its 4 elements end outside the tile's 32 columns"},
        {"load,width=8,row=lane,col=i,steps=2",
         "byte 4, which is no multiple of the width, 8, at lane 0, step 1"},
        {"ldmatrix,row=lane,col=0,active=lane<8", "one is idle, at lane 8, step 0"},
        {"stmatrix,width=4,row=0,col=0", "width must be 16"},
        {"load,width=3,row=0,col=0", "one of 1, 2, 4, 8, 16"},
        {"laod,row=0,col=0", "load"},
        {"load,row=0", "\"col\" is missing"},
        {"load,row=0,col=0,row=1", "row is given twice"},
        {"load,row=0,col=0,step=2", "steps"},
        {"load,row=0,col=0,steps=0", "steps: 0"},
        {"load,row=0,col=0,weight=-1", "is negative"},
        {"load,row=0,col=0,weight=nan", "weight: 'nan'"},
        {"load,row=0,col=0,weight=0", "every access has weight 0"},
        {"load,row=0,col=0,active=0", "no lane is active"}};
    for (const auto& one : cases) {
        EXPECT_THAT(refusal([&] { tile_task(floats, {one.first}); }), HasSubstr(one.second));
    }
}

TEST(Advice, ABadTileOrCurrentLayoutIsRefused) {
    const auto refused = [](Tile tile, const std::string& key, const std::string& value) {
        return refusal(
            [&] { advise(tile_task(tile, {"load,width=8,row=lane%2,col=0"}, {{key, value}})); });
    };
    EXPECT_THAT(refused(floats, "current", "row * 31 + col"),
                HasSubstr("row 0, col 31 and row 1, col 0 both get index 31"));
    EXPECT_THAT(refused(floats, "current", "row * 33 + col"),
                HasSubstr("are misaligned, at lane 1, step 0"));
    EXPECT_THAT(refused(floats, "current", "col * 32 + row"), HasSubstr("are not contiguous"));
    EXPECT_THAT(refused(floats, "current", "row - col"), HasSubstr("gives -1"));
    EXPECT_THAT(refused(floats, "current", "1 / row"), HasSubstr("at row 0, col 0"));
    EXPECT_THAT(refused({32, 6, 4}, "constraint", "tma"), HasSubstr("multiple of 16 bytes"));
    EXPECT_THAT(refused({32, 3, 4}, "constraint", "none"), HasSubstr("round cols up"));
    EXPECT_THAT(refused({2048, 1024, 4}, "constraint", "none"), HasSubstr("1,048,576 elements"));
    EXPECT_THAT(refused(floats, "max_extra_bytes", "-1"), HasSubstr("negative"));
}

}  // namespace
}  // namespace gpuprobe::test
