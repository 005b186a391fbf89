#include "kernels/sync/crowd.hpp"

#include "kernels/common/timers.cuh"

namespace gpuprobe::kernels {
namespace {

constexpr unsigned vectors = window_bytes / 512;

__device__ __forceinline__ void follow_chain(const Crowd& crowd) {
    std::uint64_t address = crowd.chain.address(0);
    const std::uint64_t first_ns = read_nanoseconds();
    const std::uint64_t start = read_cycles();
    std::uint32_t loads = 0;
    std::uint32_t uncounted = 0;
    Ticks counted_from = 0;
    Ticks now = 0;
    // The clock is read just after each load sets out, so all else hides behind that load.
#pragma unroll 1
    do {
        asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(address)::"memory");
        now = cycles_since(start);
        ++loads;
        if (now < crowd.lead_cycles) {
            uncounted = loads;
            counted_from = now;
        }
    } while (now < crowd.all_cycles);
    CrowdReport& report = *crowd.report;
    report.end = address;
    report.loads = loads;
    report.counted_loads = loads - uncounted;
    report.counted_cycles = now - counted_from;
    report.all_cycles = read_cycles() - start;
    report.all_ns = read_nanoseconds() - first_ns;
}

template <bool Stores>
__device__ __forceinline__ void join_crowd(const Crowd& crowd) {
    std::uint32_t offset = (blockIdx.x * crowd_threads + threadIdx.x) / 32 * crowd.spacing_bytes;
    const std::uint32_t lane_offset = threadIdx.x % 32 * 16;
    const std::uint64_t start = read_cycles();
    std::uint64_t excess = 0;
    std::uint32_t counted = 0;
    Ticks now = 0;
#pragma unroll 1
    do {
        const std::uint64_t first = crowd.base + (offset & crowd.mask) + lane_offset;
        std::uint64_t words[vectors][2];
#pragma unroll
        for (std::uint64_t i = 0; i < vectors; ++i) {
            if constexpr (Stores) {
                asm volatile("st.global.cg.v2.u64 [%0], {%1, %1};" ::"l"(first + 512 * i),
                             "l"(crowd_word)
                             : "memory");
            } else {
                asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];"
                             : "=l"(words[i][0]), "=l"(words[i][1])
                             : "l"(first + 512 * i)
                             : "memory");
            }
        }
        if constexpr (!Stores) {
#pragma unroll
            for (const auto& pair : words) {
                excess += pair[0] + pair[1] - 2 * crowd_word;
            }
        }
        offset += crowd.advance_bytes;
        now = cycles_since(start);
        counted += now >= crowd.lead_cycles && now < crowd.all_cycles ? 1 : 0;
    } while (now < crowd.all_cycles);
    if (excess != 0) {
        atomicAdd(&crowd.report->wrong_sums, 1);
    }
    if (threadIdx.x % 32 == 0) {
        atomicAdd(&crowd.report->windows, counted);
    }
}

template <bool Stores>
__global__ void __launch_bounds__(crowd_threads, 1) sync_crowd(Crowd crowd) {
    if (blockIdx.x == 0 && threadIdx.x < 32) {
        if (threadIdx.x == 0) {
            follow_chain(crowd);
        }
    } else if (blockIdx.x >= crowd.first_block && blockIdx.x < crowd.end_block) {
        join_crowd<Stores>(crowd);
    } else {
        // Or another block might be given this SM.
        for (const std::uint64_t start = read_cycles();
             cycles_since(start) < crowd.lead_cycles / 4;) {
        }
    }
}

}  // namespace

cudaError_t launch_crowd(const Crowd& crowd, int sms) {
    (crowd.stores ? sync_crowd<true> : sync_crowd<false>)<<<sms, crowd_threads>>>(crowd);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
