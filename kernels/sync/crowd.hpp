#pragma once

#include "kernels/memory/chain.hpp"

/// One thread follows a chain through L2, while a crowd of warps reads or writes past L1. All run
/// for the same number of cycles, and the first of those are not counted.
namespace gpuprobe::kernels {

inline constexpr unsigned crowd_threads = 1024;
/// What a warp goes over in each iteration.
inline constexpr unsigned window_bytes = 2048;
/// Every byte of the crowd's memory holds it, and stores write it.
inline constexpr std::uint8_t crowd_byte = 0x5A;
inline constexpr std::uint64_t crowd_word = 0x0101010101010101U * crowd_byte;

struct CrowdReport {
    unsigned long long windows;  ///< that the crowd finished while it was counted
    unsigned long long wrong_sums;
    std::uint64_t end;  ///< the address that the chain stopped at
    std::uint32_t loads;
    std::uint32_t counted_loads;
    std::uint64_t counted_cycles;
    std::uint64_t all_cycles;
    std::uint64_t all_ns;
};

struct Crowd {
    Chain chain;
    bool stores = false;
    /// The thread is in the first warp of the first block, and these are the crowd's blocks.
    unsigned first_block = 0;
    unsigned end_block = 0;
    std::uint64_t base = 0;
    /// Warp w's window begins at w `spacing_bytes`, and moves by `advance_bytes` in each iteration.
    /// Of that offset only the bits in `mask` count.
    std::uint32_t spacing_bytes = 0;
    std::uint32_t advance_bytes = 0;
    std::uint32_t mask = ~0U;
    std::uint32_t lead_cycles = 0;
    std::uint32_t all_cycles = 0;
    CrowdReport* report = nullptr;  ///< must be zero
};

/// One block for each SM.
cudaError_t launch_crowd(const Crowd& crowd, int sms);

}  // namespace gpuprobe::kernels
