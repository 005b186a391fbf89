#pragma once

#include "gpuprobe/cuda/cublas.hpp"
#include "gpuprobe/gpuprobe.hpp"
#include "gpuprobe/model/small_float.hpp"
#include "kernels/compute/gemm.hpp"

namespace gpuprobe::compute {

struct GemmSize {
    int m = 0;
    int n = 0;
    int k = 0;
    int element_bytes = 2;

    [[nodiscard]] double flops() const { return 2.0 * m * n * k; }
    /// For A, B, D, and cuBLAS's D.
    [[nodiscard]] std::int64_t bytes() const;
};

/// What an epilogue multiplies by, before it drops what is negative.
inline constexpr float relu_scale = 0.75F;

/// As a share of a typical element. FP32's is tight enough to tell if TF32 was used in its place.
constexpr double most_error(int element_bytes) {
    return element_bytes == 2 ? 0.02 : 2e-4;
}

/// Random operands on the GPU, and the means to tell whether a product of them is right.
class GemmProblem {
  public:
    /// `space` has the size's bytes. Both it and `cublas` must outlive this.
    GemmProblem(GemmSize size, const Workspace& space, const Cublas& cublas);

    [[nodiscard]] const kernels::Gemm& gemm() const { return gemm_; }
    void launch_cublas(void* to) const;

    /// Throws `wrong_checksum` unless the launch leaves the product in D: by the host's own sums
    /// for some elements, and by cuBLAS's for all. Gives the largest difference from cuBLAS, as a
    /// share of a typical element; missing without cuBLAS.
    double error_of(const Action& launch, bool with_relu);

  private:
    void require_samples(bool with_relu, double allowed) const;

    GemmSize size_;
    FloatFormat format_;
    Reals pattern_;  ///< a period of A, and one of B
    const Cublas* cublas_;
    kernels::Gemm gemm_;
    void* reference_;
    DeviceBuffer<float> largest_;
};

}  // namespace gpuprobe::compute
