#include "kernels/compute/staging.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/common/timed_loop.cuh"
#include "kernels/memory/checksum.cuh"

// For sm_120 ptxas makes a slow call of the older spelling.
#if CUDART_VERSION >= 12080
#define OWN_SHARED ".shared::cta"
#else
#define OWN_SHARED ".shared::cluster"
#endif

namespace gpuprobe::kernels {
namespace {

constexpr int threads = staging_threads;
constexpr unsigned pitch_bytes = 16 * threads;

/// One tile on its way. Addresses are in their own spaces.
struct Copy {
    unsigned column;  ///< of the matrix
    unsigned row;
    unsigned bytes;
    std::uint64_t from;
    unsigned to;
    unsigned barrier;
    unsigned box_bytes;
    unsigned box_rows;
};

/// The bytes of one batch from `first` on. Past the tile's end a thread copies its last 16 again,
/// since ptxas would not keep loads that each have a condition ahead of the stores.
template <int Vectors>
__device__ __forceinline__ void copy_plainly(const Copy& copy, unsigned first) {
    if (const unsigned own = first + 16 * threadIdx.x; own < copy.bytes) {
        const auto place = [&](unsigned i) {
            return i == 0 ? own : min(own + i * pitch_bytes, copy.bytes - 16);
        };
        std::uint64_t held[Vectors][2];
#pragma unroll
        for (unsigned i = 0; i < Vectors; ++i) {
            asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];"
                         : "=l"(held[i][0]), "=l"(held[i][1])
                         : "l"(copy.from + place(i)));
        }
#pragma unroll
        for (unsigned i = 0; i < Vectors; ++i) {
            asm volatile("st.shared.v2.u64 [%2], {%0, %1};" ::"l"(held[i][0]), "l"(held[i][1]),
                         "r"(copy.to + place(i))
                         : "memory");
        }
    }
}

[[maybe_unused]] __device__ __forceinline__ void copy_asynchronously(const Copy& copy,
                                                                     unsigned first) {
    const unsigned own = first + 16 * threadIdx.x;
#pragma unroll
    for (unsigned at = 0; at < batch_bytes; at += pitch_bytes) {
        if (own + at < copy.bytes) {
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(copy.to + own + at),
                         "l"(copy.from + own + at)
                         : "memory");
        }
    }
}

template <Method How>
__device__ __forceinline__ void copy_by_tma(const Copy& copy,
                                            [[maybe_unused]] const CUtensorMap& map) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(copy.barrier),
                 "r"(copy.bytes)
                 : "memory");
    if constexpr (How == Method::tma_bulk) {
        asm volatile("cp.async.bulk" OWN_SHARED
                     ".global.mbarrier::complete_tx::bytes"
                     " [%0], [%1], %2, [%3];" ::"r"(copy.to),
                     "l"(copy.from), "r"(copy.bytes), "r"(copy.barrier)
                     : "memory");
    } else {
        const auto ask_box = [&](unsigned first, unsigned row) {
            asm volatile("cp.async.bulk.tensor.2d" OWN_SHARED
                         ".global.mbarrier::complete_tx::bytes"
                         " [%0], [%1, {%2, %3}], [%4];" ::"r"(copy.to + first),
                         "l"(&map), "r"(copy.column), "r"(row), "r"(copy.barrier)
                         : "memory");
        };
        unsigned row = copy.row;
        ask_box(0, row);
#pragma unroll 1
        for (unsigned first = copy.box_bytes; first < copy.bytes; first += copy.box_bytes) {
            ask_box(first, row += copy.box_rows);
        }
    }
}

