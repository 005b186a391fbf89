#include "kernels/common/timers.cuh"
#include "tests/gpu/trouble.hpp"

namespace gpuprobe::kernels {
namespace {

__global__ void store(unsigned* target) {
    *target = 1;
}

__global__ void spin(std::uint64_t duration_ns) {
    const std::uint64_t start = read_nanoseconds();
    while (read_nanoseconds() - start < duration_ns) {
    }
}

}  // namespace

cudaError_t launch_fault() {
    store<<<1, 1>>>(nullptr);
    return cudaGetLastError();
}

cudaError_t launch_spin(std::uint64_t duration_ns) {
    spin<<<1, 1>>>(duration_ns);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
