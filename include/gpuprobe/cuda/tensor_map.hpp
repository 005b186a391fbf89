#pragma once

#include <cuda.h>

#include <cstdint>

namespace gpuprobe {

/// Tells TMA of a matrix of 4-byte elements, which it copies in boxes of `box_bytes`. A box whose
/// rows are of 32, 64 or 128 bytes can be swizzled, in the mode of that width.
CUtensorMap tiled_matrix(void* data, std::int64_t bytes, std::uint64_t row_bytes, int box_bytes,
                         int box_row_bytes, bool swizzled);

}  // namespace gpuprobe
