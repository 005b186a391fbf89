#include "kernels/warp/race.hpp"

#include "kernels/common/loads.cuh"
#include "kernels/common/timers.cuh"

namespace gpuprobe::kernels {
namespace {

/// x * 1 + 1 counts its own executions exactly. The first 1 is a kernel argument, or this would be
/// an addition.
struct FmaChain {
    float value;
    float one;

    __device__ void advance() {
        asm volatile("fma.rn.f32 %0, %0, %1, 0f3f800000;" : "+f"(value) : "f"(one));
    }
    [[nodiscard]] __device__ std::uint32_t end() const { return static_cast<std::uint32_t>(value); }
};

struct SharedChain {
    std::uint32_t address;
    std::uint32_t base;

    __device__ void advance() {
        asm volatile("ld.volatile.shared.u32 %0, [%0];" : "+r"(address)::"memory");
    }
    [[nodiscard]] __device__ std::uint32_t end() const { return address - base; }
};

struct GlobalChain {
    std::uint64_t address;
    std::uint64_t base;

    __device__ void advance() {
        asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(address)::"memory");
    }
    [[nodiscard]] __device__ std::uint32_t end() const {
        return static_cast<std::uint32_t>(address - base);
    }
};

struct Scratch {
    std::uint32_t table[32 * shared_rows];
    std::uint64_t start;
};

/// Unlike __syncthreads, warps may reach it from different places in the code.
__device__ __forceinline__ void meet() {
    asm volatile("barrier.sync 0;" ::: "memory");
}

struct Context {
    std::uint32_t budget_cycles;
    bool curve;
    volatile std::uint64_t* start;
    WarpReport* report;

