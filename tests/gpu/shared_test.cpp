#include <map>
#include <random>

#include "gpuprobe/lanes.hpp"
#include "gpuprobe/text.hpp"
#include "tests/gpu/on_gpu.hpp"

namespace gpuprobe::test {
namespace {

class SharedOnGpu : public OnGpu {
  protected:
    [[nodiscard]] Table timed(Access access, const Patterns& patterns) const {
        Strings texts;
        std::ranges::transform(patterns, std::back_inserter(texts), lanes_text);
        write("spec.json", R"({"probe": "shared_access_pattern", "params": {"lanes": ")" +
                               join(texts, ";") + "\"}}");
        return measured("spec.json --set op=" + name_of(access.op) +
                        " --set width=" + std::to_string(access.width_bytes))
            .table;
    }
};

TEST_F(SharedOnGpu, CalibrationPassesAndSoDoItsFiles) {
    const Ran ran = shell("gpuprobe calibrate --out o");
    EXPECT_EQ(ran.code, 0) << ran.out << ran.err;
    EXPECT_EQ(shell(hopper() ? "gpuprobe check o --strict" : "gpuprobe check o").code, 0);
    const Result stride = result("o/shared_bank_conflict_stride.json");
    EXPECT_THAT(checks_with(stride, Verdict::pass), Contains("shared.timers_agree"));
    EXPECT_GT(stride.health.clock_mhz, 100);
}

TEST_F(SharedOnGpu, TheDefaultSweepIsExplainedInEveryCell) {
    const Table table = measured(sweep_probe).table;
    ASSERT_EQ(table.rows(), 16384);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        ASSERT_LE(std::abs(table.numbers("residual_cycles")[row]), 0.25);
        ASSERT_NEAR(table.numbers("measured_wavefronts")[row],
                    table.numbers("wavefronts_mean")[row], 0.125);
    }
    EXPECT_EQ(without_exit(shell("gpuprobe check x.json --json").out), read_text(path("x.json")));
}

TEST_F(SharedOnGpu, EventsSeeTheSameRidgesInThePublishedSetUp) {
    const Table table =
        measured(
            "../source/configs/examples/published_phase_sweep.json --set timer=event "
            "--set period=31..33,64 --set stride=31,32,62,63")
            .table;
    EXPECT_EQ(table.texts("ridge")[row_at(table, "period=64 stride=63")], "period_minus_1");
    EXPECT_NEAR(number_at(table, "period=64 stride=63", "event_ms") /
                    number_at(table, "period=32 stride=31", "event_ms"),
                28.0 / 24, 0.03);
    EXPECT_TRUE(std::ranges::all_of(table.numbers("latency_cycles"), is_missing));
}

TEST_F(SharedOnGpu, AnyPadWarpsSpanPhasesAndSeedAreExplained) {
    const Result result =
        measured(std::string(sweep_probe) +
                 " --set period=1..40 --set stride=0..40 --set pad=3 --set warps=5"
                 " --set span=1001 --set phases=77 --set seed=9");
    EXPECT_THAT(checks_with(result, Verdict::pass), Contains("shared.load4.latency_cycles.law"));
}

TEST_F(SharedOnGpu, HopperRepeatsTheReferencePatterns) {
    if (!hopper()) {
        GTEST_SKIP() << "the reference is from Hopper";
    }
    std::map<std::pair<Op, int>, std::vector<ReferencePattern>> by_access;
    for (const char* file : {"shared_patterns.csv", "narrow_and_stmatrix_patterns.csv"}) {
        for (const ReferencePattern& pattern : reference_patterns(file)) {
            by_access[{pattern.access.op, pattern.access.width_bytes}].push_back(pattern);
        }
    }
    for (const auto& [access, references] : by_access) {
        Patterns patterns;
        std::ranges::transform(references, std::back_inserter(patterns), &ReferencePattern::lanes);
        const Table table = timed(references[0].access, patterns);
        for (std::size_t row = 0; row < references.size(); ++row) {
            EXPECT_NEAR(table.numbers("issue_cycles")[row], table.numbers("wavefronts")[row], 0.25);
            if (access.first == Op::load) {
                EXPECT_NEAR(table.numbers("latency_cycles")[row], references[row].latency_cycles,
                            0.25);
            }
        }
    }
}

