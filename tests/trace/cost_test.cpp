#include <fmt/format.h>

#include "gpuprobe/lanes.hpp"
#include "gpuprobe/text.hpp"
#include "tests/support/traces.hpp"
#include "trace/collect/copy_cost.hpp"
#include "trace/wording.hpp"
#include "tracer/ring.hpp"

namespace gpuprobe::test {
namespace {

Lanes lanes_in(std::string_view text) {
    return text == "-" ? all_idle() : parse_patterns(text).front();
}

Addresses addresses_in(std::string_view text) {
    Addresses addresses{};
    std::ranges::transform(lanes_in(text), addresses.begin(), [](std::int32_t offset) {
        return offset == idle_lane ? 0 : std::uint64_t{0x7f0000000000} + offset;
    });
    return addresses;
}

CopyCost cost_of_execution(TracedAccess access, std::string_view shared, std::string_view global) {
    if (access.op == TracedOp::cp_async) {
        return copy_cost(access, addresses_in(global), lanes_in(shared));
    }
    return {shared_cost(access, lanes_in(shared)),
            global_cost(access.width_bytes, addresses_in(global))};
}

TEST(TracedCost, IsWhatNsightComputeCountedOnAnH100) {
    const std::string table = read_text(source_file("tests/data/nsight_counts.tsv"));
    const std::vector<std::string_view> lines = split(trim(table), '\n');
    ASSERT_GT(lines.size(), 900U);
    Strings different;
    for (const std::string_view line : std::span(lines).subspan(1)) {
        const std::vector<std::string_view> cells = split(line, '\t');
        const auto number = [&](std::size_t at) { return std::stoi(std::string(cells.at(at))); };
        const TracedAccess access{Space::shared, from_name<TracedOp>(cells[0]).value_or(TracedOp{}),
                                  number(2), from_name<Modifier>(cells[1]).value_or(Modifier{})};
        const CopyCost cost = cost_of_execution(access, cells.at(5), cells.at(6));
        if (cost.shared.actual != number(3) || cost.global.actual != number(4)) {
            different.push_back(
                fmt::format("{}: {} for {}", access_name(access), cost.shared.actual, number(3)));
        }
        EXPECT_LE(cost.shared.ideal, cost.shared.actual) << line;
        EXPECT_LE(cost.global.ideal, cost.global.actual) << line;
    }
    // docs/performance.md explains these: five copies that fill some lanes with zeros, two of
    // random addresses, and two loads whose lanes the hardware merges.
    const std::string copy = "16-byte cp.async to shared memory: ";
    EXPECT_THAT(different,
                ::testing::UnorderedElementsAre(
                    copy + "6 for 4", copy + "8 for 4", copy + "5 for 4", copy + "6 for 4",
                    copy + "10 for 4", copy + "30 for 31", copy + "24 for 23",
                    "16-byte shared load: 4 for 8", "8-byte shared load: 2 for 4"));
}

TEST(TracedCost, TheWavefrontsThatAWideAccessNeedsAreNoConflict) {
    EXPECT_EQ(shared_cost({Space::shared, TracedOp::load, 16}, lanes_in("0..496:16")),
              (Cost{4, 4}));
    EXPECT_EQ(shared_cost({Space::shared, TracedOp::load, 16}, lanes_in("0*32")), (Cost{2, 2}));
    EXPECT_EQ(shared_cost({Space::shared, TracedOp::store, 8}, lanes_in("0..120:8, null*16")),
              (Cost{1, 1}));
    EXPECT_EQ(
        shared_cost({Space::shared, TracedOp::ldmatrix, 16}, lanes_in("0..1920:128, null*16")),
        (Cost{16, 2}));
    EXPECT_EQ(global_cost(16, addresses_in("0*16, 4096*16")), (Cost{2, 2}));
    EXPECT_EQ(global_cost(4, addresses_in("4..128:4")), (Cost{5, 4}));
}

TEST(TracedCost, ZerosAreFilledInByAStoreOfTheWholeWarp) {
    const TracedAccess copy{Space::shared, TracedOp::cp_async, 16, Modifier::bypass_l1};
    EXPECT_EQ(cost_of_execution(copy, "0..496:16", "null*8, 0..368:16").shared, (Cost{7, 7}));
    EXPECT_EQ(cost_of_execution(copy, "0..496:16", "-").shared, (Cost{4, 4}));
    EXPECT_EQ(cost_of_execution(copy, "0..496:16", "-").global, (Cost{0, 0}));
}

std::string cause_for(TracedAccess access, std::string_view shared, std::string_view global = "-") {
    const CopyCost cost = cost_of_execution(access, shared, global);
    const bool is_shared = access.space == Space::shared;
    return cause_of({.access = access,
                     .cost = is_shared ? cost.shared : cost.global,
                     .worst = lanes_in(is_shared ? shared : global)});
}

TEST(TracedCause, OfSharedMemoryNamesTheStrideAndTheBank) {
    const TracedAccess load{Space::shared, TracedOp::load, 4};
    EXPECT_EQ(cause_for(load, "0..3968:128"), "a stride of 32 words: all lanes in bank 0");
    EXPECT_EQ(cause_for(load, "4..252:8"),
              "a stride of 2 words: 2-way conflict, with lanes 0, 16 in bank 1");
    EXPECT_EQ(cause_for(load, "0..60:4, 128..188:4"), "2-way conflict: lanes 0, 16 in bank 0");
    EXPECT_EQ(cause_for(load, "0, null*15, 128, null*15"), "2-way conflict: lanes 0, 16 in bank 0");
    EXPECT_EQ(cause_for({Space::shared, TracedOp::atomic, 8}, "0*16, 256*8, 512*8"),
              "lanes take turns: 16 of them update one address");
    EXPECT_EQ(cause_for(load, "0..124:4"), "");
    EXPECT_EQ(cause_for({Space::shared, TracedOp::ldmatrix, 16}, "16..3984:128"),
              "a stride of 128 bytes: all rows of a matrix in banks 4 to 7");
    EXPECT_EQ(cause_for({Space::shared, TracedOp::store, 8}, "0..3968:128"),
              "a stride of 128 bytes: all lanes of a half-warp in banks 0 to 1");
    EXPECT_EQ(cause_for({Space::shared, TracedOp::atomic, 4}, "0*32"),
              "lanes take turns: all of them update one address");
    EXPECT_EQ(cause_for({Space::shared, TracedOp::atomic, 4, Modifier::increment}, "0*32"), "");
    EXPECT_THAT(cause_for({Space::shared, TracedOp::cp_async, 16}, "0..496:16", "0..3968:128"),
                HasSubstr("the layout of its source"));
}

TEST(TracedCause, OfGlobalMemoryNamesTheStrideOrTheAlignment) {
    const TracedAccess load{Space::global, TracedOp::load, 4};
    EXPECT_EQ(cause_for(load, "-", "0..496:16"),
              "a stride of 16 bytes: a warp uses 128 of the 512 bytes in its 16 sectors");
    EXPECT_EQ(cause_for(load, "-", "4..128:4"),
              "misaligned: the warp's bytes start 4 bytes into a sector");
    EXPECT_EQ(cause_for(load, "-", "0..960:64, 4096..5056:64"),
              "irregular addresses: a warp uses 128 of the 1,024 bytes in its 32 sectors");
    EXPECT_THAT(cause_for({Space::global, TracedOp::cp_async, 16, Modifier::bypass_l1},
                          "16..512:16", "0..496:16"),
                HasSubstr("the layout of its target"));
}

TEST(TracedTally, CountsEveryExecutionThoughItKeepsFewPatterns) {
    Tally tally({});
    std::size_t room = 1000;
    for (std::int32_t first = 1000; first > 0; --first) {
        Lanes lanes{};
        for (int lane = 0; lane < warp_lanes; ++lane) {
            lanes[lane] = 4 * first + lane * (first <= 2 ? 128 : 4);
        }
        tally.add_shared(lanes, room);
        tally.add_shared(lanes, room);
    }
    EXPECT_EQ(tally.sum().cost, (Cost{2L * (998 + 2 * 32), 2000}));
    EXPECT_EQ(tally.sum().patterns.size(), few_instruction_patterns);
    EXPECT_EQ(tally.sum().patterns.back().second, 2);
    EXPECT_EQ(room, 1000 - few_instruction_patterns);
    EXPECT_EQ(lanes_text(tally.sum().worst), "4..3972:128");
}

TEST(TracedTally, KeepsManyPatternsWhileThereIsRoom) {
    Tally tally({});
    std::size_t room = most_context_patterns;
    for (std::int32_t word = 0; word < 3000; ++word) {
        Lanes lanes{};
        lanes.fill(4 * word);
        tally.add_shared(lanes, room);
    }
    EXPECT_EQ(tally.sum().patterns.size(), 2048);
}

TEST(TracedBlocks, AreAsManyAsAskedForAndSpreadOverTheGrid) {
    const auto sampled = [](std::uint64_t blocks, std::uint32_t count) {
        Integers taken;
        for (std::uint64_t block = 0; block < blocks; ++block) {
            if (tracer::is_sampled(block, blocks, count)) {
                taken.push_back(static_cast<std::int64_t>(block));
            }
        }
        return taken;
    };
    for (std::uint32_t blocks = 1; blocks < 200; ++blocks) {
        for (const std::uint32_t count : {1U, 2U, 4U, 7U, 64U, std::uint32_t{no_limit}}) {
            EXPECT_EQ(sampled(blocks, count).size(), std::min(blocks, count));
        }
    }
    // Of a grid of 32 by 32, they lie in four rows and four columns.
    EXPECT_THAT(sampled(1024, 4), ElementsAre(0, 414, 572, 986));
    EXPECT_THAT(sampled(7, 4), ElementsAre(0, 3, 4, 6));
}

TEST(TracedCopy, KeepsBothAddressesInOneWord) {
    const std::uint64_t word = tracer::copy_word(0x7f1234567890, 0x1038ffc);
    EXPECT_EQ(word & tracer::written, 0U);
    EXPECT_EQ(tracer::copy_source(word), 0x7f1234567890U);
    EXPECT_EQ(tracer::copy_target(word), 0x38ffcU);
}

}  // namespace
}  // namespace gpuprobe::test
