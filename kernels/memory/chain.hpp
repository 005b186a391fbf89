#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace gpuprobe::kernels {

/// A ring of pointers in random order, with one 8-byte node in each of `nodes` equal slots. Any
/// position is worked out directly, so a grid can write the ring, a block can warm it in order, and
/// the host can tell where a chase must end.
struct Chain {
    std::uint64_t base = 0;  ///< the address of the first slot
    std::uint32_t nodes = 1;
    std::uint64_t slot_bytes = 128;  ///< a multiple of 8, below 2^35
    /// Each node lies at a random word of its slot, and not at its start.
    bool scattered = false;
    std::uint32_t seed = 0;

    [[nodiscard]] __host__ __device__ std::uint64_t bytes() const { return nodes * slot_bytes; }

    /// `position` is below `nodes`.
    [[nodiscard]] __host__ __device__ std::uint64_t address(std::uint32_t position) const {
        const std::uint32_t slot = slot_at(position);
        const std::uint64_t word = scattered ? mixed(slot, ~0U, 16) * (slot_bytes / 8) >> 32U : 0;
        return base + slot * slot_bytes + 8 * word;
    }

  private:
    /// One-to-one on the numbers up to `mask`.
    [[nodiscard]] __host__ __device__ std::uint32_t mixed(std::uint32_t value, std::uint32_t mask,
                                                          unsigned shift) const {
        value = (value + seed) * 0x9E3779B1U & mask;
        value = (value ^ value >> shift) * 0x85EBCA6BU & mask;
        value = (value ^ value >> shift) * 0xC2B2AE35U & mask;
        return value ^ value >> shift;
    }

    /// Mixing again until the value is in range keeps the map one-to-one.
    [[nodiscard]] __host__ __device__ std::uint32_t slot_at(std::uint32_t position) const {
#ifdef __CUDA_ARCH__
        const auto zeros = static_cast<unsigned>(__clz(static_cast<int>((nodes - 1) | 1U)));
#else
        const auto zeros = static_cast<unsigned>(__builtin_clz((nodes - 1) | 1U));
#endif
        do {
            position = mixed(position, ~0U >> zeros, (33 - zeros) / 2);
        } while (position >= nodes);
        return position;
    }
};

}  // namespace gpuprobe::kernels
