#include "gpuprobe/model/expression.hpp"

#include "tests/support/support.hpp"

// tests/cli/compiled_test.cpp holds random expressions against the C++ compiler.
namespace gpuprobe::test {
namespace {

std::int64_t worked_out(const std::string& text, std::int64_t lane = 5, std::int64_t step = 3) {
    return Expression(text, lane_and_step).at({lane, step});
}

std::string repeated(const std::string& text, std::size_t count) {
    std::string all;
    for (std::size_t i = 0; i < count; ++i) {
        all += text;
    }
    return all;
}

TEST(Expression, HasThePrecedenceAndTheRoundingOfC) {
    const std::vector<std::pair<std::string, std::int64_t>> cases{{"lane * 33 + i", 168},
                                                                  {"1 << 2 + 1", 8},
                                                                  {"lane & 1 == 1", 1},
                                                                  {"4 | 1 ^ 3 & 2", 7},
                                                                  {"20 - 5 - 3", 12},
                                                                  {"64 / 4 / 2", 8},
                                                                  {"-7 / 2", -3},
                                                                  {"-7 % 2", -1},
                                                                  {"-7 >> 1", -4},
                                                                  {"~lane + !i + - -1", -5},
                                                                  {"3 > 2 > 1", 0},
                                                                  {"0 || 7", 1},
                                                                  {"1 || 0 && 0", 1},
                                                                  {"0 ? 1 : 0 ? 2 : 3", 3},
                                                                  {"1 ? 0 ? 4 : 5 : 6", 5},
                                                                  {"1 ? 2 : 3 + 10", 2},
                                                                  {"0x1F + 010 + 0b11", 42},
                                                                  {"\t(lane\r\n)", 5}};
    for (const auto& [text, value] : cases) {
        EXPECT_EQ(worked_out(text), value) << text;
    }
}

TEST(Expression, TakesWhatIsPastedFromAKernel) {
    const std::vector<std::pair<std::string, std::int64_t>> cases{
        {"32u + 1UL + 2ll", 35},
        {"min((int)lane, 47) * 16u /* clamp */;", 80},
        {"std::max(lane, min(i, 9) * 2) // the larger", 6},
        {"static_cast<unsigned int>(lane) + static_cast < std::size_t > (i)", 8},
        {"int(lane) * warpSize", 160},
        {"(uint8_t)(lane * 60)", 44},
        {"(short)40000", -25536},
        {"(bool)lane", 1},
        {"__brev(lane + 1) >> (32 - 4)", 6},
        {"__popc(~lane) * abs(i - lane) + ::min(1, 2)", 61},
        {"64 / sizeof(float2) + sizeof (unsigned short)", 10},
        {"(lane - 6u) % 32", 31},
        {"lane - 6u < 16", 0},
        {"(int)(lane - 6u) < 16", 1},
        {"lane - 6L + 0u", -1},
        {"~0u >> 28", 15},
        {"(i ? -1 : 0u) / 65536", 65535},
        {"5u * 0x9E3779B9 >> 27", 2},
        {"lane * 0x9E3779B9 >> 27", 98}};
    for (const auto& [text, value] : cases) {
        EXPECT_EQ(worked_out(text), value) << text;
        EXPECT_EQ(worked_out(Expression(text, lane_and_step).plain_text()), value) << text;
    }
}

TEST(Expression, ADefinitionStandsInItsNamesPlace) {
    const Definitions known{{"BK", "32"}, {"next", "(lane + 1)"}};
    const Expression expression("next * BK", lane_and_step, known);
    EXPECT_EQ(expression.at({2}), 96);
    EXPECT_EQ(expression.plain_text(), "(lane + 1) * 32");
    EXPECT_THAT(refusal([&] { Expression("row + next", row_and_col, known); }),
                HasSubstr("column 7: unknown name 'lane'"));
}

TEST(Expression, AnOperandThatIsPassedOverCannotFail) {
    EXPECT_EQ(worked_out("lane ? 32 / lane : 7", 0), 7);
    EXPECT_EQ(worked_out("lane && 32 / lane", 0), 0);
    EXPECT_EQ(worked_out("!lane || 32 / lane", 0), 1);
}

TEST(Expression, ItsPlainTextIsDecimalAndOneLine) {
    EXPECT_EQ(Expression(" row*0x20 +\n\t010 ", row_and_col).plain_text(), "row*32 + 8");
}

TEST(Expression, NamesTheCauseAndTheColumn) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"1 / (lane - 5)", "column 3: division by zero in 1 / 0"},
        {"1 % (i - 3)", "column 3: division by zero"},
        {"9223372036854775807 + lane", "column 21: overflow"},
        {"-9223372036854775807 - lane", "column 22: overflow"},
        {"4611686018427387904 * lane", "column 21: overflow"},
        {"(-9223372036854775807 - 1) / -1", "column 28: overflow"},
        {"-(-9223372036854775807 - 1)", "column 1: overflow"},
        {"9223372036854775808", "column 1: overflow"},
        {"1 << 63", "column 3: overflow of the shift"},
        {"1 << 64", "column 3: bad shift"},
        {"1 >> -i", "column 3: bad shift"},
        {"-1 << 1", "column 4: bad shift"},
        {"threadIdx.x", "unknown name 'threadIdx.x'; the variables are lane and i"},
        {"row", "unknown name 'row'"},
        {"1.5", "not a whole number"},
        {"08", "not a whole number"},
        {"0x", "not a whole number"},
        {"32uu", "not a whole number"},
        {"1u << 32", "column 4: bad shift (the count must be from 0 to 31)"},
        {"(size_t)lane - 6", "column 14: overflow"},
        {"min(lane)", "column 9: expected ',' and a second argument"},
        {"min(1, 2, 3)", "column 9: expected an operator"},
        {"(1, 2)", "column 3: expected an operator"},
        {"int lane", "expected '(' after the type"},
        {"(float)lane", "unknown name 'float'"},
        {"lane /* clamp", "this '/*' has no '*/'"},
        {"lane; i", "column 5: expected an operator"},
        {"i++", "cannot change a variable"},
        {"lane = 1", "column 6: expected an operator"},
        {"lane i", "column 6: expected an operator"},
        {"lane *", "found the end"},
        {"2 * (lane", "column 5: this '(' has no ')'"},
        {"lane)", "column 5: ')' has no '('"},
        {"lane ? 1", "column 6: this '?' has no ':'"},
        {"(lane ? 1) : 2", "this '?' has no ':'"},
        {"1 : 2", "':' has no '?'"},
        {" ", "empty"}};
    for (const auto& one : cases) {
        EXPECT_THAT(refusal([&] { worked_out(one.first); }), HasSubstr(one.second)) << one.first;
    }
}

TEST(Expression, NestingAndLengthHaveLimits) {
    // Each level holds back an operand of every precedence, which is the most that one can.
    const std::string level = "0||1&&0|0^1&1==1<1<<0+1*(";
    EXPECT_EQ(worked_out(repeated(level, 64) + "1" + repeated(")", 64)), 1);
    for (const char* opening : {"(", "~", "1?", "0?0:"}) {
        EXPECT_THAT(refusal([&] { worked_out(repeated(opening, 100'000)); }),
                    HasSubstr("nesting is too deep"));
    }
    EXPECT_EQ(worked_out(repeated("1+", 2047) + "1"), 2048);
    EXPECT_THAT(refusal([&] { worked_out(repeated("1+", 2048) + "1"); }),
                HasSubstr("4,096 characters"));
}

}  // namespace
}  // namespace gpuprobe::test
