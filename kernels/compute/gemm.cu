#include "kernels/compute/gemm.hpp"

#include <cuda_fp16.h>

#include <cmath>

namespace gpuprobe::kernels {
namespace {

constexpr int tile_side = 64;
constexpr int tile_depth = 16;
constexpr int own_side = 4;
constexpr int threads = 256;
/// The padding spreads the transposing stores over the banks.
using Tile = float[tile_depth][tile_side + 4];

/// Four elements of one row, from `depth` on, become part of a column of the tile.
__device__ __forceinline__ void stage(const void* matrix, int rows, int k, int first_row, int depth,
                                      Tile& tile) {
    const int row = threadIdx.x / 4;
    const int at = threadIdx.x % 4 * 4;
    float4 four{};
    if (first_row + row < rows && depth + at < k) {
        four = static_cast<const float4*>(
            matrix)[(static_cast<std::int64_t>(first_row + row) * k + depth + at) / 4];
    }
    tile[at][row] = four.x;
    tile[at + 1][row] = four.y;
    tile[at + 2][row] = four.z;
    tile[at + 3][row] = four.w;
}

__global__ void __launch_bounds__(threads) compute_tiled(Gemm gemm) {
    __shared__ __align__(16) Tile a;
    __shared__ __align__(16) Tile b;
    const int top = blockIdx.y * tile_side;
    const int left = blockIdx.x * tile_side;
    const int row = threadIdx.x / 16 * own_side;
    const int col = threadIdx.x % 16 * own_side;
    float sums[own_side * own_side] = {};
#pragma unroll 1
    for (int depth = 0; depth < gemm.k; depth += tile_depth) {
        stage(gemm.a, gemm.m, gemm.k, top, depth, a);
        stage(gemm.b, gemm.n, gemm.k, left, depth, b);
        __syncthreads();
#pragma unroll
        for (int step = 0; step < tile_depth; ++step) {
#pragma unroll
            for (int i = 0; i < own_side * own_side; ++i) {
                sums[i] += a[step][row + i / own_side] * b[step][col + i % own_side];
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < own_side * own_side; ++i) {
        const std::int64_t y = top + row + i / own_side;
        if (const int x = left + col + i % own_side; y < gemm.m && x < gemm.n) {
            static_cast<float*>(gemm.d)[y * gemm.n + x] = sums[i];
        }
    }
}

struct alignas(16) Halves {
    __half2 pairs[4];
};

__global__ void compute_relu(Halves* data, std::int64_t count, float scale) {
    if (const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count) {
        Halves halves = data[i];
        for (__half2& pair : halves.pairs) {
            const float2 two = __half22float2(pair);
            pair = __floats2half2_rn(fmaxf(scale * two.x, 0), fmaxf(scale * two.y, 0));
        }
        data[i] = halves;
    }
}

template <class T>
__global__ void find_difference(const T* ours, const T* theirs, std::int64_t count, int* largest) {
    float own = 0;
    for (std::int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
         i += std::int64_t{gridDim.x} * blockDim.x) {
        const float gap = fabsf(static_cast<float>(ours[i]) - static_cast<float>(theirs[i]));
        own = isnan(gap) ? INFINITY : fmaxf(own, gap);
    }
    // Floats that are not negative are ordered as their bits are.
    atomicMax(largest, __float_as_int(own));
}

unsigned blocks_for(std::int64_t count, int each) {
    return static_cast<unsigned>((count + each - 1) / each);
}

template <class T>
void launch_difference_of(const void* ours, const void* theirs, std::int64_t count, void* largest) {
    find_difference<<<512, threads>>>(static_cast<const T*>(ours), static_cast<const T*>(theirs),
                                      count, static_cast<int*>(largest));
}

}  // namespace

ReadyGemm tiled_gemm(const Gemm& gemm) {
    const auto launch = [gemm] {
        const dim3 grid(blocks_for(gemm.n, tile_side), blocks_for(gemm.m, tile_side));
        compute_tiled<<<grid, threads>>>(gemm);
        return cudaGetLastError();
    };
    return {.launch = launch, .threads = threads, .shared_bytes = 2 * sizeof(Tile), .stages = 1};
}

cudaError_t launch_scale_relu(const Gemm& gemm) {
    const std::int64_t count = std::int64_t{gemm.m} * gemm.n / 8;
    compute_relu<<<blocks_for(count, threads), threads>>>(static_cast<Halves*>(gemm.d), count,
                                                          gemm.scale);
    return cudaGetLastError();
}

cudaError_t launch_difference(const void* ours, const void* theirs, std::int64_t elements,
                              int element_bytes, float* largest) {
    (element_bytes == 2 ? launch_difference_of<__half>
                        : launch_difference_of<float>)(ours, theirs, elements, largest);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
