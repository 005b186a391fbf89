#include "gpuprobe/model/coalescing.hpp"

#include <random>
#include <set>

#include "kernels/memory/chain.hpp"
#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

std::vector<std::int64_t> elements_of(const StridedLoads& loads) {
    std::vector<std::int64_t> all;
    for (std::int64_t n = 0; n < loads.elements; ++n) {
        const std::int64_t element = loads.offset + n * loads.stride;
        if (loads.reach != Reach::bounded || element < loads.elements) {
            all.push_back(loads.reach == Reach::wrapped ? element % loads.elements : element);
        }
    }
    return all;
}

TEST(Coalescing, CountsWhatVisitingEveryAccessCounts) {
    std::mt19937 random(1);
    const auto below = [&](unsigned limit) { return static_cast<std::int64_t>(random() % limit); };
    for (int trial = 0; trial < 600; ++trial) {
        const StridedLoads loads{static_cast<Reach>(trial % 3), 4 << below(3),
                                 (1 + below(9)) << below(8), below(40), 256};
        const std::vector<std::int64_t> elements = elements_of(loads);
        std::vector<std::int64_t> by_runs;
        for (const auto [first, count] : loads.runs()) {
            for (std::int64_t n = 0; n < count; ++n) {
                by_runs.push_back(first + n * loads.stride);
            }
        }
        ASSERT_EQ(by_runs, elements);
        ASSERT_EQ(loads.accesses(), elements.size());
        ASSERT_GT(loads.span_bytes(), std::ranges::max(elements) * loads.width_bytes);
        for (const std::int64_t block : {32, 64, 128}) {
            std::set<std::int64_t> blocks;
            for (std::size_t n = 0; n < elements.size(); ++n) {
                blocks.insert(elements[n] * loads.width_bytes / block);
                if (n + 1 == std::min<std::size_t>(warp_lanes, elements.size())) {
                    ASSERT_EQ(loads.blocks_per_request(block), blocks.size());
                }
            }
            ASSERT_EQ(loads.touched_bytes(block), block * blocks.size());
        }
    }
}

TEST(Coalescing, FitsAnyFetchSizeAndSaysWhenTheStridesCannotTell) {
    const auto fitted = [](std::int64_t fetch_bytes, const Integers& strides) {
        std::vector<TimedLoads> timings;
        for (const std::int64_t stride : strides) {
            const StridedLoads loads{Reach::fixed, 4, stride, 0, 1 << 20};
            const double noise = stride % 3 == 1 ? 1.06 : 0.97;
            timings.push_back(
                {loads, noise * static_cast<double>(loads.touched_bytes(fetch_bytes))});
        }
        return fit_fetch_bytes(timings).value_or(0);
    };
    for (const std::int64_t bytes : {32, 64, 128}) {
        EXPECT_EQ(fitted(bytes, {1, 2, 4, 8, 16, 32, 64}), bytes);
    }
    EXPECT_EQ(fitted(64, {1, 2, 4, 8}), 0);
    EXPECT_EQ(fitted(64, {1, 2, 4, 8, 16}), 0);
    EXPECT_EQ(fitted(64, {}), 0);
}

TEST(Checksums, AProgressionsSumIsThatOfItsWords) {
    std::mt19937 random(2);
    for (const std::uint64_t count : {0, 1, 2, 77, 4096, 100'003}) {
        for (int trial = 0; trial < 20; ++trial) {
            const auto first = static_cast<std::uint32_t>(random());
            const auto step =
                static_cast<std::uint32_t>(trial == 0 ? 0 : random() << (trial % 3 * 9));
            std::uint64_t sum = 0;
            for (std::uint32_t n = 0; n < count; ++n) {
                sum += first + n * step;
            }
            ASSERT_EQ(progression_sum(first, step, count), sum);
        }
    }
}

TEST(Chain, VisitsEverySlotOnceAndSeldomANeighbourNext) {
    for (const std::uint32_t nodes : {1, 2, 3, 8, 1000, 4097}) {
        const kernels::Chain chain{1 << 20, nodes, 384, nodes % 2 == 0, nodes};
        std::set<std::int64_t> slots;
        int neighbours = 0;
        std::int64_t last = -2;
        for (std::uint32_t position = 0; position < nodes; ++position) {
            const auto slot =
                static_cast<std::int64_t>((chain.address(position) - chain.base) / 384);
            slots.insert(slot);
            neighbours += std::abs(slot - std::exchange(last, slot)) == 1 ? 1 : 0;
        }
        EXPECT_EQ(slots.size(), nodes);
        EXPECT_EQ(*slots.rbegin(), nodes - 1);
        EXPECT_LT(neighbours, 10);
    }
}

}  // namespace
}  // namespace gpuprobe::test
