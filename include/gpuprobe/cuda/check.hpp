#pragma once

#include <cuda_runtime_api.h>

namespace gpuprobe {

/// Throws unless `status` is success. The error names the call and its place. Not every nvcc has
/// std::source_location.
void cuda_check(cudaError_t status, const char* call = "a launch",
                const char* file = __builtin_FILE(), int line = __builtin_LINE());

}  // namespace gpuprobe
