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
        {"32u", "without its suffix"},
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