/// `Count` is a thread's vectors for `plain`, and the stages for `cp_async`.
template <Method How, int Count>
__device__ __forceinline__ void request([[maybe_unused]] const Copy& copy,
                                        [[maybe_unused]] const CUtensorMap& map) {
    if constexpr (How == Method::plain || How == Method::cp_async) {
        const auto ask_batch = [&](unsigned first) {
            if constexpr (How == Method::plain) {
                copy_plainly<Count>(copy, first);
            } else {
                copy_asynchronously(copy, first);
            }
        };
        // The first stands apart, or the loop's set-up would be added to a small tile's latency.
        ask_batch(0);
#pragma unroll 1
        for (unsigned first = batch_bytes; first < copy.bytes; first += batch_bytes) {
            ask_batch(first);
        }
    } else if constexpr (How != Method::none) {
        if (threadIdx.x == 0) {
            copy_by_tma<How>(copy, map);
        }
    }
}

/// Each thread takes 16 bytes at a time through the arithmetic.
__device__ __forceinline__ void work_on(const void* tile, unsigned bytes, int fmas, float4& sums) {
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < bytes / 16; i += threads) {
        const float4 words = static_cast<const float4*>(tile)[i];
#pragma unroll 1
        for (int left = fmas; left > 0; left -= fmas_per_round) {
#pragma unroll
            for (int step = 0; step < fmas_per_round; ++step) {
                sums = {fmaf(sums.x, sums.x, words.x), fmaf(sums.y, sums.y, words.y),
                        fmaf(sums.z, sums.z, words.z), fmaf(sums.w, sums.w, words.w)};
            }
        }
    }
}

/// Ends when every thread is done with the tile.
template <bool Works>
__device__ __forceinline__ void use_tile(const Staging& staging, const std::uint64_t* tile,
                                         std::uint64_t& checksum, float4& sums) {
    const unsigned bytes = staging.tile_bytes;
#pragma unroll 1
    for (unsigned word = threadIdx.x; staging.verifying && word < bytes / 8; word += threads) {
        checksum += tile[word];
    }
    if constexpr (Works) {
        work_on(tile, bytes, staging.fmas, sums);
    }
    __syncthreads();
}

/// A copy that never arrives is a fault, and not a hang. Each try waits for a while by itself.
[[maybe_unused]] __device__ __forceinline__ void await_barrier(unsigned barrier, unsigned parity) {
    constexpr std::uint64_t deadline_cycles = 1U << 30U;
    const std::uint64_t start = read_cycles();
    for (unsigned done = 0; done == 0;) {
        asm volatile(
            "{ .reg .pred over;"
            "mbarrier.try_wait.parity.shared::cta.b64 over, [%1], %2;"
            "selp.u32 %0, 1, 0, over; }"
            : "=r"(done)
            : "r"(barrier), "r"(parity)
            : "memory");
        if (done == 0 && read_cycles() - start > deadline_cycles) {
            __trap();
        }
    }
}

template <Method How, int Count, bool Works>
__device__ __forceinline__ void stage_tiles(const Staging& staging, const CUtensorMap& map) {
    constexpr bool by_tma = How == Method::tma_bulk || How == Method::tma_2d;
    extern __shared__ __align__(1024) std::uint64_t stages[];
    const auto base = static_cast<unsigned>(__cvta_generic_to_shared(stages));
    const unsigned bytes = staging.tile_bytes;
    const unsigned barriers = base + staging.stages * bytes;
    // The next copy is worked out while the last is on its way.
    unsigned unasked = staging.tiles_per_block;
    unsigned place = blockIdx.x;
    const auto copy_at = [&](unsigned stage) {
        const unsigned tile = place & staging.mask;
        const unsigned along = tile << staging.box_shift;
        return Copy{(along & ((1U << staging.row_shift) - 1)) / 4,
                    (along >> staging.row_shift) * (bytes >> staging.box_shift),
                    bytes,
                    __cvta_generic_to_global(staging.from) + std::uint64_t{tile} * bytes,
                    base + stage * bytes,
                    barriers + 8 * stage,
                    static_cast<unsigned>(staging.box_bytes),
                    static_cast<unsigned>(staging.box_bytes) >> staging.box_shift};
    };
    const auto ask = [&](const Copy& copy) {
        if (unasked > 0) {
            request<How, Count>(copy, map);
            --unasked;
        }
        place += gridDim.x;
        if constexpr (How == Method::cp_async) {
            asm volatile("cp.async.commit_group;" ::: "memory");
        }
    };
    if constexpr (by_tma) {
        if (threadIdx.x < staging.stages) {
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(
                             barriers + 8 * threadIdx.x)
                         : "memory");
        }
    }
    __syncthreads();
    const Stamp start = read_stamp();
