#include <fmt/format.h>

#include <random>
#include <set>
#include <sstream>

#include "advise/xor_search.hpp"
#include "gpuprobe/model/expression.hpp"
#include "gpuprobe/text.hpp"
#include "tests/support/tiles.hpp"

// The C++ that advise prints, and its own reading of C, against the compiler.
namespace gpuprobe::test {
namespace {

using Indices = std::vector<std::int32_t>;

struct Case {
    Tile tile;
    Strings accesses;
};

/// Tiles of odd shapes, read in odd ways.
std::vector<Case> odd_cases() {
    std::mt19937 random(5);
    const auto one_of = [&](const std::vector<int>& values) {
        return values[random() % values.size()];
    };
    std::vector<Case> cases(60);
    for (auto& [tile, accesses] : cases) {
        tile = {one_of({8, 13, 32, 40}), one_of({4, 7, 16, 24, 64, 96}), one_of({1, 2, 4, 8, 16})};
        for (int count = one_of({1, 2, 3}); count > 0; --count) {
            const std::array n{one_of({0, 0, 1, 2}), one_of({0, 1, 1, 2, 3}), one_of({0, 1, 2, 8})};
            accesses.push_back(fmt::format("load,row=(lane>>{})*{}%{},col=(lane*{}+i)%{},steps=3",
                                           n[0], n[1], tile.rows, n[2], tile.cols));
        }
    }
    return cases;
}

class Compiled : public ProgramTest {
  protected:
    /// `code` defines tile_index(row, col), which must give `expected`.
    void add(const Tile& tile, const std::string& code, const Indices& expected) {
        source_ += fmt::format("namespace n{} {{\n{}\nint shown = show({}, {}, tile_index);\n}}\n",
                               expected_.size(), code, tile.rows, tile.cols);
        expected_.emplace_back(code, expected);
    }

    /// With each of the program's candidates, and the same one as the search gives it here.
    void for_each_candidate(
        const std::function<void(const Tile&, const JsonNode&, const Candidate&)>& take) const {
        for (const auto& [tile, accesses] : odd_cases()) {
            for (const char* constraint : {"none", "tma"}) {
                const Ran ran = shell(
                    fmt::format("gpuprobe advise --json --no-gpu --tile {}x{} --element-bytes {} "
                                "--constraint {} --access '{}'",
                                tile.rows, tile.cols, tile.element_bytes, constraint,
                                join(accesses, "' --access '")));
                if (tile.row_bytes() % 16 != 0 && ran.code == 2) {
                    continue;
                }
                const Advice advice =
                    advise(tile_task(tile, accesses, {{"constraint", constraint}}));
                const std::vector<JsonNode> printed = ran.json().items("candidates");
                for (std::size_t i = 0; i < advice.candidates.size(); ++i) {
                    take(tile, printed.at(i), advice.candidates[i]);
                }
            }
        }
    }

    void compile_and_compare(const std::string& head, const std::string& environment = "") const {
        write("a.cpp", "#include <cstdio>\n" + head + R"(
            int show(int rows, int cols, int (*index)(int, int)) {
                for (int at = 0; at < rows * cols; ++at) std::printf("%d ", index(at / cols, at % cols));
                return std::puts("");
            })" + source_ + "int main() {}\n");
        const Ran ran = shell(environment + " '" COMPILER "' -std=c++17 -w a.cpp && ./a.out");
        ASSERT_EQ(ran.code, 0) << ran.err.substr(0, 4000);
        const std::vector<std::string_view> lines = split(trim(ran.out), '\n');
        ASSERT_EQ(lines.size(), expected_.size());
        for (std::size_t i = 0; i < lines.size(); ++i) {
            std::istringstream line{std::string(lines[i])};
            ASSERT_EQ(Indices(std::istream_iterator<int>(line), {}), expected_[i].second)
                << expected_[i].first;
        }
    }

    [[nodiscard]] std::size_t added() const { return expected_.size(); }

