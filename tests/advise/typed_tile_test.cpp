#include "advise/advice_output.hpp"
#include "gpuprobe/text.hpp"
#include "tests/support/tiles.hpp"

// Tiles as people type them.
namespace gpuprobe::test {
namespace {

Advice advice_for(const std::string& members) {
    return advise(task_from(parse_tile("{" + members + "}", "t")));
}

TEST(TypedTiles, HaveTheirKnownPlainCostAndAreCured) {
    EXPECT_EQ(typed_tiles().size(), 7);
    for (const auto& [text, wavefronts] : typed_tiles()) {
        const Advice advice = advise(task_from(parse_tile(text, "t")));
        EXPECT_EQ(advice.plain.wavefronts(), wavefronts) << text;
        EXPECT_TRUE(advice.best().reaches_bound()) << text;
    }
}

TEST(TypedTiles, EveryWarpOfABlockMakesAnAccessAndTheLastMayBeRagged) {
    const LayoutTask task =
        tile_task({32, 32, 4}, {"load,row=threadIdx.z*blockDim.y+threadIdx.y,col=threadIdx.x"},
                  {{"block", "5x4x2"}});
    const std::vector<TileStep>& steps = task.accesses.at(0).steps;
    ASSERT_EQ(steps.size(), 2);
    EXPECT_EQ(steps[1].offsets[7], 7 * 32 + 4);
    EXPECT_EQ(steps[1].offsets[8], idle_lane);
    // As in a kernel, thread 0 is not below 16 once 1 is taken from it.
    EXPECT_EQ(advise(tile_task({32, 32, 4}, {"load,row=tid,col=0,active=threadIdx.x-1<16"},
                               {{"block", "32"}}))
                  .plain.wavefronts(),
              16);
}

TEST(TypedTiles, AWideElementTakesSeveralAccesses) {
    for (const auto& [bytes, width, pieces] : std::vector<std::array<int, 3>>{
             {12, 4, 3}, {24, 8, 3}, {32, 16, 2}, {6, 2, 3}, {3, 1, 3}}) {
        const LayoutTask task = tile_task({32, 32, bytes}, {"load,row=lane,col=i,steps=2"});
        EXPECT_EQ(task.accesses[0].access.width_bytes, width);
        EXPECT_EQ(task.accesses[0].steps.size(), 2 * pieces);
        const Advice advice = advise(task);
        EXPECT_LT(advice.best().wavefronts(), advice.plain.wavefronts() / 3) << bytes;
    }
}

TEST(TypedTiles, StagesShareALayoutAndEachStartsAligned) {
    const Advice padded = advise(tile_task({32, 32, 4, 3}, {"load,stage=i,row=lane,col=0,steps=3"},
                                           {{"current", "row*33+col"}}));
    EXPECT_EQ(padded.current.value_or(Candidate{}).layout.extra_bytes, 3 * 128);
    EXPECT_THAT(code_lines(padded, padded.current.value_or(Candidate{}), "a"),
                AllOf(Contains(HasSubstr("a_elements = 3168")),
                      Contains(HasSubstr("a_stage_elements = 1056"))));
    // Two halves of a warp meet in the banks of two stages.
    const Advice mixed = advise(tile_task({4, 16, 4, 2}, {"load,stage=lane/16,row=0,col=lane%16"}));
    EXPECT_EQ(mixed.plain.wavefronts(), 2);
    EXPECT_EQ(mixed.best().wavefronts(), 1);
    const Advice copied = advise(tile_task({12, 64, 2, 2}, {"tma", "wgmma"}));
    EXPECT_EQ(copied.task.tile.stage_elements(copied.best().layout.extra_bytes), 16 * 64);
}

TEST(TypedTiles, InstructionsAreSpeltAsInPtx) {
    const std::vector<std::pair<std::string, Op>> cases{
        {"ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16", Op::ldmatrix_x2_trans},
        {"ldmatrix.trans", Op::ldmatrix_x4_trans},
        {"stmatrix.trans.x1", Op::stmatrix_x1_trans},
        {"cp.async.cg.shared.global", Op::cp_async}};
    for (const auto& [name, op] : cases) {
        const Access access =
            tile_task({32, 64, 2}, {name + ",row=lane,col=0"}).accesses.at(0).access;
        EXPECT_EQ(std::pair(access.op, access.width_bytes), std::pair(op, 16)) << name;
    }
    // Lanes that give no row are not worked out.
    EXPECT_EQ(advise(tile_task({8, 64, 2}, {"ldmatrix.x1,row=lane,col=0"})).plain.wavefronts(), 8);
}

TEST(TypedTiles, TurnsOnOneWordAreInTheBoundAndConflictsAreCured) {
    const Advice advice = advise(tile_task({8, 32, 4}, {"atomic,row=lane%8,col=0"}));
    EXPECT_EQ(advice.plain.wavefronts(), 32);
    EXPECT_EQ(advice.best().wavefronts(), 4);
    EXPECT_TRUE(advice.best().reaches_bound());
    EXPECT_THAT(verdict_texts(advice), Contains(HasSubstr("take turns in any layout")));
}

TEST(TypedTiles, PaddingThatPartsACopysSectorsCarriesACaution) {
    const Advice advice =
        advise(tile_task({32, 64, 2}, {"cp.async,width=16,row=i*4+lane/8,col=lane%8*8,steps=8",
                                       "ldmatrix,row=lane,col=0"}));
    EXPECT_FALSE(advice.parts_copied_sectors(advice.best()));
    EXPECT_EQ(advice.candidates.at(1).layout.name, "pad rows to 72");
    EXPECT_THAT(code_lines(advice, advice.candidates.at(1)), Contains(HasSubstr("cp.async.cg")));
}

TEST(TypedTiles, OneThatOnlyTmaWritesNeedsNoAccess) {
    for (const char* more :
         {R"("constraint": "tma")", R"("accesses": [{"op": "tma"}, {"op": "wgmma"}])"}) {
        const Advice advice = advice_for(
            R"("tile": {"rows": 64, "cols": 128, "element_bytes": 2}, )" + std::string(more));
        EXPECT_EQ(advice.best().layout.name, "TMA 128B swizzle, 2 boxes");
    }
}

TEST(TypedTiles, NamesAreDefinedInAnyOrder) {
    const Advice advice =
        advice_for(R"("define": {"ty": "threadIdx.x / BK", "BK": "BM / 2", "BM": 64},
        "tile": {"rows": "BM", "cols": "BK", "element_bytes": 4}, "block": ["2 * BK"], "current": "row * (BK + 1) + col",
        "accesses": [{"op": "load", "row": "ty * BK + lane", "col": "i", "steps": "BK"}])");
    EXPECT_EQ(advice.plain.wavefronts(), 2 * 32 * 32);
    EXPECT_EQ(advice.current.value_or(Candidate{}).layout.index, "row * ((64 / 2) + 1) + col");
}

TEST(TypedTiles, TheCurrentLayoutMayBeAsCutePrintsIt) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"(_32,_32):(_1,_32)", "col * 32 + row"},
        {"(32,32):(34,1)", "row * 34 + col"},
        {"Sw<3,2,3> o _0 o (_32,_32):(_32,_1)", "row * 32 + (col ^ (row & 7) << 2)"},
        {"Sw<3,4,3> o smem_ptr[32b](unset) o (_32,_32,_1):(_32,_1,_0)",
         "row * 32 + (col ^ (row & 7) << 2)"},
        {"S<2,0,-5> o 0 o (32, 32) : (32, 1)", "(row ^ col & 3) * 32 + col"},
        {"((_8,_4),(_4,(_2,_4))):((_4,_256),(_1,(_32,_64)))",
         "row % 8 * 4 + row / 8 * 256 + col % 4 + col / 4 * 32"}};
    const auto indices = [](const std::string& current) {
        return advise(tile_task({32, 32, 4}, rows_then_columns(), {{"current", current}}))
            .current.value_or(Candidate{})
            .indices;
    };
    for (const auto& [cute, expression] : cases) {
        EXPECT_EQ(indices(cute), indices(expression)) << cute;
    }
    for (const std::string current :
         {"i + i / 32", "index + index / 32", "((32,2)):((1,33))", "(32,2):(1,33)"}) {
        EXPECT_EQ(
            advice_for(
                R"("tile": {"elements": 64, "element_bytes": 4}, "accesses": [{"op": "load", "index": "2 * lane"}], "current": ")" +
                current + "\"")
                .current.value_or(Candidate{})
                .wavefronts(),
            1);
    }
}

