#pragma once

#include "kernels/common/timed_loop.hpp"

/// Each block reads a slice of its own past L1, once, and times itself.
namespace gpuprobe::kernels {

inline constexpr int slice_threads = 256;
inline constexpr int slice_step_bytes = 16 * slice_threads;

struct Slices {
    int blocks = 0;
    int steps = 0;  ///< of each slice, one after another
    const void* from = nullptr;
    Span* spans = nullptr;
    /// Adds to `total` all that is read, as 8-byte words.
    bool verifying = false;
    unsigned long long* total = nullptr;
};

cudaError_t launch_slices(const Slices& slices);

}  // namespace gpuprobe::kernels
