#pragma once

#include <memory>
#include <string>

namespace gpuprobe {

/// NVIDIA's cuBLAS, loaded only now, from the loader's path or else from a toolkit's usual folders.
class Cublas {
  public:
    Cublas();

    /// Why it cannot be used, or nothing.
    [[nodiscard]] const std::string& obstacle() const { return obstacle_; }
    [[nodiscard]] std::string version() const;

    /// Queues D = A B with FP32 sums, in FP16 or in true FP32. A and D go by rows, and B by
    /// columns.
    void gemm(int element_bytes, int m, int n, int k, const void* a, const void* b, void* d) const;

  private:
    std::unique_ptr<void, int (*)(void*)> handle_{nullptr, nullptr};
    std::string obstacle_;
};

}  // namespace gpuprobe
