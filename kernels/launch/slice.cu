#include "kernels/launch/slice.hpp"

#include "kernels/common/timed_loop.cuh"
#include "kernels/memory/checksum.cuh"

namespace gpuprobe::kernels {
namespace {

__global__ void launch_slice(Slices slices) {
    const Stamp start = read_stamp();
    std::uint64_t address = __cvta_generic_to_global(slices.from) +
                            std::uint64_t{blockIdx.x} * slices.steps * slice_step_bytes +
                            std::uint64_t{16} * threadIdx.x;
    std::uint64_t sum = 0;
#pragma unroll 1
    for (int left = slices.steps; left > 0; --left, address += slice_step_bytes) {
        std::uint64_t low = 0;
        std::uint64_t high = 0;
        asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];" : "=l"(low), "=l"(high) : "l"(address));
        sum += low + high;
    }
    if (is_first_after_all()) {
        slices.spans[blockIdx.x] = {start, read_stamp(), read_smid()};
    }
    add_to_total(sum, slices.verifying, slices.total);
}

}  // namespace

cudaError_t launch_slices(const Slices& slices) {
    launch_slice<<<slices.blocks, slice_threads>>>(slices);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
