#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace gpuprobe::kernels {

inline constexpr std::uint32_t unknown_smid = UINT32_MAX;

/// Each block gives the SM that it ran on, or `unknown_smid` if it was interrupted. `blocks` is a
/// multiple of `cluster_blocks`, and clusters of more than one need compute capability 9.0.
cudaError_t launch_placement(int blocks, int cluster_blocks, std::uint32_t* smids);

/// One thread, which adds 1.
cudaError_t launch_count(std::uint32_t* count);

}  // namespace gpuprobe::kernels
