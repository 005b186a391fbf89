#include "kernels/launch/offsets.hpp"

#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

template <RoundWork Work>
__global__ void launch_offset(Rounds rounds) {
    constexpr int chains = Work == RoundWork::independent_alu ? 8 : 1;
    const TimedLoop& loop = rounds.loop;
    const unsigned warp = threadIdx.x / 32;
    std::uint64_t* const clocks =
        rounds.clocks + std::size_t{blockIdx.x * round_warps + warp} * most_rounds;
    float sums[chains];
#pragma unroll
    for (int i = 0; i < chains; ++i) {
        sums[i] = static_cast<float>(i + threadIdx.x % 2);  // or the chains would be merged
    }
    const Stamp start = read_stamp();
    // The first pass loads the code.
#pragma unroll 1
    for (int pass = 0; pass < 2; ++pass) {
        const std::uint32_t late = __syncthreads_or(pass) * (warp / 4) * rounds.offset_cycles;
        for (const std::uint64_t first = read_cycles(); cycles_since(first) < late;) {
        }
#pragma unroll 1
        for (int round = 0; round < (pass == 0 ? 1 : rounds.rounds); ++round) {
            // A reading of the clock runs on past a plain barrier.
            if (Work != RoundWork::barrier || round == 0 || __syncthreads_or(1) != 0) {
                clocks[round] = read_cycles();
            }
#pragma unroll 1
            for (int left = loop.count; left > 0; --left) {
#pragma unroll
                for (int i = 0; i < round_fmas; ++i) {
                    sums[i % chains] = fmaf(rounds.one, rounds.one, sums[i % chains]);
                }
            }
        }
    }
    if (is_first_after_all()) {
        loop.spans[blockIdx.x] = {start, read_stamp(), read_smid()};
    }
    std::uint64_t total = 0;
#pragma unroll
    for (int i = 0; i < chains; ++i) {
        total += __float2uint_rn(sums[i]) - i - threadIdx.x % 2;
    }
    store_result(loop, total);
}

}  // namespace

cudaError_t launch_rounds(const Rounds& rounds) {
    void (*const kernels[])(Rounds) = {launch_offset<RoundWork::dependent_alu>,
                                       launch_offset<RoundWork::independent_alu>,
                                       launch_offset<RoundWork::barrier>};
    const TimedLoop& loop = rounds.loop;
    return launch_blocks(kernels[static_cast<int>(rounds.work)], loop.blocks, 32 * round_warps,
                         loop.shared_bytes, rounds);
}

}  // namespace gpuprobe::kernels
