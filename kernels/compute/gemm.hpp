#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>

/// D = scale * A B. A is m x k and D is m x n, both by rows; B is k x n, by columns.
namespace gpuprobe::kernels {

struct Gemm {
    int m = 0;
    int n = 0;
    int k = 0;
    const void* a = nullptr;
    const void* b = nullptr;
    void* d = nullptr;
    float scale = 1;
};

/// A kernel with its arguments worked out, so that a launch costs the host little.
struct ReadyGemm {
    std::function<cudaError_t()> launch{};  ///< empty if it cannot run, and then:
    const char* refusal = "";
    int threads = 0;
    int shared_bytes = 0;
    int stages = 0;
};

/// FP32, by a plain kernel with tiles of 64 x 64 x 16. It takes no scale.
ReadyGemm tiled_gemm(const Gemm& gemm);
/// FP32, by a kernel that keeps the FMA units busy, with tiles of 128 x 128 x 16.
ReadyGemm pipelined_gemm(const Gemm& gemm);

/// max(scale * x, 0) for each FP16 element of D.
cudaError_t launch_scale_relu(const Gemm& gemm);

/// Raises `largest` to the greatest difference between two arrays of FP16 or FP32; a NaN counts as
/// infinite.
cudaError_t launch_difference(const void* ours, const void* theirs, std::int64_t elements,
                              int element_bytes, float* largest);

}  // namespace gpuprobe::kernels
