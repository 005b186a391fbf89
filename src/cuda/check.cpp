#include "gpuprobe/cuda/check.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "gpuprobe/error.hpp"

namespace gpuprobe {

void cuda_check(cudaError_t status, const char* call, std::source_location place) {
    if (status != cudaSuccess) {
        throw Error(
            Exit::broken, "cuda_error",
            fmt::format("{} failed at {}:{}: {} ({})", call,
                        std::filesystem::path(place.file_name()).filename().string(), place.line(),
                        cudaGetErrorString(status), cudaGetErrorName(status)));
    }
}

}  // namespace gpuprobe