    /// One reading of the clock for the whole block.
    [[nodiscard]] __device__ std::uint64_t start_together() const {
        meet();
        if (threadIdx.x == 0) {
            *start = read_cycles();
        }
        meet();
        return *start;
    }
};

/// The first pass has no budget. Its one step brings the loop into the instruction cache.
constexpr std::uint32_t passes = 2;

template <int Chains, class MakeChain>
__device__ __forceinline__ void run(const Context& context, MakeChain make_chain) {
    decltype(make_chain(0)) chains[Chains];
#pragma unroll
    for (int i = 0; i < Chains; ++i) {
        chains[i] = make_chain(i);
    }
    const std::uint32_t lane = threadIdx.x % 32;
    std::uint32_t begun = 0;
    std::uint32_t last_cycles = 0;
#pragma unroll 1
    for (std::uint32_t pass = 0; pass < passes; ++pass) {
        const std::uint32_t budget = pass * context.budget_cycles;
        // Each lane counts to a deadline of its own, so counting is all that the curve needs.
        const std::uint32_t deadline = context.curve ? budget * (lane + 1) / 32 : budget;
        const std::uint64_t start = context.start_together();
        Ticks cycles = 0;
#pragma unroll 1
        do {
            // Read before the step and used after it, so that no operation waits for the clock.
            cycles = cycles_since(start);
#pragma unroll
            for (int i = 0; i < operations_per_step; ++i) {
                chains[i % Chains].advance();
            }
            // In C++ this takes two more instructions.
            asm("{ .reg .pred p; setp.lt.u32 p, %2, %3; @p add.u32 %0, %0, 1; @p mov.u32 %1, %2; }"
                : "+r"(begun), "+r"(last_cycles)
                : "r"(cycles), "r"(deadline));
        } while (cycles < budget);
    }
    std::uint32_t checksum = 0;
#pragma unroll
    for (int i = 0; i < Chains; ++i) {
        checksum += chains[i].end();
    }
    atomicAdd(&context.report->checksum, checksum * (2 * lane + 1));
    context.report->begun[lane] = begun;
    if (lane == 31) {
        context.report->last_cycles = last_cycles;
    }
}

template <class MakeChain>
__device__ __forceinline__ void run(int chains, const Context& context, MakeChain make_chain) {
    if (chains == 1) {
        run<1>(context, make_chain);
    } else if (chains == 2) {
        run<2>(context, make_chain);
    } else if (chains == 4) {
        run<4>(context, make_chain);
    } else {
        run<most_chains>(context, make_chain);
    }
}

/// Another process stops every SM at once. The racers cannot tell that from being starved.
__device__ void watch_for_gaps(RaceReport* report) {
    constexpr int most_turns = 1 << 20;  // a fifth of a second or so
    const volatile std::uint32_t* over = &report->over;
    const std::uint64_t first = read_nanoseconds();
    std::uint64_t last = first;
    std::uint64_t lost = 0;
    bool ended = false;
#pragma unroll 1
    for (int turn = 0; turn < most_turns && !ended; ++turn) {
        ended = *over != 0;
        const std::uint64_t now = read_nanoseconds();
        lost += now - last > gap_ns ? now - last : 0;
        last = now;
    }
    report->watched_to_end = ended ? 1 : 0;
    report->watched_ns = last - first;
    report->lost_ns = lost;
}

/// In the race's own launch, since another process may empty L2 between two launches.
__device__ __forceinline__ std::uint64_t read_whole(const Ring& ring) {
    constexpr std::uint32_t pointers_per_sector = 4;
    std::uint64_t all = 0;
#pragma unroll 16
    for (std::uint32_t word = threadIdx.x * pointers_per_sector;
         word < ring.lines * pointers_per_line; word += blockDim.x * pointers_per_sector) {
        all |= load_from_l2(ring.words + word);
    }
    return all;
}

__global__ void __launch_bounds__(32 * most_warps, 1)
    warp_race(const __grid_constant__ Race race, RaceReport* report, float one) {
    if (blockIdx.x == 1) {
        if (threadIdx.x == 0) {
            watch_for_gaps(report);
        }
        return;
    }
    extern __shared__ __align__(128) Scratch scratch[];
    const auto base = static_cast<std::uint32_t>(__cvta_generic_to_shared(scratch->table));
    for (std::uint32_t word = threadIdx.x; word < 32 * shared_rows; word += blockDim.x) {
        scratch->table[word] = base + 4 * ((word + 32) % (32 * shared_rows));
    }
    const Ring ring = race.ring;
    if (ring.cached && read_whole(ring) == 1) {  // never, but the compiler cannot know
        scratch->table[0] = 0;
    }
    // The shuffle tells the compiler that the whole warp takes the same branch.
    const std::uint32_t warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
    const std::uint32_t lane = threadIdx.x % 32;
    const Task task = race.tasks[warp];
    const Context context{race.budget_cycles, race.curve, &scratch->start, &report->warps[warp]};
    asm volatile("mov.u32 %0, %%warpid;" : "=r"(context.report->slot));

    if (task.work == Work::fma) {
        run(task.chains, context,
            [&](std::uint32_t chain) { return FmaChain{static_cast<float>(lane + chain), one}; });
    } else if (task.work == Work::global) {
        const auto first = static_cast<std::uint64_t>(__cvta_generic_to_global(ring.words));
        run(task.chains, context, [&](std::uint32_t chain) {
            const std::uint32_t place = first_place(warp, chain, ring.lines);
            return GlobalChain{first + ring_offset(place, lane, ring.lines), first};
        });
    } else if (task.work != Work::none) {
        run(task.chains, context, [&](std::uint32_t chain) {
            return SharedChain{base + first_offset(task.work, chain, lane), base};
        });
    } else {
        // Unrolled, the second start would wait some 1,000 cycles for its code, on the clock.
#pragma unroll 1
        for (std::uint32_t pass = 0; pass < passes; ++pass) {
            static_cast<void>(context.start_together());
        }
    }
    meet();
    if (threadIdx.x == 0) {
        report->over = 1;
    }
}

}  // namespace

cudaError_t launch_race(const Race& race, int shared_bytes, RaceReport* report) {
    const cudaError_t status =
        cudaFuncSetAttribute(warp_race, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    if (status != cudaSuccess) {
        return status;
    }
    warp_race<<<2, 32 * race.warps, shared_bytes>>>(race, report, 1.0F);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
