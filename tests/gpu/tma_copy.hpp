#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdint>

namespace gpuprobe::kernels {

/// Boxes side by side in a tensor, and where they go in shared memory.
struct TmaCopy {
    int boxes = 1;
    int box_cols = 0;
    int box_bytes = 0;
    int box_stride_bytes = 0;
    int base_bytes = 0;  ///< past a multiple of 2,048
    int dump_bytes = 0;
};

/// Copies the boxes by TMA, and dumps shared memory from the base. It needs compute capability 9.0.
cudaError_t launch_tma_copy(const CUtensorMap& map, TmaCopy copy, std::uint8_t* dump);

}  // namespace gpuprobe::kernels
