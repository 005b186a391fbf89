#include "kernels/memory/chase.hpp"

#include "kernels/common/loads.cuh"
#include "kernels/common/placement.cuh"
#include "kernels/common/timers.cuh"

namespace gpuprobe::kernels {
namespace {

constexpr unsigned chase_threads = 1024;
constexpr unsigned warm_loads = 2;  // that each thread has in flight
/// No round takes this long by itself, even if each load walks the page tables.
constexpr std::uint64_t gap_cycles = 150'000;

/// What `load` takes for that address.
template <CacheOperator Cache>
__device__ __forceinline__ std::uint64_t place_of(const Chase& chase, std::uint64_t address) {
    return Cache == CacheOperator::texture ? (address - chase.chain.base) / 4 : address;
}

template <CacheOperator Cache>
__device__ __forceinline__ std::uint64_t load([[maybe_unused]] const Chase& chase,
                                              std::uint64_t address) {
    if constexpr (Cache == CacheOperator::texture) {
        address = fetch_word(chase.texture, static_cast<std::uint32_t>(address));
        // NOLINTNEXTLINE(bugprone-branch-clone): it does not read the text of an asm
    } else if constexpr (Cache == CacheOperator::ca) {
        // The default. Spelt out, .ca becomes a stronger load, which a clock reading waits for.
        asm volatile("ld.global.u64 %0, [%0];" : "+l"(address)::"memory");
    } else if constexpr (Cache == CacheOperator::cg) {
        asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(address)::"memory");
    } else if constexpr (Cache == CacheOperator::cv) {
        asm volatile("ld.global.cv.u64 %0, [%0];" : "+l"(address)::"memory");
    } else {
        asm volatile("ld.global.nc.u64 %0, [%0];" : "+l"(address)::"memory");
    }
    return address;
}

/// Adds up the long intervals between its ticks. Another process's time slice is one, and it also
/// empties the caches.
struct GapWatch {
    std::uint64_t last = read_cycles();
    std::uint64_t lost = 0;

    __device__ __forceinline__ void tick() {
        const std::uint64_t now = read_cycles();
        lost += now - last > gap_cycles ? now - last : 0;
        last = now;
    }
};

/// A pass in the chain's own order leaves the caches as a pass of the chase would, in a thousandth
/// of the time.
template <CacheOperator Cache>
__device__ __forceinline__ std::uint32_t warm(const Chase& chase, GapWatch& watch) {
    const std::uint32_t nodes = chase.chain.nodes;
    std::uint32_t sum = 0;
    if (chase.primes_l2 && threadIdx.x < nodes) {
        sum = static_cast<std::uint32_t>(
            load<CacheOperator::cg>(chase, chase.chain.address(threadIdx.x)));
    }
    for (int pass = 0; pass < chase.warm_passes; ++pass) {
        for (std::uint32_t first = 0; first < nodes; first += chase_threads * warm_loads) {
            std::uint64_t words[warm_loads] = {};
#pragma unroll
            for (unsigned i = 0; i < warm_loads; ++i) {
                if (const std::uint32_t step = first + i * chase_threads + threadIdx.x;
                    step < nodes) {
                    const std::uint32_t position = chase.start + step;
                    words[i] = load<Cache>(
                        chase,
                        place_of<Cache>(chase, chase.chain.address(
                                                   position < nodes ? position : position - nodes) -
                                                   chase.warm_before_bytes));
                }
            }
#pragma unroll
            for (const std::uint64_t word : words) {
                sum += static_cast<std::uint32_t>(word);
            }
            // A barrier that needs the sum waits for the loads.
            sum += __syncthreads_or(static_cast<int>(sum & 1U));
            watch.tick();
        }
    }
    return sum;
}

template <CacheOperator Cache>
__global__ void __launch_bounds__(chase_threads, 1) memory_chase(Chase chase, ChaseReport* report) {
    const bool is_there = read_smid() == chase.smid;
    const bool chosen = is_there && threadIdx.x == 0 && atomicExch(&report->claimed, 1U) == 0;
    if (__syncthreads_or(static_cast<int>(chosen)) == 0) {
        if (!is_there) {  // where it would take issue slots from the chase
            linger();
        }
        return;
    }
    const std::uint64_t first_ns = read_nanoseconds();
    GapWatch watch;
    const std::uint64_t first_cycle = watch.last;
    const std::uint32_t sum = warm<Cache>(chase, watch);
    if (threadIdx.x != 0) {
        return;
    }
    std::uint64_t address = place_of<Cache>(chase, chase.chain.address(chase.start));
    std::uint64_t timed_from = 0;
    // The clock is read in the middle of a round, so that this and the branch each hide behind a
    // load. The timed rounds run from one such reading to another.
#pragma unroll 1
    for (int round = -chase.lead_rounds; round < chase.timed_rounds; ++round) {
        timed_from = round == 0 ? watch.last : timed_from;
#pragma unroll
        for (int i = 0; i < loads_per_round; ++i) {
            address = load<Cache>(chase, address);
            if (i == loads_per_round / 2) {
                watch.tick();
            }
        }
    }
    *report = {1,
               sum,
               Cache == CacheOperator::texture ? chase.chain.base + 4 * address : address,
               watch.last - timed_from,
               watch.last - first_cycle,
               read_nanoseconds() - first_ns,
               watch.lost + (read_smid() == chase.smid ? 0 : gap_cycles)};
}

__global__ void link(Chain chain, unsigned words, bool by_index) {
    const std::uint64_t thread = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (thread / words < chain.nodes) {
        const auto position = static_cast<std::uint32_t>(thread / words);
        const std::uint64_t next = chain.address(position + 1 < chain.nodes ? position + 1 : 0);
        asm volatile("st.global.u64 [%0], %1;" ::"l"(chain.address(position) + thread % words * 8),
                     "l"(by_index ? (next - chain.base) / 4 : next));
    }
}

}  // namespace

cudaError_t launch_link(const Chain& chain, unsigned words, bool by_index) {
    constexpr unsigned threads = 256;
    const auto blocks =
        static_cast<unsigned>((std::uint64_t{chain.nodes} * words + threads - 1) / threads);
    link<<<blocks, threads>>>(chain, words, by_index);
    return cudaGetLastError();
}

cudaError_t launch_chase(const Chase& chase, int sms, ChaseReport* report) {
    void (*const kernels[])(Chase, ChaseReport*) = {
        memory_chase<CacheOperator::ca>, memory_chase<CacheOperator::cg>,
        memory_chase<CacheOperator::cv>, memory_chase<CacheOperator::nc>,
        memory_chase<CacheOperator::texture>};
    const auto kernel = kernels[static_cast<int>(chase.cache)];
    const cudaError_t status = cudaFuncSetAttribute(
        kernel, cudaFuncAttributePreferredSharedMemoryCarveout, chase.carveout_percent);
    if (status != cudaSuccess) {
        return status;
    }
    kernel<<<2 * sms, chase_threads>>>(chase, report);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
