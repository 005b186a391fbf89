// A program to trace: the ways in which kernels declare and index their shared arrays. It prints a
// hash of each kernel's output.

#include <cuda_pipeline.h>

#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

// Written as people write them, and in C++17.
// NOLINTBEGIN(*-arrays, *-widening-*, *-narrowing-*, *-reinterpret-cast, *.ArrayBound, *-use-*)
#define SIDE 32
#ifndef PAD
#define PAD 2
#endif

__global__ void well_padded(const float* in, float* out) {
    __shared__ float tile[SIDE][SIDE + 1];
    tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];
    __syncthreads();
    out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void badly_padded(const float* in, float* out) {
    __shared__ float tile[SIDE][SIDE + PAD];
    tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];
    __syncthreads();
    out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

template <int Mask>
__global__ void swizzled(const float* in, float* out) {
    __shared__ float tile[SIDE][SIDE];
    const int x = threadIdx.x;
    const int y = threadIdx.y;
    tile[y][x ^ (y & Mask)] = in[y * 32 + x];
    __syncthreads();
    out[y * 32 + x] = tile[x][y ^ (x & Mask)];
}

__global__ void small_block(const float* in, float* out) {
    __shared__ float tile[16][16];
    tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 16 + threadIdx.x];
    __syncthreads();
    out[threadIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void dynamic(const float* in, float* out) {
    extern __shared__ __align__(16) float buffer[];
    float* wide = buffer;
    float* weights = buffer + 2304;
    auto* narrow = reinterpret_cast<double*>(buffer + 2400);
    const int x = threadIdx.x;
    const int y = threadIdx.y;
    wide[y * 64 + x] = in[y * 64 + x];
    wide[y * 64 + x + 32] = in[y * 64 + x + 32];
    if (y == 0) {
        weights[x] = in[x];
    }
    if (x < 16) {
        narrow[y * 16 + x] = in[y + x];
    }
    __syncthreads();
    float sum = wide[x * 64 + y] + wide[x * 64 + y + 32];
    sum *= weights[y];
    out[y * 32 + x] = sum + static_cast<float>(narrow[x * 16 + y % 16]);
}

/// The compiler merges the loads along a row, which stands in the way of curing the stores.
__global__ void merged_loads(const float* in, float* out) {
    __shared__ float tile[32][32];
    tile[threadIdx.x][threadIdx.y] = in[threadIdx.y * 32 + threadIdx.x];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 32; ++k) {
        sum += tile[threadIdx.x][k] * in[k + threadIdx.y];
    }
    out[threadIdx.y * 32 + threadIdx.x] = sum;
}

template <int BM, int BK, int TM>
__global__ void blocked(const float* in, float* out) {
    __shared__ float as[BM * BK];
    __shared__ float bs[BK * BM];
    const int t = threadIdx.x;
    for (int i = 0; i < BM * BK; i += 256) {
        as[i + t] = in[i + t];
        bs[i + t] = in[i + t + 7];
    }
    __syncthreads();
    float sums[TM][TM] = {};
#pragma unroll
    for (int k = 0; k < BK; ++k) {
        for (int i = 0; i < TM; ++i) {
            for (int j = 0; j < TM; ++j) {
                sums[i][j] += as[(t / 16 * TM + i) * BK + k] * bs[k * BM + t % 16 * TM + j];
            }
        }
    }
    for (int i = 0; i < TM * TM; ++i) {
        out[i * 256 + t] = sums[i / TM][i % TM];
    }
}

__global__ void twins(const float* in, float* out) {
    __shared__ float re[512], im[512];  // NOLINT(*-isolate-declaration)
    const int t = threadIdx.x;
    for (int i = t; i < 512; i += 256) {
        re[i] = in[i];
        im[i] = in[i + 512];
    }
    __syncthreads();
    out[t] = re[t % 128 * 4 + t / 128] * im[t % 128 * 4 + t / 128 + 2];
}

__global__ void points(const float* in, float* out) {
    __shared__ float3 places[256];
    const int t = threadIdx.x;
    places[t] = make_float3(in[t], in[t + 1], in[t + 2]);
    __syncthreads();
    const float3 place = places[t % 32 * 8 + t / 32];
    out[t] = place.x * place.y + place.z;
}

