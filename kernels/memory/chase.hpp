#pragma once

#include "kernels/memory/chain.hpp"

/// One thread follows a chain, on a chosen SM whose whole block has warmed the caches for it.
namespace gpuprobe::kernels {

/// PTX's cache operators, and its non-coherent load. With .cs, what the caches hold depends on what
/// ran before, so no warming gives a steady figure. `texture` is a fetch in place of a load.
enum class CacheOperator : std::uint8_t { ca, cg, cv, nc, texture };

inline constexpr int loads_per_round = 32;

struct Chase {
    Chain chain;
    CacheOperator cache = CacheOperator::ca;
    int carveout_percent = 0;
    std::uint32_t smid = 0;
    std::uint32_t start = 0;  ///< the position where each warming pass, and then the chase, begins
    int warm_passes = 2;
    /// Warming reads this far before each node, and not the node itself.
    std::uint32_t warm_before_bytes = 0;
    /// First brings the nodes, of which there are 1,024 at most, to L2 and no nearer.
    bool primes_l2 = false;
    int lead_rounds = 32;  ///< not timed
    int timed_rounds = 128;
    /// Of 4-byte words, from the chain's base. Its nodes then hold their indices.
    cudaTextureObject_t texture = 0;
};

struct ChaseReport {
    std::uint32_t claimed;  ///< 0 if no block came to that SM
    std::uint32_t warm_sum;
    std::uint64_t end;  ///< the address that the chase stopped at
    std::uint64_t timed_cycles;
    /// From the start of warming to the end.
    std::uint64_t all_cycles;
    std::uint64_t all_ns;
    std::uint64_t lost_cycles;  ///< in gaps, while the GPU ran something else
};

/// Writes each node, and as one store with it the `words` - 1 after it.
cudaError_t launch_link(const Chain& chain, unsigned words = 1, bool by_index = false);

/// `report` must be zero.
cudaError_t launch_chase(const Chase& chase, int sms, ChaseReport* report);

}  // namespace gpuprobe::kernels
