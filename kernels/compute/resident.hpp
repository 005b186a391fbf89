#pragma once

#include <algorithm>

#include "kernels/common/timed_loop.hpp"

/// A kernel that waits for L2 most of the time, so that its speed follows its resident warps. At
/// each step a warp loads the next link of a ring, and mixes it into 8 of each thread's values.
namespace gpuprobe::kernels {

/// The hardware hands registers out by 8, and up to 32 they limit no GPU. So there is a kernel for
/// each of these steps, which serves every count within it.
constexpr int register_limit_for(int registers) {
    return std::clamp((registers + 7) / 8 * 8, 32, 255);
}
/// Whether this toolkit can hold one kernel to a number of registers.
inline constexpr bool has_register_limits = CUDART_VERSION >= 12040;

inline constexpr int values_per_step = 8;
inline constexpr std::uint32_t ring_lines = 4093;
inline constexpr std::uint32_t ring_line_words = 32;

/// What each thread keeps: as many as fit the limit, or else the same whatever the limit.
constexpr int live_values(int registers, bool squeezed) {
    return squeezed ? 72 : (register_limit_for(registers) + 1) / 8 * 8 - 16;
}
inline constexpr int most_squeezed_registers = 128;

__host__ __device__ constexpr std::uint32_t first_link(std::uint32_t block, std::uint32_t thread) {
    return (block * 37 + thread / 32) % ring_lines * ring_line_words;
}

__host__ __device__ constexpr std::uint32_t mixed(std::uint32_t value, std::uint32_t link) {
    return value * 0x2C9277B5U + link;
}

struct Resident {
    int registers = 0;
    bool squeezed = false;
    /// An iteration goes over all the values, and none is untimed. Value i starts at thread + i.
    TimedLoop loop;
    const std::uint32_t* ring = nullptr;  ///< each line's first word is the index of the next's
};

/// What the runtime says of that kernel and launch.
struct ResidentFacts {
    int registers = 0;
    int local_bytes = 0;
    int most_threads = 0;
    int blocks_per_sm = 0;
};

cudaError_t describe_resident(const Resident& resident, ResidentFacts& facts);
cudaError_t launch_resident(const Resident& resident);

}  // namespace gpuprobe::kernels
