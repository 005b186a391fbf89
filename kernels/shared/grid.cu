#include "kernels/common/timers.cuh"
#include "kernels/shared/access.cuh"

namespace gpuprobe::kernels {
namespace {

template <Instruction Op, int Width>
__global__ void __launch_bounds__(32 * saturating_warps, 1)
    shared_grid(PatternLaunch launch, int visits, int rounds, GridReport* report,
                std::uint32_t zero) {
    const std::uint32_t base = fill_with_addresses(launch.used_bytes);
    const int lane = static_cast<int>(threadIdx.x % 32);
    const int warp = static_cast<int>(threadIdx.x / 32);
    const auto offset_at = [&](int visit) {
        return launch.offsets[32 * (visit % launch.patterns) + lane];
    };
    constexpr std::uint32_t tag = ~0U;
    std::uint32_t checksum = 0;
    std::int32_t next = offset_at(warp);

    const std::uint64_t start_ns = read_nanoseconds();
    const std::uint64_t start_cycles = read_cycles();
    // What a visit costs besides its burst is the same for any `rounds`, so the slope cancels it.
#pragma unroll 1
    for (int visit = warp; visit < visits; visit += saturating_warps) {
        const std::int32_t offset = next;
        next = offset_at(visit + saturating_warps);
        if (offset >= 0) {
            const std::uint32_t address = burst<Op, Width>(base + offset, rounds, tag, zero);
            checksum += lane_checksum(lane, read_back<Op, Width>(address, tag) - base);
        }
    }
    __syncthreads();
    const std::uint64_t ns = read_nanoseconds() - start_ns;
    const Ticks cycles = cycles_since(start_cycles);

    checksum = warp_sum(checksum);
    if (lane == 0) {
        atomicAdd(&report->checksum, checksum);
    }
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        report->cycles = cycles;
        report->ns = static_cast<std::uint32_t>(ns);
    }
}

}  // namespace

cudaError_t launch_grid(const PatternLaunch& launch, int visits, int rounds, GridReport* report) {
    return with_instruction(launch, [&]<Instruction Op, int Width>() {
        if constexpr (Op > Instruction::ldmatrix ||
                      Width < (Op == Instruction::ldmatrix ? 16 : 4)) {
            return cudaErrorInvalidValue;
        } else {
            return start(shared_grid<Op, Width>, launch, saturating_warps, visits, rounds, report);
        }
    });
}

}  // namespace gpuprobe::kernels
