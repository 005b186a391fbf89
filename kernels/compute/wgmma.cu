#include <array>

#include "kernels/common/timed_loop.cuh"
#include "kernels/compute/sums.cuh"

namespace gpuprobe::kernels {
namespace {

#if !defined(__CUDA_ARCH__) || defined(__CUDA_ARCH_FEAT_SM90_ALL)

// The text of an asm must be a literal, and name every sum.
#define NAMES_8 "%2, %3, %4, %5, %6, %7, %8, %9"
#define NAMES_32                                                             \
    NAMES_8                                                                  \
    ", %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23" \
    ", %24, %25, %26, %27, %28, %29, %30, %31, %32, %33"
#define NAMES_64                                                             \
    NAMES_32                                                                 \
    ", %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
    ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61" \
    ", %62, %63, %64, %65"
#define NAMES_128                                                                          \
    NAMES_64                                                                               \
    ", %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"               \
    ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93"               \
    ", %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107"       \
    ", %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121" \
    ", %122, %123, %124, %125, %126, %127, %128, %129"
#define SUMS_4(i) "+r"(d[i]), "+r"(d[(i) + 1]), "+r"(d[(i) + 2]), "+r"(d[(i) + 3])
#define SUMS_8(i) SUMS_4(i), SUMS_4((i) + 4)
#define SUMS_32(i) SUMS_8(i), SUMS_8((i) + 8), SUMS_8((i) + 16), SUMS_8((i) + 24)
#define SUMS_64(i) SUMS_32(i), SUMS_32((i) + 32)
#define SUMS_128(i) SUMS_64(i), SUMS_64((i) + 64)
#define WGMMA(n, count, types, options)                                          \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #n types " {" NAMES_##count \
                 "}, %0, %1, 1" options ";"                                      \
                 : "+l"(a), "+l"(b), SUMS_##count(0))
#define WGMMA_OF(types, options)         \
    if constexpr (N == 16) {             \
        WGMMA(16, 8, types, options);    \
    } else if constexpr (N == 64) {      \
        WGMMA(64, 32, types, options);   \
    } else if constexpr (N == 128) {     \
        WGMMA(128, 64, types, options);  \
    } else {                             \
        WGMMA(256, 128, types, options); \
    }

/// The options say that neither A nor B is negated or transposed.
template <Dtype Type, int N>
__device__ __forceinline__ void wgmma(std::uint32_t (&d)[N / 2], std::uint64_t a, std::uint64_t b) {
    // NOLINTBEGIN(bugprone-branch-clone): it does not read the text of an asm
    if constexpr (Type == Dtype::f16) {
        WGMMA_OF("k16.f32.f16.f16", ", 1, 1, 0, 0")
    } else if constexpr (Type == Dtype::bf16) {
        WGMMA_OF("k16.f32.bf16.bf16", ", 1, 1, 0, 0")
    } else if constexpr (Type == Dtype::tf32) {
        WGMMA_OF("k8.f32.tf32.tf32", ", 1, 1")
    } else if constexpr (Type == Dtype::s8) {
        WGMMA_OF("k32.s32.s8.s8", "")
    } else {
        WGMMA_OF("k32.f32.e4m3.e4m3", ", 1, 1")
    }
    // NOLINTEND(bugprone-branch-clone)
}

__device__ __forceinline__ void fence() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void wait() {
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

/// Lays rows out in cores of 8 rows by 16 bytes, two cores to each 8 rows, and gives the
/// descriptor.
__device__ __forceinline__ std::uint64_t stage(const std::uint32_t* from, int rows,
                                               std::uint32_t* to) {
#pragma unroll 1
    for (int i = threadIdx.x; i < rows * operand_words; i += blockDim.x) {
        const int row = i / operand_words;
        const int word = i % operand_words;
        to[row / 8 * 64 + word / 4 * 32 + row % 8 * 4 + word % 4] = from[i];
    }
    constexpr std::uint64_t to_next_core = 128 / 16;
    constexpr std::uint64_t to_next_rows = 256 / 16;
    // Through a shuffle, or ptxas would work it out again in every iteration, from a slow special
    // register.
    const auto place = static_cast<unsigned>(__cvta_generic_to_shared(to) / 16 & 0x3FFFU);
    return __shfl_sync(~0U, place | to_next_core << 16U | to_next_rows << 32U, 0);
}

template <Dtype Type, int N, bool Wide>
__device__ __forceinline__ void multiply(const Tensor& tensor) {
    const int length = wgmma_shape(Wide ? Body::wide : tensor.loop.body).length;
    extern __shared__ __align__(128) std::uint32_t cores[];
    const std::uint64_t a = stage(tensor.a, most_rows_of_a, cores);
    const std::uint64_t b =
        stage(tensor.b, N, cores + std::ptrdiff_t{most_rows_of_a} * operand_words);
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    std::uint32_t d[N / 2];
#pragma unroll
    for (std::uint32_t& sum : d) {
        sum = sum_bits<Type>(1);
    }
    time_loop(tensor.loop, [&] {
        if constexpr (Wide) {
            fence();
#pragma unroll
            for (int i = 0; i < length; ++i) {
                wgmma<Type, N>(d, a, b);
            }
            commit();
        } else {
            // In straight code ptxas idles for up to 17 cycles after each wait, by shape and
            // version. This loop's branch is taken while the instruction runs, and costs nothing.
            int left = length;
#pragma unroll 1
            do {
                wait();
                fence();
                wgmma<Type, N>(d, a, b);
                commit();
            } while (--left > 0);
        }
        wait();
    });
    store_result(tensor.loop, folded_sums<Type>(0, d));
}

#else

template <Dtype Type, int N, bool Wide>
__device__ __forceinline__ void multiply(const Tensor& /*tensor*/) {
    __trap();
}

#endif

template <Dtype Type, int N, bool Wide>
__global__ void __launch_bounds__(32 * most_wgmma_warps(N)) compute_wgmma(Tensor tensor) {
    multiply<Type, N, Wide>(tensor);
}

template <Dtype Type, int N>
cudaError_t launch_shape(const Tensor& tensor) {
    const auto chain = compute_wgmma<Type, N, false>;
    return launch_body(tensor, chain, chain, compute_wgmma<Type, N, true>);
}

template <Dtype Type>
cudaError_t launch_of(const Tensor& tensor) {
    switch (tensor.n) {
        case 16:
            return launch_shape<Type, 16>(tensor);
        case 64:
            return launch_shape<Type, 64>(tensor);
        case 128:
            return launch_shape<Type, 128>(tensor);
        default:
            return launch_shape<Type, 256>(tensor);
    }
}

}  // namespace

cudaError_t launch_wgmma(const Tensor& tensor) {
    constexpr std::array launchers{launch_of<Dtype::f16>, launch_of<Dtype::bf16>,
                                   launch_of<Dtype::tf32>, launch_of<Dtype::s8>,
                                   launch_of<Dtype::e4m3>};
    return launchers.at(static_cast<std::size_t>(tensor.dtype))(tensor);
}

}  // namespace gpuprobe::kernels