TEST(TypedTiles, ColumnsFirstOrRotatedRowsWinWhereASideIsNoPowerOfTwo) {
    const Advice by_columns =
        advise(tile_task({12, 64, 4}, {"load,row=(i*32+lane)%12,col=(i*32+lane)/12,steps=24"}));
    EXPECT_EQ(by_columns.best().layout.index, "col * 12 + row");
    EXPECT_TRUE(by_columns.best().reaches_bound());
    const Advice rotated = advise(tile_task(
        {32, 48, 4}, {"load,row=lane,col=i,steps=48", "load,row=lane,col=(i+3*lane)%48,steps=48",
                      "store,row=i,col=lane,steps=32"}));
    EXPECT_EQ(rotated.best().layout.family, Family::rotated_rows);
    EXPECT_THAT(
        verdict_texts(rotated),
        Contains(
            "The plain layout takes 768 wavefronts more than the ideal of 128 (7 times as many)."));
}

TEST(TypedTiles, ACuteLayoutsStagesLieWhereItSays) {
    const auto current = [](Tile tile, const Strings& accesses, const std::string& text) {
        return advise(tile_task(tile, accesses, {{"current", text}}));
    };
    const Strings across{"load,stage=lane/8,row=lane%8,col=0"};
    EXPECT_EQ(current({8, 8, 4, 4}, across, "(8,8,4):(8,1,65)")
                  .current.value_or(Candidate{})
                  .wavefronts(),
              2);
    for (const char* text : {"(8,8,4):(8,1,0)", "(8,8,4):(32,4,1)"}) {
        EXPECT_THAT(refusal([&] { current({8, 8, 4, 4}, across, text); }),
                    HasSubstr("must follow one another"));
    }
    // Twelve rows leave the next stage off the swizzle's alignment.
    EXPECT_FALSE(current({12, 64, 2, 3}, {"tma"}, "Swizzle<3,3,3>").current_is_best());
    EXPECT_TRUE(current({12, 64, 2, 3}, {"tma"}, "Sw<3,3,3> o _0 o (12,64,3):(64,1,1024)")
                    .current_is_best());
    EXPECT_THAT(
        refusal([&] { current({12, 64, 2, 3}, {"tma"}, "Sw<3,3,3> o _0 o (12,64,3):(64,1,768)"); }),
        HasSubstr("do not all have one layout"));
    EXPECT_THAT(verdict_texts(current({64, 64, 2}, {"tma"}, "row * 72 + col")),
                Contains(HasSubstr("none that TMA writes")));
    EXPECT_EQ(advise(tile_task({20, 8, 2, 2}, {"tma"})).best().layout.extra_bytes, 2 * 4 * 16);
}

