#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/warp/ring.hpp"

/// A race: the warps of one block start together, and each repeats its step until a budget of
/// cycles is spent. A step is the same number of operations for every kind of work.
namespace gpuprobe::kernels {

inline constexpr int most_warps = 32;
inline constexpr int most_chains = 8;
inline constexpr int operations_per_step = 256;

/// Besides those begun within the budget: one that loads the code, and one that notices the end.
inline constexpr std::uint32_t uncounted_steps = 2;

/// The shared-memory table has this many rows of 32 words, and each word points to the one below
/// it. A prime, so that where a chain ends tells how many steps it made.
inline constexpr std::uint32_t shared_rows = 61;
inline constexpr std::uint32_t row_bytes = 128;

enum class Work : std::uint8_t { none, fma, shared, shared_conflict, global };

struct Task {
    Work work = Work::none;
    std::uint8_t chains = 1;  ///< independent of each other: 1, 2, 4 or 8
};

/// Where a chain of shared loads begins: its lanes lie along a row, or down one bank.
__host__ __device__ inline std::uint32_t first_offset(Work work, std::uint32_t chain,
                                                      std::uint32_t lane) {
    return chain * row_bytes + lane * (work == Work::shared ? 4 : row_bytes);
}

/// Where a chain of global loads joins the ring: as far from every other chain as can be.
__host__ __device__ inline std::uint32_t first_place(std::uint32_t warp, std::uint32_t chain,
                                                     std::uint32_t lines) {
    return (warp * most_chains + chain) * (lines / (most_warps * most_chains));
}

/// The lanes share the pointers of one line in pairs.
__host__ __device__ inline std::uint64_t ring_offset(std::uint32_t place, std::uint32_t lane,
                                                     std::uint32_t lines) {
    return std::uint64_t{line_at(place, lines)} * line_bytes + lane / 2 * sizeof(std::uint64_t);
}

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not device functions
struct Race {
    Task tasks[most_warps]{};
    int warps = 0;
    std::uint32_t budget_cycles = 0;
    bool curve = false;  ///< without one, every count of `begun` is that of the whole budget
    Ring ring{};
};

struct WarpReport {
    std::uint32_t slot;         ///< %warpid
    std::uint32_t last_cycles;  ///< when it began its last step within the budget
    std::uint32_t checksum;     ///< where each chain ended, times 2 x lane + 1, added up
    std::uint32_t begun[32];    ///< steps, within 1/32, 2/32 ... of the budget
};

/// Must be zero at the launch. A second block, on another SM, watches for interruptions.
struct RaceReport {
    WarpReport warps[most_warps];
    std::uint32_t over;
    std::uint32_t watched_to_end;
    std::uint64_t watched_ns;
    std::uint64_t lost_ns;  ///< while the GPU ran something else
};
// NOLINTEND(*-avoid-c-arrays)

/// `shared_bytes` is the most that a block can have, which leaves it alone on its SM.
cudaError_t launch_race(const Race& race, int shared_bytes, RaceReport* report);

}  // namespace gpuprobe::kernels
