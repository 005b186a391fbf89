#include "kernels/common/timers.cuh"
#include "kernels/shared/access.cuh"

namespace gpuprobe::kernels {
namespace {

constexpr int short_chain = 4;
constexpr int long_chain = 20;

struct ChainEnd {
    std::uint32_t address;
    Ticks cycles;
};

/// `Length` dependent accesses, ending in an instruction that waits for the last. A clock reading
/// straight after a load would wait for it, or not, by the registers that the two happen to share.
template <Instruction Op, int Width, int Length>
__device__ __forceinline__ std::uint32_t chain(std::uint32_t address, std::uint32_t zero) {
#pragma unroll
    for (int i = 0; i < Length; ++i) {
        address = step<Op, Width>(address, zero);
    }
    return is_direct<Op, Width> ? link(address, zero, zero) : address;
}

#if __CUDA_ARCH__ == 1100
// With fewer, ptxas stalls a cycle longer at the start of one chain than of the other.
constexpr int lead_accesses = 3;
#else
constexpr int lead_accesses = 1;
#endif

// Not inlined, or ptxas would schedule one chain's arithmetic into the next one's timed region.
template <Instruction Op, int Width, int Length>
__device__ __noinline__ ChainEnd time_chain(std::uint32_t address, std::uint32_t zero) {
    // Both readings follow a chain, so the interval is `Length` latencies and a constant.
    address = chain<Op, Width, lead_accesses>(address, zero);
    const std::uint64_t start = read_cycles();
    address = chain<Op, Width, Length>(address, zero);
    return {address, cycles_since(start)};
}

template <Instruction Op, int Width>
__global__ void __launch_bounds__(32) shared_latency(PatternLaunch launch, Sampling sampling,
                                                     PatternTiming* timings, std::uint32_t zero) {
    const std::uint32_t base = fill_with_addresses(launch.used_bytes);
    const int lane = static_cast<int>(threadIdx.x);
    for (int pattern = blockIdx.x; pattern < launch.patterns; pattern += gridDim.x) {
        std::int32_t offset = launch.offsets[32 * pattern + lane];
        const int first_active = __ffs(__ballot_sync(all_lanes, offset >= 0)) - 1;
        Slope slope{long_chain - short_chain};
        if (takes_part<Op>(offset)) {
            std::uint32_t address = base + max(offset, 0);
#pragma unroll 1
            while (slope.wants_more(sampling)) {
                const ChainEnd shorter = time_chain<Op, Width, short_chain>(address, zero);
                const ChainEnd longer = time_chain<Op, Width, long_chain>(shorter.address, zero);
                slope.add(shorter.cycles, longer.cycles);
                address = longer.address;
            }
            const std::uint32_t seen = read_back<Op, Width>(address, 0) - base;
            offset = offset < 0 ? offset : seen;
        }
        const std::uint32_t checksum = warp_sum(lane_checksum(lane, offset));
        if (lane == first_active) {
            timings[pattern] = {slope.cost(), slope.spread(), slope.samples, checksum};
        }
    }
}

}  // namespace

cudaError_t launch_latency(const PatternLaunch& launch, Sampling sampling, PatternTiming* timings) {
    return with_instruction(launch, [&]<Instruction Op, int Width>() {
        if constexpr (writes<Op>) {
            return cudaErrorInvalidValue;
        } else {
            return start(shared_latency<Op, Width>, launch, 1, sampling, timings);
        }
    });
}

}  // namespace gpuprobe::kernels
