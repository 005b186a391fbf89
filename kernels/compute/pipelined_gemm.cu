#include "kernels/compute/gemm.hpp"

namespace gpuprobe::kernels {
namespace {

constexpr int tile_side = 128;
constexpr int tile_depth = 16;
constexpr int own_side = 8;
constexpr int threads = 256;
/// A warp's lanes lie in so many rows and columns.
constexpr int lanes_down = 4;
constexpr int lanes_across = 8;
constexpr int quads_across = tile_depth / 4;
constexpr int rows_at_once = threads / quads_across;
constexpr int own_quads = tile_side / rows_at_once;

/// A tile is held transposed. The padding after every four steps spreads those stores over all the
/// banks.
__host__ __device__ constexpr int start_of(int step) {
    return step * tile_side + step / 4 * (32 / quads_across);
}

constexpr int tile_floats = start_of(tile_depth);
constexpr int stage_floats = 2 * tile_floats;
constexpr int shared_bytes = 2 * sizeof(float) * stage_floats;

/// A thread's share of one matrix, on its way through registers into the next tile.
class Panel {
  public:
    /// Rows past the end repeat the last one. Their sums are never stored.
    __device__ Panel(const void* matrix, int rows, int k, int first_row) {
#pragma unroll
        for (int i = 0; i < own_quads; ++i) {
            const std::int64_t row = min(first_row + own_row() + i * rows_at_once, rows - 1);
            next_[i] = static_cast<const float4*>(matrix) + (row * k + own_step()) / 4;
        }
    }

    __device__ void fetch(int steps_left) {
#pragma unroll
        for (int i = 0; i < own_quads; ++i) {
            held_[i] = own_step() < steps_left ? __ldg(next_[i]) : float4{};
            next_[i] += quads_across;
        }
    }

    __device__ void put(float* tile) const {
#pragma unroll
        for (int i = 0; i < own_quads; ++i) {
            const int top = start_of(own_step()) + own_row() + i * rows_at_once;
            tile[top] = held_[i].x;
            tile[top + tile_side] = held_[i].y;
            tile[top + 2 * tile_side] = held_[i].z;
            tile[top + 3 * tile_side] = held_[i].w;
        }
    }

  private:
    __device__ static int own_row() { return threadIdx.x / quads_across; }
    __device__ static int own_step() { return threadIdx.x % quads_across * 4; }

    const float4* next_[own_quads] = {};
    float4 held_[own_quads] = {};
};

/// A thread's operands of one step come in fours, with those of the other `lanes` between.
__device__ __forceinline__ void load_operands(const float* own, int step, int lanes,
                                              float (&operands)[own_side]) {
#pragma unroll
    for (int i = 0; i < own_side; i += 4) {
        const int place = start_of(step) + i * lanes;
        const void* const first = own + place;
        const float4 four = *static_cast<const float4*>(first);
        operands[i] = four.x;
        operands[i + 1] = four.y;
        operands[i + 2] = four.z;
        operands[i + 3] = four.w;
    }
}

/// Down one column and up the next, so that each FFMA can reuse an operand of the last.
__device__ __forceinline__ void add_products(const float (&a)[own_side], const float (&b)[own_side],
                                             float (&sums)[own_side][own_side]) {
#pragma unroll
    for (int at = 0; at < own_side * own_side; ++at) {
        const int j = at / own_side;
        const int i = j % 2 == 0 ? at % own_side : own_side - 1 - at % own_side;
        sums[i][j] = fmaf(a[i], b[j], sums[i][j]);
    }
}

/// The next tiles come from global memory, and the next operands from shared memory, while the last
/// are multiplied.
__global__ void __launch_bounds__(threads, 2) compute_pipelined(Gemm gemm) {
    extern __shared__ __align__(16) float stages[];
    const int top = blockIdx.y * tile_side;
    const int left = blockIdx.x * tile_side;
    const int warp = threadIdx.x / 32;
    const int lane = threadIdx.x % 32;
    constexpr int warps_across = tile_side / (own_side * lanes_across);
    // Neighbouring lanes read the same 16 bytes, which halves a load's wavefronts.
    const int row = warp / warps_across * own_side * lanes_down +
                    (lane % 2 + lane / (2 * lanes_across) * 2) * 4;
    const int col = warp % warps_across * own_side * lanes_across + lane / 2 % lanes_across * 4;
    Panel a(gemm.a, gemm.m, gemm.k, top);
    Panel b(gemm.b, gemm.n, gemm.k, left);
    float sums[own_side][own_side] = {};
    float of_a[2][own_side];
    float of_b[2][own_side];
    int stage = 0;
    const auto next_tiles = [&] {
        stage = stage_floats - stage;
        a.put(stages + stage);
        b.put(stages + stage + tile_floats);
        __syncthreads();
    };
    const auto load_step = [&](int step) {
        load_operands(stages + stage + row, step, lanes_down, of_a[step % 2]);
        load_operands(stages + stage + tile_floats + col, step, lanes_across, of_b[step % 2]);
    };
    a.fetch(gemm.k);
    b.fetch(gemm.k);
    next_tiles();
    load_step(0);
#pragma unroll 1
    for (int steps_left = gemm.k - tile_depth; steps_left > -tile_depth; steps_left -= tile_depth) {
        a.fetch(steps_left);
        b.fetch(steps_left);
#pragma unroll
        for (int step = 0; step < tile_depth; ++step) {
            if (step == tile_depth - 1) {
                next_tiles();
            }
            load_step((step + 1) % tile_depth);
            add_products(of_a[step % 2], of_b[step % 2], sums);
        }
    }
    // The scale also frees the sums from lying in fours, so the compiler can choose their banks.
#pragma unroll
    for (int i = 0; i < own_side; ++i) {
#pragma unroll
        for (int j = 0; j < own_side; j += 4) {
            const std::int64_t y = top + row + i / 4 * 4 * lanes_down + i % 4;
            if (const int x = left + col + j * lanes_across; y < gemm.m && x < gemm.n) {
                static_cast<float4*>(gemm.d)[(y * gemm.n + x) / 4] = {
                    gemm.scale * sums[i][j], gemm.scale * sums[i][j + 1],
                    gemm.scale * sums[i][j + 2], gemm.scale * sums[i][j + 3]};
            }
        }
    }
}

}  // namespace

ReadyGemm pipelined_gemm(const Gemm& gemm) {
    const auto launch = [gemm] {
        const dim3 grid((gemm.n + tile_side - 1) / tile_side, (gemm.m + tile_side - 1) / tile_side);
        compute_pipelined<<<grid, threads, shared_bytes>>>(gemm);
        return cudaGetLastError();
    };
    return {.launch = launch, .threads = threads, .shared_bytes = shared_bytes, .stages = 2};
}

}  // namespace gpuprobe::kernels
