// A matrix transpose through shared memory, with the plain index and with the advised one:
//
//     gpuprobe advise configs/tiles/float_transpose.json --header > advised_tile.hpp
//     nvcc -std=c++20 -O3 -arch=native -I. examples/transpose.cu -o transpose && ./transpose
//
// It prints a line of JSON for each, and exits 1 if any element of an output is wrong.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "advised_tile.hpp"

namespace {

constexpr int tile_side = 32;
constexpr int warps = 4;
constexpr int side = 8192;  // far more than L2 holds
constexpr std::size_t elements = std::size_t{side} * side;
constexpr std::size_t bytes = elements * sizeof(float);

struct Plain {
    static constexpr int size = tile_side * tile_side;
    __device__ static int index(int row, int col) { return row * tile_side + col; }
};

struct Advised {
    static constexpr int size = tile_elements;
    __device__ static int index(int row, int col) { return tile_index(row, col); }
};

/// The warps share out the 32 steps of each of the tile file's accesses.
template <class Layout>
__global__ void transpose(const float* __restrict__ in, float* __restrict__ out) {
    // NOLINTNEXTLINE(*-avoid-c-arrays): std::array has no device functions
    alignas(tile_alignment) __shared__ float tile[Layout::size];
    const auto lane = static_cast<int>(threadIdx.x);
    const auto warp = static_cast<int>(threadIdx.y);
    const std::size_t top = std::size_t{blockIdx.x} * tile_side;
    const std::size_t left = std::size_t{blockIdx.y} * tile_side;
    for (int first = 0; first < tile_side; first += warps) {
        const int i = first + warp;
        tile[Layout::index(i, lane)] = in[(top + i) * side + left + lane];
    }
    __syncthreads();
    for (int first = 0; first < tile_side; first += warps) {
        const int i = first + warp;
        out[(left + i) * side + top + lane] = tile[Layout::index(lane, i)];
    }
}

void require(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "transpose: %s\n", cudaGetErrorString(status));
        std::exit(4);
    }
}

template <class Launch>
void report(const char* name, Launch launch) {
    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;
    require(cudaEventCreate(&start));
    require(cudaEventCreate(&stop));
    std::vector<float> times_ms(101);
    for (float& ms : times_ms) {
        launch();  // keeps the GPU busy while the timed launch is queued
        require(cudaEventRecord(start));
        launch();
        require(cudaEventRecord(stop));
        require(cudaEventSynchronize(stop));
        require(cudaGetLastError());
        require(cudaEventElapsedTime(&ms, start, stop));
    }
    std::ranges::sort(times_ms);
    const double ms = times_ms[times_ms.size() / 2];
    std::printf("{\"kernel\": \"%s\", \"median_ms\": %.4f, \"gb_per_s\": %.0f}\n", name, ms,
                2e-6 * bytes / ms);
}

/// The input's bits count its elements, so that no two are alike.
template <class Layout>
void try_layout(const char* name, const float* in, float* out) {
    const auto launch = [&] {
        constexpr int tiles = side / tile_side;
        transpose<Layout><<<dim3(tiles, tiles), dim3(tile_side, warps)>>>(in, out);
    };
    require(cudaMemset(out, 0xFF, bytes));
    launch();
    require(cudaGetLastError());
    std::vector<unsigned> seen(elements);
    require(cudaMemcpy(seen.data(), out, bytes, cudaMemcpyDeviceToHost));
    for (std::size_t at = 0; at < elements; ++at) {
        if (seen[at] != at % side * side + at / side) {
            std::fprintf(stderr, "transpose: %s: element %zu is wrong\n", name, at);
            std::exit(1);
        }
    }
    report(name, launch);
}

}  // namespace

int main() {
    std::vector<unsigned> bits(elements);
    std::iota(bits.begin(), bits.end(), 0U);
    float* in = nullptr;
    float* out = nullptr;
    require(cudaMalloc(&in, bytes));
    require(cudaMalloc(&out, bytes));
    require(cudaMemcpy(in, bits.data(), bytes, cudaMemcpyHostToDevice));
    try_layout<Plain>("plain", in, out);
    try_layout<Advised>("advised", in, out);
    report("cudaMemcpy",
           [&] { require(cudaMemcpyAsync(out, in, bytes, cudaMemcpyDeviceToDevice)); });
}