#pragma unroll 1
    for (int stage = 0; stage < staging.stages; ++stage) {
        ask(copy_at(stage));
    }
    std::uint64_t sum = 0;
    float4 sums{};
    unsigned parity = 0;
#pragma unroll 1
    for (unsigned turn = 0, stage = 0; turn < staging.tiles_per_block; ++turn) {
        const Copy next = copy_at(stage);
        if constexpr (by_tma) {
            await_barrier(next.barrier, parity);
        } else if constexpr (How == Method::cp_async) {
            asm volatile("cp.async.wait_group %0;" ::"n"(Count - 1) : "memory");
        }
        __syncthreads();
        if (Works || staging.verifying) {
            const unsigned first_word = stage * (bytes / 8);
            use_tile<Works>(staging, stages + first_word, sum, sums);
        }
        ask(next);
        if (++stage == staging.stages) {
            stage = 0;
            parity ^= 1U;
        }
    }
    if (const Stamp end = read_stamp(); threadIdx.x == 0) {
        staging.spans[blockIdx.x] = {start, end, read_smid()};
    }
    // Only so that the arithmetic is not removed.
    sum += staging.verifying ? 0 : __float_as_uint(sums.x + sums.y + sums.z + sums.w);
    add_to_total(sum, staging.verifying, staging.total);
}

/// Held to more blocks, or to none, ptxas saves registers by putting work after the wait.
template <Method How, int Count, bool Works>
__global__ void __launch_bounds__(threads, 1)
    compute_staging([[maybe_unused]] Staging staging,
                    [[maybe_unused]] const __grid_constant__ CUtensorMap map) {
    if constexpr (How == Method::plain || How == Method::none ||
                  architecture >= (How == Method::cp_async ? 800 : 900)) {
        stage_tiles<How, Count, Works>(staging, map);
    } else {
        __trap();
    }
}

using Kernel = void (*)(Staging, CUtensorMap);

template <Method How, int... Counts>
Kernel nth_kernel(const Staging& staging, std::size_t place) {
    return std::array{(staging.fmas > 0 ? compute_staging<How, Counts, true>
                                        : compute_staging<How, Counts, false>)...}
        .at(place);
}

Kernel kernel_of(const Staging& staging) {
    switch (staging.method) {
        case Method::plain:
            return nth_kernel<Method::plain, 1, 2, 4, 8>(
                staging,
                std::bit_width((std::min(staging.tile_bytes, batch_bytes) - 1) / pitch_bytes));
        case Method::cp_async:
            return nth_kernel<Method::cp_async, 1, 2, 3, 4, 5, 6, 7, most_stages>(
                staging, staging.stages - 1);
        case Method::tma_bulk:
            return nth_kernel<Method::tma_bulk, 0>(staging, 0);
        case Method::none:
            return compute_staging<Method::none, 0, true>;
        default:
            return nth_kernel<Method::tma_2d, 0>(staging, 0);
    }
}

}  // namespace

cudaError_t staging_blocks_per_sm(const Staging& staging, int& blocks) {
    const Kernel kernel = kernel_of(staging);
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, staging.shared_bytes);
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads,
                                                         staging.shared_bytes);
}

cudaError_t launch_staging(const Staging& staging, const CUtensorMap& map) {
    return launch_blocks(kernel_of(staging), staging.blocks, threads, staging.shared_bytes, staging,
                         map);
}

}  // namespace gpuprobe::kernels
