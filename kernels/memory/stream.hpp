#pragma once

#include "kernels/memory/words.hpp"

/// Coalesced accesses of 16 bytes a lane. Each block has a tile of its own, and goes over it
/// `iterations` times.
namespace gpuprobe::kernels {

/// `global` passes L1 by.
enum class Space : std::uint8_t { shared, l1, global };
enum class StreamOp : std::uint8_t { read, write, copy };

struct StreamShape {
    int threads = 0;
    int vectors = 0;  ///< of each thread: 1, 2, 4 or 8; for shared and l1, 2

    [[nodiscard]] std::uint64_t tile_bytes() const { return std::uint64_t{16} * threads * vectors; }
};

struct Stream {
    Space space = Space::global;
    StreamOp op = StreamOp::read;  ///< shared has no copy, and l1 only reads
    StreamShape shape;
    unsigned blocks = 0;
    int iterations = 1;
    int passes = 1;  ///< of all the blocks, one after another in the same launch
    const void* from = nullptr;
    void* to = nullptr;
    std::uint32_t salt = 0;  ///< of what is written, and of what shared memory holds
    /// Adds to `total` all that is read, as 8-byte words; after writes to shared memory, the tile.
    bool verifying = false;
    unsigned long long* total = nullptr;
    /// Each iteration's loads move on by this, or ptxas would make them once for all iterations.
    unsigned zero = 0;

    [[nodiscard]] std::int64_t bytes() const {
        return static_cast<std::int64_t>(blocks * shape.tile_bytes());
    }
};

cudaError_t launch_stream(const Stream& stream);

}  // namespace gpuprobe::kernels
