#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace gpuprobe::kernels {

/// Stores through a null pointer.
cudaError_t launch_fault();

cudaError_t launch_spin(std::uint64_t duration_ns);

}  // namespace gpuprobe::kernels
