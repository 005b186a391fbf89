#include "gpuprobe/model/occupancy.hpp"

#include <cuda_occupancy.h>
#include <cuda_runtime_api.h>

#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

/// By the toolkit's own calculator, which has its own limits of blocks and units of allocation.
std::optional<int> toolkit_blocks(const SmResources& sm, const BlockNeeds& block) {
    cudaOccDeviceProp gpu;
    gpu.computeMajor = sm.sm / 10;
    gpu.computeMinor = sm.sm % 10;
    gpu.maxThreadsPerBlock = 1024;
    gpu.maxThreadsPerMultiprocessor = 32 * sm.warps;
    gpu.regsPerBlock = gpu.regsPerMultiprocessor = 65536;
    gpu.warpSize = 32;
    gpu.numSms = 1;
    gpu.sharedMemPerBlock = 48 << 10;
    gpu.sharedMemPerMultiprocessor = sm.shared_bytes;
    gpu.sharedMemPerBlockOptin = sm.shared_bytes_per_block();
    gpu.reservedSharedMemPerBlock = sm.reserved_bytes();
    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = 1024;
    kernel.numRegs = block.registers;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    kernel.maxDynamicSharedSizeBytes = sm.shared_bytes_per_block();
    const cudaOccDeviceState state;
    cudaOccResult result{};
    const cudaOccError status = cudaOccMaxActiveBlocksPerMultiprocessor(
        &result, &gpu, &kernel, &state, block.threads, block.shared_bytes);
    return status == CUDA_OCC_SUCCESS ? std::optional(result.activeBlocksPerMultiprocessor)
                                      : std::nullopt;
}

void expect_the_toolkits_blocks(const SmResources& sm) {
    for (int registers = 1; registers <= 255; ++registers) {
        for (const int threads : {1, 32, 33, 96, 128, 160, 256, 416, 704, 1024}) {
            for (const int shared :
                 {0, 1, 3073, 7000, 32 << 10, 50'000, sm.shared_bytes_per_block()}) {
                const BlockNeeds block{registers, threads, shared};
                ASSERT_EQ(occupancy_of(sm, block).blocks, toolkit_blocks(sm, block))
                    << "sm_" << sm.sm << ": " << registers << " " << threads << " " << shared;
            }
        }
    }
}

TEST(OccupancyModel, AgreesWithTheToolkitsCalculator) {
    for (const SmResources& sm : known_sm_resources()) {
        if (sm.sm <= 90 || CUDART_VERSION >= 13000) {
            expect_the_toolkits_blocks(sm);
        }
    }
}

TEST(OccupancyModel, PredictsBlocksTheLimitAndTheNextStepWithoutAGpu) {
    const Result result =
        predicted(occupancy_probe, {"registers=168", "threads=384", "shared_bytes=100KiB"});
    EXPECT_THAT(result.table.numbers("model_blocks"), ElementsAre(1));
    EXPECT_THAT(result.table.texts("model_limited_by"), ElementsAre("registers"));
    EXPECT_EQ(number_of(finding(result, "occupancy"), "more_at_registers"), 80);
    const Result ampere = predicted(
        occupancy_probe, {"arch=86", "registers=32", "threads=128", "shared_bytes=50KiB"});
    EXPECT_THAT(ampere.table.texts("model_limited_by"), ElementsAre("shared"));
    EXPECT_EQ(number_of(finding(ampere, "occupancy"), "more_at_shared_bytes"), 49 << 10);
}

TEST(OccupancyModel, ExplainsTheBlockThatWasAskedForAndNamesEveryNeedThatMustFall) {
    const auto text = [](const Strings& sets) {
        return finding(predicted(occupancy_probe, sets), "occupancy").text;
    };
    EXPECT_THAT(text({"registers=64", "threads=256"}),
                HasSubstr("4 blocks of 256 threads with 64 registers and no shared memory"));
    EXPECT_THAT(text({"registers=64", "threads=256", "shared_bytes=48KiB"}),
                HasSubstr("at most 48 registers and 45,568 bytes of shared memory"));
    EXPECT_THAT(text({"registers=32", "threads=1024", "shared_bytes=100KiB"}),
                Not(HasSubstr("would hold more")));
    EXPECT_THAT(text({"registers=255", "threads=1024"}), HasSubstr("cannot launch"));
}

TEST(OccupancyModel, ABlockThatFitsNoSmHasNone) {
    const Table table =
        predicted(occupancy_probe, {"registers=255", "threads=256,288", "shared_bytes=0"}).table;
    EXPECT_THAT(table.numbers("model_blocks"), ElementsAre(1, 0));
}

TEST(OccupancyModel, AMeasurementThatOnlyTheRuntimeAgreesWithFails) {
    const Result wrong =
        scaled(scaled(recording(occupancy_probe), "resident_blocks", 2, "threads=1024"),
               "api_blocks", 2, "threads=1024");
    EXPECT_THAT(checks_with(rechecked(wrong), Verdict::fail),
                Contains("compute.occupancy.as_the_model_says"));
}

}  // namespace
}  // namespace gpuprobe::test
