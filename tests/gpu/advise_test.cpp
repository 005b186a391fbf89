#include <dlfcn.h>

#include <random>

#include "gpuprobe/cuda/buffer.hpp"
#include "gpuprobe/text.hpp"
#include "tests/gpu/on_gpu.hpp"
#include "tests/gpu/tma_copy.hpp"
#include "tests/support/tiles.hpp"

namespace gpuprobe::test {
namespace {

using AdviseOnGpu = OnGpu;

TEST_F(AdviseOnGpu, HopperMeasuresEveryLayoutOfEveryExampleAsPredicted) {
    if (!hopper()) {
        GTEST_SKIP() << "a cycle for each wavefront is known from Hopper";
    }
    for (const std::string& name : files("../source/configs/tiles")) {
        const Ran ran = shell("gpuprobe advise --json ../source/configs/tiles/" + name);
        ASSERT_EQ(ran.code, 0) << name << ran.out << ran.err;
        const JsonNode advice = ran.json();
        EXPECT_EQ(advice.text("source"), "measured");
        std::vector<JsonNode> layouts = advice.items("candidates");
        layouts.push_back(advice.at("plain"));
        for (const JsonNode& layout : layouts) {
            EXPECT_LE(layout.number("largest_residual_cycles"), 0.4) << name;
            EXPECT_NEAR(layout.number("measured_cycles") / layout.number("wavefronts"), 1, 0.05);
        }
    }
}

TEST_F(AdviseOnGpu, HopperMeasuresTilesAsTypedAsPredicted) {
    if (!hopper()) {
        GTEST_SKIP() << "a cycle for each wavefront is known from Hopper";
    }
    for (const auto& [text, plain_wavefronts] : typed_tiles()) {
        write("t.json", text);
        const Ran ran = shell("gpuprobe advise --json t.json");
        ASSERT_EQ(ran.code, 0) << text << ran.out << ran.err;
        const JsonNode best = ran.json().items("candidates").at(0);
        EXPECT_NEAR(ran.json().at("plain").number("measured_cycles") / plain_wavefronts, 1, 0.05)
            << text;
        EXPECT_NEAR(best.number("measured_cycles") / best.number("wavefronts"), 1, 0.05) << text;
    }
}

TEST_F(AdviseOnGpu, ATraceEndsWithTheCommandThatCuresIt) {
    const Ran traced = shell("gpuprobe trace --out 'a b.json' -- ../traced/plain_kernels");
    ASSERT_EQ(traced.code, 0) << traced.err;
    EXPECT_THAT(traced.err, ::testing::EndsWith(" gpuprobe advise 'a b.json'\n"));
    EXPECT_THAT(shell("gpuprobe advise 'a b.json' --kernel transpose").out,
                HasSubstr("+    __shared__ float tile[32][33];"));
}

TEST_F(AdviseOnGpu, ATileTooLargeForTheGpuIsPredictedAndSaysWhy) {
    const Ran ran = shell("gpuprobe advise --tile 512x512 --element-bytes 4 --access " +
                          rows_then_columns()[1]);
    EXPECT_EQ(ran.code, 0) << ran.err;
    EXPECT_THAT(ran.out, AllOf(HasSubstr("PREDICTED"), HasSubstr("does not fit this GPU")));
}

TEST_F(AdviseOnGpu, TheExampleKernelTransposesWithTheAdvisedIndex) {
    const Ran ran = shell("gpuprobe_transpose");
    EXPECT_EQ(ran.code, 0) << ran.err;
    EXPECT_THAT(ran.out, HasSubstr(R"("kernel": "advised")"));
}

CUtensorMap tensor_map(const Tile& tile, const TmaMode& mode, void* tensor) {
    void* const symbol = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuTensorMapEncodeTiled");
    // NOLINTNEXTLINE(*-reinterpret-cast): dlsym has no other way
    const auto encode = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(symbol);
    const std::map<int, CUtensorMapDataType> types{{1, CU_TENSOR_MAP_DATA_TYPE_UINT8},
                                                   {2, CU_TENSOR_MAP_DATA_TYPE_UINT16},
                                                   {4, CU_TENSOR_MAP_DATA_TYPE_UINT32},
                                                   {8, CU_TENSOR_MAP_DATA_TYPE_UINT64}};
    const std::map<std::string, CUtensorMapSwizzle> swizzles{
        {"CU_TENSOR_MAP_SWIZZLE_NONE", CU_TENSOR_MAP_SWIZZLE_NONE},
        {"CU_TENSOR_MAP_SWIZZLE_32B", CU_TENSOR_MAP_SWIZZLE_32B},
        {"CU_TENSOR_MAP_SWIZZLE_64B", CU_TENSOR_MAP_SWIZZLE_64B},
        {"CU_TENSOR_MAP_SWIZZLE_128B", CU_TENSOR_MAP_SWIZZLE_128B}};
    const std::array sizes{static_cast<cuuint64_t>(tile.cols), static_cast<cuuint64_t>(tile.rows)};
    const auto pitch = static_cast<cuuint64_t>(tile.row_bytes());
    const std::array box{static_cast<cuuint32_t>(mode.box_cols),
                         static_cast<cuuint32_t>(tile.rows)};
    const std::array<cuuint32_t, 2> steps{1, 1};
    CUtensorMap map{};
    EXPECT_EQ(
        encode(&map, types.at(tile.element_bytes), 2, tensor, sizes.data(), &pitch, box.data(),
               steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzles.at(mode.name()),
               CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        CUDA_SUCCESS);
    return map;
}

/// The bytes of the tile that TMA does not put where the candidate's index says.
int misplaced_bytes(const Tile& tile, const Candidate& candidate, const TmaMode& mode,
                    int base_bytes) {
    std::vector<std::uint8_t> tensor(static_cast<std::size_t>(tile.rows) * tile.row_bytes());
    std::ranges::generate(tensor, std::mt19937(1));
    DeviceBuffer<std::uint8_t> in;
    DeviceBuffer<std::uint8_t> out;
    in.upload(tensor);
    const auto room = static_cast<int>(std::ssize(tensor) + candidate.layout.extra_bytes);
    cuda_check(kernels::launch_tma_copy(
                   tensor_map(tile, mode, in.data()),
                   {mode.boxes, mode.box_cols, tile.rows * tile.row_bytes() / mode.boxes,
                    mode.box_stride_bytes, base_bytes, room},
                   out.zeroed(room)),
               "launch_tma_copy");
    const std::vector<std::uint8_t> shared = out.download(room);
    int misplaced = 0;
    for (int byte = 0; byte < std::ssize(tensor); ++byte) {
        const int element = candidate.indices[byte / tile.element_bytes];
        const int place = element * tile.element_bytes + byte % tile.element_bytes;
        misplaced += shared.at(place) != tensor[byte] ? 1 : 0;
    }
    return misplaced;
}

TEST_F(AdviseOnGpu, TmaWritesEachModeWhereItsIndexSaysAndNeedsItsAlignment) {
    if (!hopper()) {
        GTEST_SKIP() << "it needs TMA";
    }
    int modes = 0;
    for (const Tile tile : std::vector<Tile>{{128, 64, 2},
                                             {64, 128, 2},
                                             {128, 64, 1},
                                             {16, 32, 1},
                                             {32, 48, 4},
                                             {13, 32, 8},
                                             {21, 24, 2},
                                             {5, 32, 4}}) {
        const Advice advice =
            advise(tile_task(tile, {"load,row=0,col=0"}, {{"constraint", "tma"}}));
        for (const Candidate& one : advice.candidates) {
            SCOPED_TRACE(one.layout.name + ": " + one.layout.index);
            const TmaMode mode = one.layout.tma.value_or(TmaMode{});
            EXPECT_EQ(misplaced_bytes(tile, one, mode, mode.alignment_bytes), 0);
            if (mode.swizzle_bytes > 0) {
                EXPECT_GT(misplaced_bytes(tile, one, mode, mode.alignment_bytes / 2), 0);
            }
            ++modes;
        }
    }
    EXPECT_EQ(modes, 26);
}

}  // namespace
}  // namespace gpuprobe::test
