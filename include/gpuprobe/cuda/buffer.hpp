#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "gpuprobe/cuda/check.hpp"

namespace gpuprobe {

/// Device memory for an array. It grows when asked and keeps its room from use to use.
template <class T>
class DeviceBuffer {
  public:
    /// Room for `count` elements, all zero.
    T* zeroed(std::size_t count) {
        reserve(count);
        cuda_check(cudaMemsetAsync(data_.get(), 0, count * sizeof(T)), "cudaMemsetAsync");
        return data_.get();
    }

    /// Room for `count` elements, which hold anything.
    T* uninitialised(std::size_t count) {
        reserve(count);
        return data_.get();
    }

    void upload(std::span<const T> values) {
        reserve(values.size());
        cuda_check(
            cudaMemcpy(data_.get(), values.data(), values.size_bytes(), cudaMemcpyHostToDevice),
            "cudaMemcpy to the GPU");
    }

    /// Waits for the kernels launched so far, so it is here that their faults show.
    [[nodiscard]] std::vector<T> download(std::size_t count) const {
        std::vector<T> values(count);
        cuda_check(
            cudaMemcpy(values.data(), data_.get(), count * sizeof(T), cudaMemcpyDeviceToHost),
            "a kernel, or the cudaMemcpy after it,");
        return values;
    }

    [[nodiscard]] T* data() const { return data_.get(); }

  private:
    struct Free {
        void operator()(T* memory) const { cudaFree(memory); }
    };

    void reserve(std::size_t count) {
        if (count > capacity_) {
            // Batches differ a little in size, and a new allocation costs more than timing one.
            count += std::min<std::size_t>(count / 8, (4 << 20) / sizeof(T));
            data_.reset();
            capacity_ = 0;
            void* memory = nullptr;
            cuda_check(cudaMalloc(&memory, count * sizeof(T)), "cudaMalloc");
            data_.reset(static_cast<T*>(memory));
            capacity_ = count;
        }
    }

    std::unique_ptr<T, Free> data_;
    std::size_t capacity_ = 0;
};

/// A copy that lasts as long as any launch that holds it.
template <class T>
std::shared_ptr<const T> on_device(const std::vector<T>& values) {
    const auto buffer = std::make_shared<DeviceBuffer<T>>();
    buffer->upload(values);
    return {buffer, buffer->data()};
}

/// `count` elements from the GPU, each `step` after the one before.
template <class T>
std::vector<T> download_spaced(const T* first, std::size_t count, std::size_t step) {
    std::vector<T> values(count);
    cuda_check(cudaMemcpy2D(values.data(), sizeof(T), first, step * sizeof(T), sizeof(T), count,
                            cudaMemcpyDeviceToHost),
               "a kernel, or the cudaMemcpy2D after it,");
    return values;
}

}  // namespace gpuprobe
