#include "gpuprobe/fma_loop.hpp"

#include "gpuprobe/statistics.hpp"
#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

using snippet::Fma;
using snippet::FmaLoop;

TEST(FmaLoop, IsAPlainRunWithRegistersOfEveryRemainderOnEachArchitecture) {
    for (const int sm : {75, 80, 86, 90}) {
        for (const FmaLoop& loop : FmaLoop::compiled(sm, {{8, 64}, {8, 1024}})) {
            EXPECT_EQ(loop.obstacle(), "") << sm;
        }
        const FmaLoop wide = FmaLoop::compiled(sm, {{48, 768}}).front();
        EXPECT_EQ(wide.obstacle(), "") << sm;
        for (const int remainder : {0, 1, 2, 3}) {
            EXPECT_GE(std::ranges::count(wide.sum_registers(), remainder,
                                         [](int number) { return number % 4; }),
                      10)
                << sm;
        }
    }
}

TEST(FmaLoop, ReadsBackWhatWasWrittenIntoItsMachineCode) {
    const auto fma_at = [](std::size_t place) {
        const int number = static_cast<int>(place);
        return Fma{number, number + 1, number + 2, number + 3, place % 2 == 1, place % 3 == 1};
    };
    const std::vector<Fma> code =
        FmaLoop::compiled(90, {{8, 64}}).front().rewritten(fma_at).instructions();
    EXPECT_EQ(code, each(first_indices(64), fma_at));
    EXPECT_EQ(code.at(3).text(), "FFMA R3, R4.reuse, R5, R6");
}

}  // namespace
}  // namespace gpuprobe::test
