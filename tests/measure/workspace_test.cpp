#include "gpuprobe/workspace.hpp"

#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

TEST(HostFill, OneWrongBitShowsWhereverItIs) {
    std::vector<std::uint32_t> words((1 << 19) + 3);
    fill_on_host(words, 7);
    EXPECT_TRUE(is_filled(words, 7));
    EXPECT_FALSE(is_filled(words, 8));
    for (const std::size_t place : {std::size_t{0}, std::size_t{1} << 18U, words.size() - 1}) {
        words[place] ^= 4U;
        EXPECT_FALSE(is_filled(words, 7)) << place;
        words[place] ^= 4U;
    }
}

}  // namespace
}  // namespace gpuprobe::test