__global__ void halo(const float* in, float* out) {
    constexpr int inner = 16;
    __shared__ float cells[inner + 2][inner + 2];
    const int x = threadIdx.x + 1;
    const int y = threadIdx.y + 1;
    cells[y][x] = in[y * 32 + x];
    if (y == 1) {
        cells[0][x] = cells[inner + 1][x] = cells[x][0] = cells[x][inner + 1] = 1;
    }
    __syncthreads();
    out[y * 32 + x] = cells[y - 1][x] + cells[y + 1][x] + cells[y][x - 1] + cells[y][x + 1];
}

__global__ void staged(const float* in, float* out) {
    __shared__ __align__(16) float stages[2][32][32];
    const int t = threadIdx.x;
    float sum = 0;
#pragma unroll
    for (int s = 0; s < 2; ++s) {
        __pipeline_memcpy_async(&stages[s][t / 8][t % 8 * 4], in + s * 1024 + t * 4, 16);
        __pipeline_commit();
        __pipeline_wait_prior(0);
        __syncthreads();
        const float4 part = *reinterpret_cast<float4*>(&stages[s][t % 32][t / 32 * 4]);
        sum += part.x * part.y + part.z * part.w;
    }
    out[t] = sum;
}

__global__ void histogram(const float* in, float* out) {
    __shared__ int bins[4];
    if (threadIdx.x < 4) {
        bins[threadIdx.x] = 0;
    }
    __syncthreads();
    atomicAdd(&bins[threadIdx.x % 4], static_cast<int>(in[threadIdx.x]));
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x % 4];
}

/// The compiler loads each pair once only while it sees that the two differ.
__global__ void reused(const float* in, float* out) {
    __shared__ float sums[1024];
    const int t = threadIdx.x;
    for (int i = 0; i < 1024; i += 256) {
        sums[i + t] = in[i + t];
    }
    __syncthreads();
    const float left = sums[4 * t + 1];
    sums[4 * t + 1] = sums[4 * t + 3];
    sums[4 * t + 3] += left;
    __syncthreads();
    out[t] = sums[t] + sums[t + 512];
}

/// Its addresses follow the data, and differ in each execution.
__global__ void lookup(const float* in, float* out) {
    __shared__ float table[1024];
    for (int i = 0; i < 1024; i += 256) {
        table[i + threadIdx.x] = in[i + threadIdx.x];
    }
    __syncthreads();
    unsigned state = threadIdx.x;
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < 32; ++i) {
        state = (state ^ state >> 15) * 2654435761U + 1;
        sum += table[state >> 22];
    }
    out[threadIdx.x] = sum;
}

int main() {
    std::vector<float> values(1 << 14);
    std::iota(values.begin(), values.end(), 0.0F);
    std::string bytes(values.size() * sizeof(float), '\0');
    float* in = nullptr;
    float* out = nullptr;
    cudaMalloc(&in, bytes.size());
    cudaMalloc(&out, bytes.size());
    cudaMemcpy(in, values.data(), bytes.size(), cudaMemcpyHostToDevice);
    const auto run = [&](const char* name, void (*kernel)(const float*, float*), dim3 block) {
        cudaMemset(out, 0, bytes.size());
        kernel<<<1, block, kernel == dynamic ? 16384 : 0>>>(in, out);
        cudaMemcpy(bytes.data(), out, bytes.size(), cudaMemcpyDeviceToHost);
        std::printf("%s %zx\n", name, std::hash<std::string>{}(bytes));
    };
    run("well_padded", well_padded, {32, 32});
    run("badly_padded", badly_padded, {32, 32});
    run("swizzled<31>", swizzled<31>, {32, 32});
    run("swizzled<3>", swizzled<3>, {32, 32});
    run("small_block", small_block, {16, 16});
    run("dynamic", dynamic, {32, 32});
    run("merged_loads", merged_loads, {32, 32});
    run("blocked", blocked<128, 8, 8>, 256);
    run("twins", twins, 256);
    run("points", points, 256);
    run("halo", halo, {16, 16});
    run("staged", staged, 256);
    run("histogram", histogram, 256);
    run("reused", reused, 256);
    run("lookup", lookup, 256);
    return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
// NOLINTEND(*-arrays, *-widening-*, *-narrowing-*, *-reinterpret-cast, *.ArrayBound, *-use-*)
