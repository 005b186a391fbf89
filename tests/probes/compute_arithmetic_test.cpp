#include <bit>
#include <set>

#include "gpuprobe/model/peaks.hpp"
#include "gpuprobe/model/small_float.hpp"
#include "probes/compute/pipeline_arithmetic.hpp"
#include "probes/compute/resident_blocks.hpp"
#include "probes/compute/tensor_shapes.hpp"
#include "tests/support/support.hpp"

/// The host's side of the compute kernels: what it expects of them, and how it reads their clocks.
namespace gpuprobe::compute {
namespace {

using kernels::Body;
using kernels::Span;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(SmallFloat, HasTheBitsOfEachFormat) {
    EXPECT_EQ(f16_format.encode(1), 0x3C00);
    EXPECT_EQ(f16_format.encode(-65504), 0xFBFF);
    EXPECT_EQ(f16_format.encode(0x1p-24), 1);
    EXPECT_EQ(f16_format.encode(0), 0);
    EXPECT_EQ(bf16_format.encode(-2), 0xC000);
    EXPECT_EQ(e4m3_format.encode(448), 0x7E);
    EXPECT_EQ(f32_format.encode(0.1), std::bit_cast<std::uint32_t>(0.1F));
}

TEST(SmallFloat, EveryHalfComesBackAndTiesGoToEven) {
    for (std::uint32_t bits = 0; bits < 0x7BFF; ++bits) {
        const double value = f16_format.decode(bits);
        ASSERT_EQ(f16_format.encode(-value), bits | 0x8000U);
        ASSERT_EQ(f16_format.encode((value + f16_format.decode(bits + 1)) / 2), bits + bits % 2);
    }
}

TEST(PipelineArithmetic, AnIterationMoreOrAWrongBitShows) {
    for (int index = 0; index <= static_cast<int>(Operation::barrier); ++index) {
        const auto operation = static_cast<Operation>(index);
        const std::uint64_t last_places = operation == Operation::exp2 ? 16 : 0;
        SCOPED_TRACE(index);
        EXPECT_THAT(pipeline_starts(operation), Not(Contains(0)));
        for (const Body body : {Body::shorter, Body::wide}) {
            const auto lanes = pipeline_results(operation, body, 8);
            EXPECT_TRUE(results_agree(lanes, lanes, 0));
            // exp2 settles on the x that is 2 to the power of -x.
            EXPECT_EQ(results_agree(lanes, pipeline_results(operation, body, 9), last_places),
                      operation == Operation::exp2);
            auto threads = lanes;
            threads.insert(threads.end(), lanes.begin(), lanes.end());
            threads.back() ^= 64U;
            EXPECT_FALSE(results_agree(lanes, threads, last_places));
        }
    }
}

TEST(TensorArithmetic, OperandsHaveNoZeroAndResultsTellThreadsAndIterationsApart) {
    for (const TensorShape& shape : tensor_shapes()) {
        SCOPED_TRACE(name_of(shape.dtype) + " " + shape.name);
        EXPECT_THAT(tensor_operand(shape, 8, false).elements, Not(Contains(0)));
        const auto results = tensor_results(shape, Body::wide, 2);
        EXPECT_EQ(std::set(results.begin(), results.end()).size(), 32 * shape.warps);
        EXPECT_NE(results, tensor_results(shape, Body::wide, 1));
    }
}

Device with_capability(const std::string& compute_capability) {
    Device device;
    device.compute_capability = compute_capability;
    return device;
}

Strings runnable_on(const std::string& compute_capability) {
    Strings names;
    for (const TensorShape& shape : tensor_shapes()) {
        if (shape.obstacle(with_capability(compute_capability)).empty()) {
            names.push_back(name_of(shape.dtype) + " " + shape.name);
        }
    }
    return names;
}

TEST(TensorShapes, AGpuThatLacksAnInstructionIsToldWhy) {
    const std::size_t fp8 = kernels::has_fp8_mma ? 1 : 0;
    EXPECT_THAT(runnable_on("7.5"), ElementsAre("f16 m16n8k8"));
    EXPECT_EQ(runnable_on("8.6").size(), 8 + 4);
    EXPECT_EQ(runnable_on("8.9").size(), 8 + 4 + fp8);
    EXPECT_EQ(runnable_on("9.0").size(), 8 + 4 + 5 * (6 + 6 + 3) + fp8);
    EXPECT_EQ(runnable_on("12.0").size(), 8 + 4 + fp8);
    EXPECT_EQ(tensor_shapes()[1].obstacle(with_capability("7.5")),
              "needs compute capability 8.0, and this GPU has 7.5 (not applicable)");
    EXPECT_THAT(tensor_shapes().back().obstacle(with_capability("10.0")),
                HasSubstr("only compute capability 9.0"));
}

TEST(Peaks, AreMissingForAnArchitectureThatIsNotListed) {
    EXPECT_EQ(peak_tensor_flops_per_cycle(with_capability("9.0"), "e4m3"), 8192);
    EXPECT_EQ(peak_tensor_flops_per_cycle(with_capability("8.0"), "tf32"), 1024);
    EXPECT_TRUE(is_missing(peak_fma_flops_per_cycle(with_capability("13.0"), "f32")));
    EXPECT_TRUE(is_missing(peak_fma_flops_per_cycle(with_capability("99999999999999"), "f32")));
}

TEST(Spans, GiveTheMedianBlockTheWholeTimeAndTheClock) {
    const std::vector<Span> spans{
        {{0, 10}, {200, 110}, 0}, {{50, 20}, {260, 125}, 1}, {{0, 0}, {900, 450}, 2}};
    const Sample sample = span_sample(spans);
    EXPECT_EQ(sample.value, 210);
    EXPECT_DOUBLE_EQ(std::any_cast<double>(sample.detail), 450e-6);
    EXPECT_EQ(sample.mhz, 2000);
}

TEST(Spans, ShowHowManyBlocksWereResidentAndLeaveTheTailOut) {
    std::vector<Span> spans;
    for (std::uint32_t sm = 0; sm < 3; ++sm) {
        // Three at a time, each for 600 cycles, and a last one alone. Each SM has its own clock.
        for (std::uint64_t block = 0; block < 7; ++block) {
            const std::uint64_t start = block / 3 * 600 + std::uint64_t{5000} * sm;
            spans.push_back({{start, 0}, {start + 600, 0}, sm});
        }
    }
    EXPECT_EQ(residence_of(spans).blocks, 3);
    EXPECT_EQ(residence_of(spans).cycles_per_block, 200);
}

}  // namespace
}  // namespace gpuprobe::compute
