#include "gpuprobe/cuda/tensor_map.hpp"

#include <array>

#include "gpuprobe/cuda/library.hpp"
#include "gpuprobe/error.hpp"

namespace gpuprobe {

CUtensorMap tiled_matrix(void* data, std::int64_t bytes, std::uint64_t row_bytes, int box_bytes,
                         int box_row_bytes, bool swizzled) {
    static auto* const encode = function_in<decltype(cuTensorMapEncodeTiled)>(
        dlopen("libcuda.so.1", RTLD_NOW), "cuTensorMapEncodeTiled");
    const std::array<cuuint64_t, 2> sides{row_bytes / 4, bytes / row_bytes};
    const std::array box{static_cast<cuuint32_t>(box_row_bytes / 4),
                         static_cast<cuuint32_t>(box_bytes / box_row_bytes)};
    const std::array<cuuint32_t, 2> steps{1, 1};
    const std::array swizzles{CU_TENSOR_MAP_SWIZZLE_32B, CU_TENSOR_MAP_SWIZZLE_64B,
                              CU_TENSOR_MAP_SWIZZLE_128B};
    CUtensorMap map{};
    if (encode == nullptr ||
        encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, data, sides.data(), &row_bytes, box.data(),
               steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
               swizzled ? swizzles.at(box_row_bytes / 64) : CU_TENSOR_MAP_SWIZZLE_NONE,
               CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS) {
        throw Error(Exit::broken, "cuda_error", "cuTensorMapEncodeTiled failed");
    }
    return map;
}

}  // namespace gpuprobe