TEST_F(SharedOnGpu, HopperTimesEveryInstructionAsTheModelSays) {
    if (!hopper()) {
        GTEST_SKIP() << "a cycle for each wavefront is known from Hopper";
    }
    std::vector<Access> accesses{
        {Op::atomic, 4}, {Op::atomic, 8}, {Op::cp_async, 4}, {Op::cp_async, 8}, {Op::cp_async, 16}};
    for (auto op = static_cast<std::size_t>(Op::ldmatrix_x1); op < names_of<Op>.size(); ++op) {
        accesses.push_back({static_cast<Op>(op), 16});
    }
    std::mt19937 random(7);
    for (const Access access : accesses) {
        Patterns patterns(200);
        for (Lanes& lanes : patterns) {
            const auto step = access.width_bytes << (random() % 4);
            const auto slots = 1U << (random() % 9);
            const bool idles = takes_turns(access.op) && random() % 4 == 0;
            std::ranges::generate(lanes, [&] {
                return idles && random() % 2 == 0 ? idle_lane
                                                  : static_cast<int>(random() % slots) * step;
            });
        }
        const Table table = timed(access, patterns);
        for (std::size_t row = 0; row < patterns.size(); ++row) {
            // The probe's own law bounds a light copy.
            if (access.op != Op::cp_async || table.numbers("bank_passes")[row] >= 4) {
                EXPECT_NEAR(table.numbers("issue_cycles")[row], table.numbers("wavefronts")[row],
                            0.25)
                    << access_text(access) << ": " << table.texts("lanes")[row];
            }
        }
    }
}

TEST_F(SharedOnGpu, AnIndexExpressionIsMeasuredAtEveryWidth) {
    const Table table = measured(std::string(pattern_probe) +
                                 " --set 'index=lane*i' --set steps=34 --set width=1,2,4,8,16")
                            .table;
    const auto cycles = [&](const std::string& row) {
        return number_at(table, "op=load " + row, "issue_cycles");
    };
    EXPECT_GT(cycles("width=4 pattern=32"), 8 * cycles("width=4 pattern=33"));
    EXPECT_NEAR(cycles("width=1 pattern=32"), cycles("width=4 pattern=8"), 0.4);
}

TEST_F(SharedOnGpu, MorePatternsThanOneLaunchHoldsKeepTheirOrder) {
    std::mt19937 random(3);
    Patterns patterns(3000);
    for (Lanes& lanes : patterns) {
        const auto step = 4 << (random() % 6);
        std::ranges::generate(lanes, [&] { return static_cast<int>(random() % 64) * step; });
    }
    const Table table = timed({Op::load, 4}, patterns);
    for (std::size_t row = 0; row < patterns.size(); ++row) {
        ASSERT_EQ(table.texts("lanes")[row], lanes_text(patterns[row]));
        ASSERT_LE(std::abs(table.numbers("latency_residual_cycles")[row]), 0.25);
    }
}

TEST_F(SharedOnGpu, TheLastWordOfSharedMemoryIsMeasuredAndTheNextIsARowOfNulls) {
    const auto bytes = shell("gpuprobe devices --json")
                           .json()
                           .items("devices")[0]
                           .integer("shared_bytes_per_block");
    Patterns patterns(4);
    patterns[2].fill(static_cast<int>(bytes) - 4);
    patterns[3].fill(static_cast<int>(bytes));
    const Table table = timed({Op::load, 4}, patterns);
    EXPECT_NEAR(table.numbers("latency_cycles")[2], table.numbers("latency_cycles")[0], 0.25);
    EXPECT_TRUE(is_missing(table.numbers("latency_cycles")[3]));
    EXPECT_THAT(table.texts("reason")[3], HasSubstr("of shared memory"));
}

TEST_F(SharedOnGpu, CellsTooLargeAreLeftOutAndAllOfThemExit3) {
    const Table table =
        measured(std::string(sweep_probe) + " --set period=32 --set stride=31,60000,32").table;
    EXPECT_EQ(std::ranges::count_if(table.numbers("latency_cycles"), is_missing), 1);
    EXPECT_EQ(shell("gpuprobe run shared_padding_phase_sweep --set stride=60000").code, 3);
}

TEST_F(SharedOnGpu, ADeviceThatIsNotThereExits3) {
    const Ran ran = shell("gpuprobe run shared_pad_effect --device 999");
    EXPECT_EQ(ran.code, 3);
    EXPECT_THAT(ran.err, HasSubstr("there is no device 999"));
}

}  // namespace
}  // namespace gpuprobe::test