TEST(TypedTiles, AKernelsOwnNamesAndLaunchAreTakenAsTheyAre) {
    const Advice advice = advice_for(
        R"x("tile": {"elements": 4096, "element_bytes": 4}, "block": "dim3(16, 4)", "define": {"tid": "threadIdx.x"}, "accesses": [{"op": "load", "index": "tid * 32"}])x");
    EXPECT_EQ(advice.plain.wavefronts(), 2 * 16);
    EXPECT_EQ(tile_task({32, 32, 4}, {"load,row=lane,col=0; // x, y"}).accesses.size(), 1);
    for (const auto& [access, message] :
         {std::pair("load,row=lane,col=i // (k,steps=32", "would hide the keys"),
          {"cp.async.cg,width=4,row=0,col=0", "must be 16"},
          {"load.global,row=0,col=0", "unknown value"}}) {
        EXPECT_THAT(refusal([text = access] { tile_task({32, 32, 4}, {text}); }),
                    HasSubstr(message));
    }
}

TEST(TypedTiles, TheArithmeticOfAnIndexCanBeBounded) {
    const Advice advice =
        advise(tile_task({32, 32, 4}, rows_then_columns(), {{"max_operations", "2"}}));
    EXPECT_EQ(advice.best().layout.name, "pad rows to 33");
}

