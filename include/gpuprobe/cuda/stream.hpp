#pragma once

#include <memory>

#include "gpuprobe/cuda/check.hpp"

namespace gpuprobe {

using SharedStream = std::shared_ptr<CUstream_st>;

/// It waits for the default stream, which waits for it, so the timers cover its work too.
inline SharedStream new_stream() {
    cudaStream_t stream = nullptr;
    cuda_check(cudaStreamCreate(&stream), "cudaStreamCreate");
    return {stream, cudaStreamDestroy};
}

}  // namespace gpuprobe
