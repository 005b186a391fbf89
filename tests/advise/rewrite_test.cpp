#include "gpuprobe/rows.hpp"
#include "tests/support/traces.hpp"

// What an edit may do, by how the source reaches the array. Each case puts a statement that no
// block ran in place of a barrier of tests/gpu/traced/arrays.cu, so that the recorded trace still
// fits.
namespace gpuprobe::test {
namespace {

class Rewriting : public ProgramTest {
  protected:
    /// In that kernel, the first `old` becomes `text`.
    void change(const std::string& kernel, const std::string& old, const std::string& text) {
        source_.replace(source_.find(old, source_.find(kernel)), old.size(), text);
    }

    [[nodiscard]] Ran advise(const std::string& flags) const {
        write("arrays.cu", source_);
        return shell("gpuprobe advise ../source/results/traces/arrays.json --source . " + flags);
    }

    /// The kernel's first array.
    JsonNode with_statement(const std::string& kernel, const std::string& statement) {
        const std::string before = source_;
        change("void " + kernel, "__syncthreads();", statement);
        const Ran ran = advise("--json --kernel " + kernel);
        source_ = before;
        return ran.json().items("kernels").at(0).items("arrays").at(0);
    }

  private:
    std::string source_ = read_text(source_file("tests/gpu/traced/arrays.cu"));
};

TEST_F(Rewriting, AnIndexIsPatchedInOnlyWhereEachAddressServesOneAccess) {
    change("#define SIDE", "#ifndef PAD", "#define AT(r, c) tile[r][c]");
    const std::vector<std::pair<std::string, bool>> cases{
        {"out[0] = tile[1][2] + other.tile[3];  // tile + 1", true},
        {"*(float2*)&tile[1][2] = v;", true},
        {"reinterpret_cast<float2*>(&tile[1][2])[0] = v;", true},
        {"atomicAdd(&tile[1][2], 1);", true},
        {"reinterpret_cast<float2*>(&tile[1][2])[1] = v;", false},
        {"*(Pack*)&tile[1][2] = v;", false},
        {"float* p = &tile[1][0];", false},
        {"helper(tile);", false},
        {"AT(1, 2) = 0;", false},
        {"out[0] = tile[1][2 +", false}};
    for (const auto& [statement, is_patched] : cases) {
        const JsonNode array = with_statement("small_block", statement);
        EXPECT_EQ(array.at("in_patch").flag(), is_patched) << statement;
        EXPECT_EQ(array.items("lines_by_hand").size(), is_patched ? 0 : 1) << statement;
    }
}

TEST_F(Rewriting, PaddingSuitsAPointerToARowAndNotOneToTheWhole) {
    EXPECT_TRUE(with_statement("merged_loads", "float* p = tile[y];").at("in_patch").flag());
    EXPECT_FALSE(with_statement("merged_loads", "float* p = &tile[0][0];").at("in_patch").flag());
}

TEST_F(Rewriting, AWideAccessThatNoBlockRanStaysAligned) {
    for (const char* statement : {"*(float4*)&tile[y][4] = v;", "FLOAT4(tile[y][4]) = v;",
                                  "reinterpret_cast<float4&>(tile[y][4]) = v;"}) {
        const JsonNode array = with_statement("merged_loads", statement);
        EXPECT_EQ(array.items("candidates").at(0).text("name"), "pad rows to 36") << statement;
    }
}

TEST_F(Rewriting, WmmaGetsOnlyALongerRow) {
    const JsonNode array =
        with_statement("merged_loads", "wmma::load_matrix_sync(a, &tile[y][0], 32);");
    EXPECT_THAT(
        each(array.items("candidates"), [](const JsonNode& one) { return one.text("name"); }),
        ElementsAre("pad rows to 36"));
    EXPECT_FALSE(array.at("in_patch").flag());
}

TEST_F(Rewriting, ADeclarationThatChangedSinceTheTraceIsNotEdited) {
    change("void small_block", "tile[16][16]", "tile[16][17]");
    EXPECT_THAT(advise("--kernel small_block --json").out,
                AllOf(HasSubstr("does not match"), HasSubstr(R"("edits": [])")));
}

TEST_F(Rewriting, ABufferThatIsDividedAtRunTimeOrAClosedLambdaIsLeftToTheUser) {
    EXPECT_FALSE(with_statement("small_block", "auto get = [](int i) { return tile[i][1]; };")
                     .at("in_patch")
                     .flag());
    EXPECT_TRUE(with_statement("small_block", "auto get = [&](int i) { return tile[i][1]; };")
                    .at("in_patch")
                    .flag());
    change("void dynamic", "buffer + 2304", "buffer + length");
    const Ran ran = advise("--kernel dynamic --patch");
    EXPECT_EQ(ran.out, "");
    EXPECT_THAT(ran.err, HasSubstr("divided at run time"));
}

TEST_F(Rewriting, ASecondIndexGetsAnotherName) {
    change("void small_block", "__syncthreads();", "const int tile_index = 0;");
    EXPECT_THAT(advise("--kernel small_block --patch").out,
                HasSubstr("tile[tile_index2(threadIdx.y, threadIdx.x)]"));
}

TEST_F(Rewriting, ThePatchWarnsOfWhatItLeavesOutAndOfWhatItNeeds) {
    const Ran all = advise("--patch");
    EXPECT_THAT(all.err,
                AllOf(HasSubstr("leaves out tile of swizzled<3>, since another traced kernel"),
                      HasSubstr("wide of dynamic must now have a multiple of 32 elements")));
    EXPECT_THAT(all.out, AllOf(HasSubstr("tile[SIDE][SIDE + PAD - 1]"),
                               HasSubstr("stages_index((s) * 32 + (t % 32), t / 32 * 4)"),
                               Not(HasSubstr("Mask"))));
    EXPECT_THAT(advise("--patch --kernel 'swizzled<3>'").out,
                HasSubstr("tile[tile_index(y, x ^ (y & Mask))]"));
}

}  // namespace
}  // namespace gpuprobe::test
