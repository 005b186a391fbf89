#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace gpuprobe::kernels {

struct Watch {
    std::uint64_t running_cycles;
    std::uint64_t running_ns;
    std::uint64_t lost_ns;  ///< spent in gaps, while the GPU ran something else
};

/// Spins one thread for `duration_ns`, reading both clocks.
cudaError_t launch_watch(std::uint64_t duration_ns, Watch* watch);

}  // namespace gpuprobe::kernels
