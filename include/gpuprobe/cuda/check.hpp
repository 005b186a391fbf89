#pragma once

#include <cuda_runtime_api.h>

#include <source_location>

namespace gpuprobe {

/// Throws unless `status` is success. The error names the call and its place.
void cuda_check(cudaError_t status, const char* call,
                std::source_location place = std::source_location::current());

}  // namespace gpuprobe
