#include "kernels/code/dot.hpp"

#include <array>
#include <utility>

#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

template <int Accumulators, Body Of>
__global__ void __launch_bounds__(1024) code_dot(const __grid_constant__ Dot dot) {
    // Or the compiler would know it to be the same in all lanes, and might use the scalar unit.
    float x = threadIdx.x < 1024U * dot.accumulators ? 1.0F : 0.0F;
    time_loop(dot.loop, [&] {
#pragma unroll
        for (int i = 0; i < dot_shape(Of).length; ++i) {
            x = dot_product(dot, Accumulators, x);
        }
    });
    store_result(dot.loop, __float_as_uint(x));
}

template <int Accumulators>
cudaError_t launch_with_sums(const Dot& dot) {
    const auto longer = code_dot<Accumulators, Body::longer>;
    return launch_body(dot, code_dot<Accumulators, Body::shorter>, longer, longer);
}

}  // namespace

cudaError_t launch_dot(const Dot& dot) {
    constexpr auto launchers = []<int... Place>(std::integer_sequence<int, Place...>) {
        return std::array{launch_with_sums<Place + 1>...};
    }(std::make_integer_sequence<int, most_accumulators>());
    return dot.accumulators == as_tree ? launch_with_sums<as_tree>(dot)
                                       : launchers.at(dot.accumulators - 1)(dot);
}

}  // namespace gpuprobe::kernels