TEST(TypedTiles, BadInputNamesItsCause) {
    const std::string flat = R"("tile": {"elements": 64, "element_bytes": 2}, )";
    const std::string square =
        R"("tile": {"rows": 32, "cols": 32, "element_bytes": 4}, "accesses": [{"op": "load", "row": 0, "col": 0}], )";
    const std::vector<std::pair<std::string, std::string>> cases{
        {flat + R"("accesses": [{"op": "load", "index": "threadIdx.x"}])",
         "the variables are lane and i (for a thread's place, give block)"},
        {flat + R"("block": 96, "accesses": [{"op": "load", "index": "tid"}])",
         "gives 64, which is outside the tile's 64 elements, at lane 0 of warp 2, step 0"},
        {flat + R"("block": 40, "accesses": [{"op": "ldmatrix.x1", "index": 0}])",
         "the block ends within this warp"},
        {flat + R"("accesses": [{"op": "ldmatrix.x3", "index": 0}])", "those are .x1, .x2 and .x4"},
        {flat + R"("accesses": [{"op": "load", "width": 4, "index": "lane"}])",
         "index 1 is misaligned"},
        {flat + R"("accesses": [{"op": "load", "row": 0, "col": 0}])",
         "a plain array has no rows and columns"},
        {flat + R"("accesses": [{"op": "load", "index": 0, "stage": 1}])",
         "outside the tile's 1 stage"},
        {flat + R"("accesses": [{"op": "atomic", "index": 0}])", "4 or 8 bytes, not 2"},
        {flat + R"("accesses": [{"op": "cp.async", "index": 0}])", "4, 8 or 16 bytes, not 2"},
        {flat + R"("block": [1024], "accesses": [{"op": "load", "index": 0, "steps": 4096}])",
         "counted for each warp"},
        {flat + R"("constraint": "tma")", "give the tile's rows and cols"},
        {flat + R"("accesses": [])", "it has no accesses"},
        {R"("tile": {"rows": 2, "elements": 4})", "but not both"},
        {square + R"("block": [64, 32])", "2,048 threads"},
        {square + R"("block": [1, 1, 1, 1])", "along x, y and z"},
        {square + R"("block": [0])", "t: block: 0 is not allowed"},
        {square + R"("define": {"a": "b", "b": "a"})", "defined by itself"},
        {square + R"("define": {"i": 1})", "has a meaning already"},
        {square + R"("define": {"a": "2 *"})", "t: define.a: '2 *'"},
        {square + R"x("current": "(8,64):(64,1)")x",
         "its shape is 8 x 64, and the tile's is 32 x 32"},
        {square + R"x("current": "(32,32):(1,(8,4))")x", "nested alike"},
        {square + R"x("current": "Sw<3,2,2> o (32,32):(32,1)")x", "0 <= B <= |S|"},
        {square + R"x("current": "(32,32):(31,1)")x", "not one-to-one"}};
    for (const auto& one : cases) {
        EXPECT_THAT(refusal([&] { advice_for(one.first); }), HasSubstr(one.second)) << one.first;
    }
}

}  // namespace
}  // namespace gpuprobe::test
