#include "gpuprobe/cuda/check.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "gpuprobe/error.hpp"

namespace gpuprobe {

void cuda_check(cudaError_t status, const char* call, const char* file, int line) {
    if (status != cudaSuccess) {
        throw Error(Exit::broken, "cuda_error",
                    fmt::format("{} failed at {}:{}: {} ({})", call,
                                std::filesystem::path(file).filename().string(), line,
                                cudaGetErrorString(status), cudaGetErrorName(status)));
    }
}

}  // namespace gpuprobe