  private:
    std::string source_;
    std::vector<std::pair<std::string, Indices>> expected_;
};

TEST_F(Compiled, EachPrintedFunctionIsTheMappingThatWasScored) {
    std::set<Family> families;
    for_each_candidate([&](const Tile& tile, const JsonNode& printed, const Candidate& candidate) {
        add(tile, printed.text("function"), candidate.indices);
        families.insert(candidate.layout.family);
    });
    EXPECT_EQ(families.size(), 8);
    compile_and_compare("#define __host__\n#define __device__\n");
}

TEST_F(Compiled, EachTextIsTheMapThatTheSearchTried) {
    for (const Case& one : odd_cases()) {
        const Tile& tile = one.tile;
        const auto add_map = [&](const auto& map) {
            Indices indices(tile.elements());
            std::ranges::generate(indices, [&, offset = 0]() mutable { return map(offset++); });
            add(tile, "int tile_index(int row, int col) { return " + map.layout(tile).index + "; }",
                indices);
        };
        for (const std::int32_t period : {tile.cols, 3 * tile.cols, 4 * tile.cols, 4, 8, 96}) {
            add_map(Padded{period, 1 + period % 3});
        }
        add_map(ColumnMajor{tile.cols, tile.rows + 3});
        add_map(Rotated{tile.cols, 1, 3});
        add_map(Rotated{tile.cols, 4, 1});
        add_map(cute_swizzle(1, 0, 1));
        add_map(cute_swizzle(2, 1, 2));
        const Workload workload(tile_task(tile, one.accesses));
        for (const XorKind kind : xor_kinds(tile)) {
            std::vector<Swizzled> found = search_xors(workload, kind, 128).swizzles;
            found.resize(std::min<std::size_t>(found.size(), 3));
            std::ranges::for_each(found, add_map);
        }
    }
    EXPECT_GT(added(), 8 * odd_cases().size());
    compile_and_compare("");
}

TEST_F(Compiled, HeadersWithNamesCanBeIncludedTogether) {
    const std::string advise = "gpuprobe advise ../source/tests/data/tiles/";
    const Ran ran = shell(
        advise + "transpose.json --header a --current 'row*32+(min(col,31u)^row)' > a.hpp && " +
        advise + "scan.json --header=b > b.hpp");
    ASSERT_EQ(ran.code, 0) << ran.err;
    add({1, 2, 4},
        "int tile_index(int, int col) { return col ? a_index(1, 0) : b_index(b_elements - 1); }",
        {992, 33});
    compile_and_compare(
        "#define __host__\n#define __device__\n#include \"a.hpp\"\n#include \"b.hpp\"\n");
}

TEST_F(Compiled, EachCuteTypeIsTheSameMapping) {
    if (std::string_view(CUTE_PATH).empty()) {
        GTEST_SKIP() << "CMake did not find CUTLASS's headers (GPUPROBE_CUTLASS_INCLUDE)";
    }
    std::set<Family> families;
    std::set<std::string> types;
    for_each_candidate([&](const Tile& tile, const JsonNode& printed, const Candidate& candidate) {
        if (const std::string type = printed.text("cute");
            !type.empty() && types.insert(type).second) {
            add(tile, "int tile_index(int row, int col) { return " + type + "{}(row, col); }",
                candidate.indices);
            families.insert(candidate.layout.family);
        }
    });
    EXPECT_EQ(families.size(), 6);
    compile_and_compare("#include <cute/swizzle_layout.hpp>\nusing namespace cute;\n",
                        "CPATH='" CUTE_PATH "'");
}

/// Grown by replacing an operand at a time, mostly with no parentheses, so that precedence decides.
std::string random_expression(std::mt19937& random) {
    const Strings forms{"@ * @",
                        "@ / @",
                        "@ % @",
                        "@ + @",
                        "@ - @",
                        "@ << @",
                        "@ >> @",
                        "@ < @",
                        "@ <= @",
                        "@ > @",
                        "@ >= @",
                        "@ == @",
                        "@ != @",
                        "@ & @",
                        "@ ^ @",
                        "@ | @",
                        "@ && @",
                        "@ || @",
                        "(@)",
                        "(@)",
                        "@ ? @ : @",
                        "- @",
                        "~@",
                        "!@",
                        "(unsigned)@",
                        "(long)(short)@",
                        "static_cast<unsigned>(@)"};
    const Strings operands{"row", "col",  "row",  "col", "1L", "2L",
                           "3L",  "010L", "0xAL", "2u",  "7u"};
    std::string text = "@";
    for (int growth = 0; growth < 7; ++growth) {
        const std::size_t place = text.find('@', random() % (text.rfind('@') + 1));
        text.replace(place, 1, forms[random() % forms.size()]);
    }
    for (std::size_t place = text.find('@'); place != std::string::npos; place = text.find('@')) {
        text.replace(place, 1, operands[random() % operands.size()]);
    }
    return text;
}

TEST_F(Compiled, RandomExpressionsMeanWhatTheyDoInC) {
    std::mt19937 random(1);
    while (added() < 1500) {
        const std::string in_64_bits = random_expression(random);
        // Signed arithmetic is 64 bits wide here, but only a long makes an unsigned one wider.
        std::string text = in_64_bits;
        if (text.find('u') == std::string::npos) {
            std::erase(text, 'L');
        }
        const Definitions wide{{"row", "(0l + r)"}, {"col", "(0l + c)"}};
        const Expression expression =
            text == in_64_bits ? Expression(text, {"r", "c"}, wide) : Expression(text, row_and_col);
        Indices values;
        const std::string refused = refusal([&] {
            for (int at = 0; at < 4; ++at) {
                values.push_back(
                    static_cast<std::int32_t>(expression.at({1 + at / 2, 2 + at % 2})));
            }
        });
        // As a constant expression it does not compile if C leaves it undefined.
        if (refused == "accepted") {
            add({2, 2, 4},
                "constexpr int f(long row, long col) { return " + in_64_bits +
                    "; }\nconstexpr int all[]{f(1, 2), f(1, 3), f(2, 2), f(2, 3)};\n"
                    "int tile_index(int row, int col) { return all[2 * row + col]; }",
                values);
        }
    }
    compile_and_compare("");
}

}  // namespace
}  // namespace gpuprobe::test
