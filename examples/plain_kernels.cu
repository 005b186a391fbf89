// Five kernels written the plain way, each with bank conflicts for gpuprobe advise to cure:
//
//     nvcc -O3 -lineinfo -arch=native examples/plain_kernels.cu -o plain_kernels
//     gpuprobe trace --out plain.json -- ./plain_kernels
//     gpuprobe advise plain.json
//
// It prints a hash of each kernel's output. With --time it also prints each one's median time.

#include <cuda_fp16.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Written as people write them, and in C++17.
// NOLINTBEGIN(*-arrays, *-widening-*, *-narrowing-*, *-reinterpret-cast, *.ArrayBound, *-use-*)
namespace {

constexpr int side = 4096;
constexpr int count = side * side;
constexpr int gemm_side = 2048;

__global__ void transpose(const float* in, float* out) {
    __shared__ float tile[32][32];
    const int x = threadIdx.x;
    const int top = blockIdx.y * 32;
    const int left = blockIdx.x * 32;
    for (int y = threadIdx.y; y < 32; y += 8) {
        tile[y][x] = in[(top + y) * side + left + x];
    }
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += 8) {
        out[(left + y) * side + top + x] = tile[x][y];
    }
}

constexpr int scan_length = 1024;

/// Blelloch's exclusive scan of each block's part.
__global__ void scan(const float* in, float* out) {
    __shared__ float sums[scan_length];
    const int t = threadIdx.x;
    const int first = blockIdx.x * scan_length;
    sums[2 * t] = in[first + 2 * t];
    sums[2 * t + 1] = in[first + 2 * t + 1];
    for (int gap = 1; gap < scan_length; gap *= 2) {
        __syncthreads();
        if (const int right = gap * (2 * t + 2) - 1; right < scan_length) {
            sums[right] += sums[right - gap];
        }
    }
    if (t == 0) {
        sums[scan_length - 1] = 0;
    }
    for (int gap = scan_length / 2; gap > 0; gap /= 2) {
        __syncthreads();
        if (const int right = gap * (2 * t + 2) - 1; right < scan_length) {
            const float left = sums[right - gap];
            const float before = sums[right];
            sums[right - gap] = before;
            sums[right] = before + left;
        }
    }
    __syncthreads();
    out[first + 2 * t] = sums[2 * t];
    out[first + 2 * t + 1] = sums[2 * t + 1];
}

/// C = A x the transpose of B. A thread has four rows of one column.
__global__ void tiled_gemm(const float* a, const float* b, float* c) {
    __shared__ float a_tile[32][32];
    __shared__ float b_tile[32][32];
    const int x = threadIdx.x;
    const int y = threadIdx.y;
    float sums[4] = {};
    for (int first = 0; first < gemm_side; first += 32) {
        for (int i = 0; i < 32; i += 8) {
            a_tile[y + i][x] = a[(blockIdx.y * 32 + y + i) * gemm_side + first + x];
            b_tile[y + i][x] = b[(blockIdx.x * 32 + y + i) * gemm_side + first + x];
        }
        __syncthreads();
        for (int k = 0; k < 32; ++k) {
            for (int i = 0; i < 4; ++i) {
                sums[i] += a_tile[y + 8 * i][k] * b_tile[x][k];
            }
        }
        __syncthreads();
    }
    for (int i = 0; i < 4; ++i) {
        c[(blockIdx.y * 32 + y + 8 * i) * gemm_side + blockIdx.x * 32 + x] = sums[i];
    }
}

__device__ __forceinline__ uint4 load_matrices(const half* row) {
    uint4 v;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                 : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))));
    return v;
}

/// 16 x 8 x 8, which every GPU with ldmatrix has.
__device__ __forceinline__ void multiply(float4& sum, unsigned upper, unsigned lower, unsigned b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
        : "r"(upper), "r"(lower), "r"(b));
}

/// The same product in FP16 on tensor cores. Each of four warps has 16 rows of 64 columns.
__global__ void ldmatrix_gemm(const half* a, const half* b, float* c) {
    __shared__ __align__(16) half a_tile[64][64];
    __shared__ __align__(16) half b_tile[64][64];
    const int lane = threadIdx.x % 32;
    const int warp = threadIdx.x / 32;
    float4 sums[8] = {};
    for (int first = 0; first < gemm_side; first += 64) {
        for (int i = 0; i < 64; i += 16) {
            const int row = i + threadIdx.x / 8;
            const int col = threadIdx.x % 8 * 8;
            const half* from_a = a + (blockIdx.y * 64 + row) * gemm_side + first + col;
            const half* from_b = b + (blockIdx.x * 64 + row) * gemm_side + first + col;
            *reinterpret_cast<uint4*>(&a_tile[row][col]) = *reinterpret_cast<const uint4*>(from_a);
            *reinterpret_cast<uint4*>(&b_tile[row][col]) = *reinterpret_cast<const uint4*>(from_b);
        }
        __syncthreads();
        for (int k = 0; k < 64; k += 16) {
            const uint4 left = load_matrices(&a_tile[warp * 16 + lane % 16][k + lane / 16 * 8]);
            for (int n = 0; n < 4; ++n) {
                const uint4 right = load_matrices(&b_tile[n * 16 + lane % 16][k + lane / 16 * 8]);
                multiply(sums[2 * n], left.x, left.y, right.x);
                multiply(sums[2 * n], left.z, left.w, right.z);
                multiply(sums[2 * n + 1], left.x, left.y, right.y);
                multiply(sums[2 * n + 1], left.z, left.w, right.w);
            }
        }
        __syncthreads();
    }
    float* corner = c + (blockIdx.y * 64 + warp * 16 + lane / 4) * gemm_side + blockIdx.x * 64;
    for (int n = 0; n < 8; ++n) {
        float* own = corner + n * 8 + lane % 4 * 2;
        *reinterpret_cast<float2*>(own) = {sums[n].x, sums[n].y};
        *reinterpret_cast<float2*>(own + 8 * gemm_side) = {sums[n].z, sums[n].w};
    }
}

