#pragma once

#include <cuda.h>

#include "kernels/common/timed_loop.hpp"

/// Blocks that bring tile after tile from global into shared memory, as a GEMM's main loop does:
/// wait for the oldest stage, meet at a barrier, and ask for its next tile.
namespace gpuprobe::kernels {

enum class Method : std::uint8_t { plain, cp_async, tma_bulk, tma_2d };

inline constexpr int most_stages = 8;
inline constexpr int most_tile_bytes = 32 << 10;
/// For `tma_2d` the buffer is a matrix of 4-byte elements, with rows of this many bytes.
inline constexpr unsigned matrix_row_bytes = 8 << 10;

/// Shared memory that a block needs beyond its stages.
inline constexpr int staging_extra_bytes = 8 * most_stages;

struct Staging {
    Method method = Method::plain;
    int tile_bytes = 0;  ///< a power of two from 1 KiB on
    int stages = 1;      ///< `plain` has one
    int box_shift = 0;   ///< a box of `tma_2d` is 2 to this power bytes wide
    int blocks = 0;
    int shared_bytes = 0;
    /// Block b takes the tiles b, b + blocks, ..., of whose numbers only the bits in `mask` count.
    unsigned tiles_per_block = 0;
    unsigned mask = ~0U;
    const void* from = nullptr;
    Span* spans = nullptr;  ///< one for each block
    /// Adds to `total` all that arrives, as 8-byte words.
    bool verifying = false;
    unsigned long long* total = nullptr;
};

/// Only `tma_2d` reads the map.
cudaError_t launch_staging(const Staging& staging, const CUtensorMap& map);

}  // namespace gpuprobe::kernels
