#include <array>

#include "kernels/common/timed_loop.cuh"
#include "kernels/compute/sums.cuh"
#include "kernels/compute/wgmma.cuh"

namespace gpuprobe::kernels {
namespace {

[[maybe_unused]] __device__ __forceinline__ std::uint64_t staged(const std::uint32_t* from,
                                                                 int rows, int row_words,
                                                                 std::uint32_t* to) {
#pragma unroll 1
    for (int i = threadIdx.x; i < rows * row_words; i += blockDim.x) {
        to[core_place(i, row_words)] = from[i];
    }
    return descriptor_of(to, row_words);
}

template <Dtype Type, int N, Form How, bool Wide>
__device__ __forceinline__ void multiply(const Tensor& tensor) {
    const int length = wgmma_shape(Wide ? Body::wide : tensor.loop.body).length;
    extern __shared__ __align__(128) std::uint32_t cores[];
    WgmmaOperands in{.a = staged(tensor.a, most_rows_of_a, operand_words, cores),
                     .b = staged(tensor.b, N, operand_words * (How == Form::sparse ? 2 : 1),
                                 cores + std::ptrdiff_t{most_rows_of_a} * operand_words),
                     .kept = metadata_of(tensor)};
    if constexpr (How == Form::registers) {
        const unsigned first_word = threadIdx.x / 32 % 4 * 16 * operand_words;
        load_fragment(tensor.a + first_word, in.a_words);
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    std::uint32_t d[N / 2];
#pragma unroll
    for (std::uint32_t& sum : d) {
        sum = sum_bits<Type>(1);
    }
    time_loop(tensor.loop, [&] {
        if constexpr (Wide) {
            wgmma_fence();
#pragma unroll
            for (int i = 0; i < length; ++i) {
                wgmma<Type, N, How>(d, in);
            }
            wgmma_commit();
        } else {
            // In straight code ptxas idles for up to 17 cycles after each wait, by shape and
            // version. This loop's branch is taken while the instruction runs, and costs nothing.
            int left = length;
#pragma unroll 1
            do {
                wgmma_wait();
                wgmma_fence();
                wgmma<Type, N, How>(d, in);
                wgmma_commit();
            } while (--left > 0);
        }
        wgmma_wait();
    });
    store_result(tensor.loop, folded_sums<Type>(0, d));
}

template <Dtype Type, int N, Form How, bool Wide>
__global__ void __launch_bounds__(32 * most_wgmma_warps(N))
    compute_wgmma([[maybe_unused]] Tensor tensor) {
    if constexpr (has_wgmma) {
        multiply<Type, N, How, Wide>(tensor);
    } else {
        __trap();
    }
}

template <Dtype Type, int N, Form How>
cudaError_t launch_form([[maybe_unused]] const Tensor& tensor) {
    if constexpr (is_built_wgmma(How, N) && (How != Form::sparse || has_sparse_wgmma)) {
        const auto chain = compute_wgmma<Type, N, How, false>;
        return launch_body(tensor, chain, chain, compute_wgmma<Type, N, How, true>);
    } else {
        return cudaErrorInvalidValue;
    }
}

template <Dtype Type, int N>
cudaError_t launch_shape(const Tensor& tensor) {
    constexpr std::array launchers{launch_form<Type, N, Form::dense>,
                                   launch_form<Type, N, Form::registers>,
                                   launch_form<Type, N, Form::sparse>};
    return launchers.at(static_cast<std::size_t>(tensor.form))(tensor);
}

template <Dtype Type>
cudaError_t launch_of(const Tensor& tensor) {
    switch (tensor.n) {
        case 16:
            return launch_shape<Type, 16>(tensor);
        case 64:
            return launch_shape<Type, 64>(tensor);
        case 96:
            return launch_shape<Type, 96>(tensor);
        case 128:
            return launch_shape<Type, 128>(tensor);
        case 192:
            return launch_shape<Type, 192>(tensor);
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
