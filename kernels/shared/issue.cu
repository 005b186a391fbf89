#include "kernels/common/timers.cuh"
#include "kernels/shared/access.cuh"

namespace gpuprobe::kernels {
namespace {

// The last warp to finish varies by some 100 cycles, which is under 1% of this difference.
constexpr int short_rounds = 2;
constexpr int long_rounds = 34;

template <Instruction Op, int Width>
__global__ void __launch_bounds__(32 * saturating_warps, 1)
    shared_issue(PatternLaunch launch, Sampling sampling, PatternTiming* timings,
                 std::uint32_t zero) {
    const std::uint32_t base = fill_with_addresses(launch.used_bytes);
    const int lane = static_cast<int>(threadIdx.x % 32);
    for (int pattern = blockIdx.x; pattern < launch.patterns; pattern += gridDim.x) {
        std::int32_t offset = launch.offsets[32 * pattern + lane];
        const bool active = takes_part<Op>(offset);
        const std::uint32_t tag = ~static_cast<std::uint32_t>(pattern);
        std::uint32_t address = base + max(offset, 0);
        char* const source = &launch.sources[blockIdx.x * source_bytes + lane * Width];
        if constexpr (Op == Instruction::copy) {
            const uint4 value = counting_from<Op>(address ^ tag);
            memcpy(source, &value, Width);
        }

        // Schedulers favour some warps, so no warp's own interval tells the SM's rate. The
        // barriers put all the work of all warps between the two readings.
        const auto time_burst = [&](int rounds) {
            __syncthreads();
            const std::uint64_t start = read_cycles();
            __syncthreads();
            if (active) {
                address = burst<Op, Width>(address, rounds, tag, zero, source);
            }
            // As the barrier's operand, the address makes it wait for the warp's last access.
            __syncthreads_or(address == zero - 2);
            return cycles_since(start);
        };

        Slope slope{(long_rounds - short_rounds) * accesses_per_round * saturating_warps};
#pragma unroll 1
        while (__syncthreads_or(threadIdx.x == 0 && slope.wants_more(sampling))) {
            const Ticks shorter = time_burst(short_rounds);
            const Ticks longer = time_burst(long_rounds);
            slope.add(shorter, longer);
        }
        if (active) {
            const std::uint32_t seen = read_back<Op, Width>(address, tag) - base;
            offset = offset < 0 ? offset : seen;
        }
        const std::uint32_t checksum = warp_sum(lane_checksum(lane, offset));
        if (threadIdx.x == 0) {
            timings[pattern] = {slope.cost(), slope.spread(), slope.samples, checksum};
        }
    }
}

}  // namespace

cudaError_t launch_issue(const PatternLaunch& launch, Sampling sampling, PatternTiming* timings) {
    return with_instruction(launch, [&]<Instruction Op, int Width>() {
        if constexpr (Op == Instruction::linked_load) {
            return cudaErrorInvalidValue;
        } else {
            return start(shared_issue<Op, Width>, launch, saturating_warps, sampling, timings);
        }
    });
}

}  // namespace gpuprobe::kernels
