#include "examples/probe/divide.hpp"

#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

template <class Word, Body Of>
__global__ void example_divide(Divide divide) {
    Word x = threadIdx.x;
    time_loop(divide.loop, [&] {
#pragma unroll
        for (int i = 0; i < divisions(Of); ++i) {
            x = divided(x, static_cast<Word>(divide.dividend));
        }
    });
    store_result(divide.loop, x);
}

template <class Word>
cudaError_t launch_of(const Divide& divide) {
    const auto longer = example_divide<Word, Body::longer>;
    return launch_body(divide, example_divide<Word, Body::shorter>, longer, longer);
}

}  // namespace

cudaError_t launch_divide(const Divide& divide) {
    return divide.bits == 32 ? launch_of<std::uint32_t>(divide) : launch_of<std::uint64_t>(divide);
}

}  // namespace gpuprobe::kernels
