// Another process on the GPU, for tests and the benchmark:
//
//     gpuprobe_load BUSY_MS PERIOD_MS [FREE_MIB]
//
// Once a period, every SM reads through more memory than L2 holds for BUSY_MS. It prints a line
// when it has begun, and ends after ten minutes unless it is killed. With FREE_MIB, it also takes
// all of the GPU's memory but that.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "kernels/common/timers.cuh"

namespace {

constexpr std::size_t words = std::size_t{64} << 20U;

__global__ void churn(unsigned* memory, std::uint64_t duration_ns) {
    using gpuprobe::kernels::read_nanoseconds;
    const std::uint64_t start = read_nanoseconds();
    std::size_t word = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    while (read_nanoseconds() - start < duration_ns) {
        ++memory[word % words];
        word += std::size_t{gridDim.x} * blockDim.x;
    }
}

void require(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "gpuprobe_load: %s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

}  // namespace

int main(int count, char** arguments) {
    using Clock = std::chrono::steady_clock;
    if (count != 3 && count != 4) {
        std::fputs("usage: gpuprobe_load BUSY_MS PERIOD_MS [FREE_MIB]\n", stderr);
        return 2;
    }
    const auto busy_ns = static_cast<std::uint64_t>(1e6 * std::strtod(arguments[1], nullptr));
    const std::chrono::duration<double, std::milli> period(std::strtod(arguments[2], nullptr));
    int sms = 0;
    unsigned* memory = nullptr;
    require(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    require(cudaMalloc(&memory, words * sizeof(unsigned)));
    if (count == 4) {
        std::size_t free = 0;
        std::size_t total = 0;
        void* taken = nullptr;
        require(cudaMemGetInfo(&free, &total));
        const std::size_t left = std::strtoull(arguments[3], nullptr, 10) << 20U;
        require(cudaMalloc(&taken, free > left ? free - left : 0));
    }
    const Clock::time_point first = Clock::now();
    for (int turn = 1; Clock::now() < first + std::chrono::minutes(10); ++turn) {
        churn<<<sms, 1024>>>(memory, busy_ns);
        require(cudaDeviceSynchronize());
        if (turn == 1) {
            std::puts("loading");
            std::fflush(stdout);
        }
        std::this_thread::sleep_until(first + turn * period);
    }
}
