#pragma once

#include <cuda.h>

#include "kernels/common/timed_loop.hpp"

/// Blocks that bring tile after tile from global into shared memory, as a GEMM's main loop does:
/// wait for the oldest stage, meet at a barrier, and ask for its next tile.
namespace gpuprobe::kernels {

/// `none` copies nothing, and so times the arithmetic alone.
enum class Method : std::uint8_t { plain, cp_async, tma_bulk, tma_2d, none };

inline constexpr int most_stages = 8;
/// What a block's threads ask for at once. A larger tile takes several turns.
inline constexpr int batch_bytes = 32 << 10;
inline constexpr int staging_threads = 256;
/// The arithmetic on a word comes in rounds of so many FMAs.
inline constexpr int fmas_per_round = 8;

/// Shared memory that a block needs beyond its stages.
inline constexpr int staging_extra_bytes = 8 * most_stages;

struct Staging {
    Method method = Method::plain;
    int tile_bytes = 0;  ///< whole KiB
    int stages = 1;      ///< `plain` has one
    /// For `tma_2d` the buffer is a matrix of 4-byte elements. Its rows and a tile are 2 to these
    /// powers bytes wide, and a tile is one box or more, each under the last.
    int row_shift = 0;
    int box_shift = 0;
    int box_bytes = 0;
    /// On each word of a tile, before a second barrier frees its stage. With none, nothing reads
    /// it.
    int fmas = 0;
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

/// What the runtime says of that launch.
cudaError_t staging_blocks_per_sm(const Staging& staging, int& blocks);
/// Only `tma_2d` reads the map.
cudaError_t launch_staging(const Staging& staging, const CUtensorMap& map);

}  // namespace gpuprobe::kernels