constexpr int fft_bits = 9;
constexpr int fft_length = 1 << fft_bits;

/// A radix-2 FFT of each block's part: the bit reversal, and then the stages of butterflies.
__global__ void fft(const float2* in, float2* out) {
    __shared__ float2 points[fft_length];
    const int t = threadIdx.x;
    for (int i = t; i < fft_length; i += fft_length / 2) {
        points[__brev(i) >> (32 - fft_bits)] = in[blockIdx.x * fft_length + i];
    }
    for (int span = 1; span < fft_length; span *= 2) {
        __syncthreads();
        const int top = t / span * 2 * span + t % span;
        const float angle = -3.14159265F * static_cast<float>(t % span) / static_cast<float>(span);
        const float2 u = points[top];
        const float2 v = points[top + span];
        const float re = v.x * __cosf(angle) - v.y * __sinf(angle);
        const float im = v.x * __sinf(angle) + v.y * __cosf(angle);
        points[top] = make_float2(u.x + re, u.y + im);
        points[top + span] = make_float2(u.x - re, u.y - im);
    }
    __syncthreads();
    for (int i = t; i < fft_length; i += fft_length / 2) {
        out[blockIdx.x * fft_length + i] = points[i];
    }
}

/// Small whole numbers in no order, which FP16 holds exactly.
template <class Number>
Number* new_input() {
    std::vector<Number> values(count);
    unsigned state = 1;
    for (Number& value : values) {
        state = state * 1664525U + 1013904223U;
        value = static_cast<Number>(static_cast<float>(state >> 28) - 8);
    }
    Number* copy = nullptr;
    cudaMalloc(&copy, count * sizeof(Number));
    cudaMemcpy(copy, values.data(), count * sizeof(Number), cudaMemcpyHostToDevice);
    return copy;
}

float median_ms(const std::function<void()>& launch) {
    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    std::vector<float> times(101);
    for (float& time : times) {
        launch();  // the GPU is busy while the timed one is enqueued
        cudaEventRecord(start);
        launch();
        cudaEventRecord(stop);
        cudaEventSynchronize(stop);
        cudaEventElapsedTime(&time, start, stop);
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
    const bool is_timed = argc > 1 && std::string_view(argv[1]) == "--time";
    const float* in = new_input<float>();
    const half* halves = new_input<half>();
    float* out = nullptr;
    std::string bytes(count * sizeof(float), '\0');
    cudaMalloc(&out, bytes.size());
    const auto run = [&](const char* name, const std::function<void()>& launch) {
        cudaMemset(out, 0, bytes.size());
        launch();
        cudaMemcpy(bytes.data(), out, bytes.size(), cudaMemcpyDeviceToHost);
        std::printf("%s %zx", name, std::hash<std::string>{}(bytes));
        is_timed ? std::printf(" %.4f ms\n", median_ms(launch)) : std::puts("");
    };
    const dim3 block(32, 8);
    const auto tiles = [](unsigned across) { return dim3(across, across); };
    run("transpose", [&] { transpose<<<tiles(side / 32), block>>>(in, out); });
    run("scan", [&] { scan<<<count / scan_length, scan_length / 2>>>(in, out); });
    run("tiled_gemm",
        [&] { tiled_gemm<<<tiles(gemm_side / 32), block>>>(in, in + count / 2, out); });
    run("ldmatrix_gemm",
        [&] { ldmatrix_gemm<<<tiles(gemm_side / 64), 128>>>(halves, halves + count / 2, out); });
    run("fft", [&] {
        fft<<<count / 2 / fft_length, fft_length / 2>>>(reinterpret_cast<const float2*>(in),
                                                        reinterpret_cast<float2*>(out));
    });
    const cudaError_t status = cudaGetLastError();
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    }
    return status == cudaSuccess ? 0 : 1;
}
// NOLINTEND(*-arrays, *-widening-*, *-narrowing-*, *-reinterpret-cast, *.ArrayBound, *-use-*)
