#include "kernels/cache/constant.hpp"

#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

/// All that one file may have.
__constant__ __align__(256) unsigned char constant_bytes[most_constant_bytes];

__device__ __forceinline__ std::uint32_t constant_at(std::uint32_t offset) {
    // NOLINTNEXTLINE(*-reinterpret-cast): an index of words would add a shift to every load
    return *reinterpret_cast<const std::uint32_t*>(constant_bytes + offset);
}

template <Body Of>
__global__ void cache_constant(ConstantChase chase) {
    std::uint32_t offset = 4 * (threadIdx.x % chase.addresses);
#pragma unroll 1
    for (int line = 0; line < chase.lines; ++line) {
        offset = constant_at(offset);
    }
    time_loop(chase.loop, [&] {
#pragma unroll
        for (int i = 0; i < constant_shape(Of).length; ++i) {
            offset = constant_at(offset);
        }
    });
    store_result(chase.loop, offset);
}

}  // namespace

cudaError_t launch_constant_chase(const ConstantChase& chase) {
    cudaMemcpyToSymbolAsync(constant_bytes, chase.ring,
                            std::size_t{constant_line_bytes} * chase.lines, 0,
                            cudaMemcpyDeviceToDevice);
    return launch_body(chase, cache_constant<Body::shorter>, cache_constant<Body::longer>,
                       cache_constant<Body::longer>);
}

}  // namespace gpuprobe::kernels
