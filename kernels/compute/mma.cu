#include <array>

#include "kernels/common/timed_loop.cuh"
#include "kernels/compute/sums.cuh"

namespace gpuprobe::kernels {
namespace {

/// `Words` is those of a column of B, and only a sparse instruction has so many.
constexpr int sparse_words = 2 * operand_words;

template <Dtype Type, int Words>
constexpr bool exists =
    Type == Dtype::e4m3 ? has_fp8_mma && architecture >= 890
                        : architecture >= 800 || (Type == Dtype::f16 && Words == 4);

// Newer GPUs run the older spelling slowly.
#if CUDART_VERSION >= 12050
#define SPARSE ".sp::ordered_metadata"
#else
#define SPARSE ".sp"
#endif

// The text of an asm must be a literal.
#define MMA(form, shape, types, factors, metadata)                                              \
    asm volatile("mma" form ".sync.aligned.m16n8" shape ".row.col." types                       \
                 " {%0, %1, %2, %3}, " factors ", {%0, %1, %2, %3}" metadata ";"                \
                 : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                               \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(b[2]), \
                   "r"(b[3]), "r"(kept))
#define MMA_OF(half_k, whole_k, sparse_k, types)                                          \
    if constexpr (Words == 4) {                                                           \
        MMA("", half_k, types, "{%4, %5}, {%8}", "");                                     \
    } else if constexpr (Words == operand_words) {                                        \
        MMA("", whole_k, types, "{%4, %5, %6, %7}, {%8, %9}", "");                        \
    } else {                                                                              \
        MMA(SPARSE, sparse_k, types, "{%4, %5, %6, %7}, {%8, %9, %10, %11}", ", %12, 0"); \
    }

template <Dtype Type, int Words>
__device__ __forceinline__ void mma([[maybe_unused]] std::uint32_t (&d)[4],
                                    [[maybe_unused]] const std::uint32_t (&a)[4],
                                    [[maybe_unused]] const std::uint32_t (&b)[4],
                                    [[maybe_unused]] std::uint32_t kept) {
    // NOLINTBEGIN(bugprone-branch-clone): it does not read the text of an asm
    if constexpr (!exists<Type, Words>) {
        asm volatile("trap;");
    } else if constexpr (Type == Dtype::f16) {
        MMA_OF("k8", "k16", "k32", "f32.f16.f16.f32")
    } else if constexpr (Type == Dtype::bf16) {
        MMA_OF("k8", "k16", "k32", "f32.bf16.bf16.f32")
    } else if constexpr (Type == Dtype::tf32) {
        MMA_OF("k4", "k8", "k16", "f32.tf32.tf32.f32")
    } else if constexpr (Type == Dtype::s8) {
        MMA_OF("k16", "k32", "k64", "s32.s8.s8.s32")
    } else {
        MMA_OF("k16", "k32", "k64", "f32.e4m3.e4m3.f32")
    }
    // NOLINTEND(bugprone-branch-clone)
}

template <Dtype Type, int Words, Body Of>
__global__ void __launch_bounds__(1024) compute_mma(Tensor tensor) {
    constexpr bool is_emulated = Type == Dtype::e4m3 && emulates_fp8_mma(architecture / 10);
    if constexpr (is_emulated && Of != Body::wide) {
        __trap();  // it is several instructions, and so has no latency to time
    }
    constexpr int chains = mma_shape(Of).chains;
    constexpr int length = mma_shape(Of).length;
    std::uint32_t a[4];
    load_fragment(tensor.a, a);
    // Four lanes share a column of B.
    constexpr int column_words = Words == sparse_words ? sparse_words : operand_words;
    std::uint32_t b[4] = {};
#pragma unroll
    for (unsigned i = 0; i < column_words / 4; ++i) {
        b[i] = tensor.b[threadIdx.x % 32 / 4 * column_words + threadIdx.x % 4 + 4 * i];
    }
    std::uint32_t d[chains][4];
#pragma unroll
    for (int i = 0; i < 4 * chains; ++i) {
        d[i / 4][i % 4] = sum_bits<Type>(i / 4 + 1);
    }
    const std::uint32_t kept = metadata_of(tensor);
    time_loop(tensor.loop, [&] {
#pragma unroll
        for (int i = 0; i < length * chains; ++i) {
            if constexpr (is_emulated) {
                b[0] += tensor.zero;
            }
            mma<Type, Words>(d[i % chains], a, b, kept);
        }
    });
    std::uint64_t result = 0;
#pragma unroll
    for (const auto& sums : d) {
        result = folded_sums<Type>(result, sums);
    }
    store_result(tensor.loop, result);
}

template <Dtype Type, int Words>
cudaError_t launch_shape(const Tensor& tensor) {
    return launch_body(tensor, compute_mma<Type, Words, Body::shorter>,
                       compute_mma<Type, Words, Body::longer>,
                       compute_mma<Type, Words, Body::wide>);
}

template <Dtype Type>
cudaError_t launch_of(const Tensor& tensor) {
    if (tensor.form == Form::sparse) {
        return launch_shape<Type, sparse_words>(tensor);
    }
    return tensor.k_words == 4 ? launch_shape<Type, 4>(tensor) : launch_shape<Type, 8>(tensor);
}

}  // namespace

bool loaded_code_has_fp8_mma() {
    cudaFuncAttributes attributes{};
    cudaFuncGetAttributes(&attributes, compute_mma<Dtype::e4m3, 8, Body::wide>);
    return attributes.binaryVersion >= 89;
}

cudaError_t launch_mma(const Tensor& tensor) {
    constexpr std::array launchers{launch_of<Dtype::f16>, launch_of<Dtype::bf16>,
                                   launch_of<Dtype::tf32>, launch_of<Dtype::s8>,
                                   launch_shape<Dtype::e4m3, 8>};
    return launchers.at(static_cast<std::size_t>(tensor.dtype))(tensor);
}

}  // namespace gpuprobe::kernels
