#include "kernels/warp/ring.hpp"

namespace gpuprobe::kernels {
namespace {

constexpr int threads = 1024;

__global__ void link_ring(Ring ring) {
    const auto first = static_cast<std::uint64_t>(__cvta_generic_to_global(ring.words));
    const std::uint32_t word = threadIdx.x % pointers_per_line;
    const std::uint32_t places_per_block = blockDim.x / pointers_per_line;
    for (std::uint32_t place = blockIdx.x * places_per_block + threadIdx.x / pointers_per_line;
         place < ring.lines; place += gridDim.x * places_per_block) {
        const std::uint64_t line = line_at(place, ring.lines);
        const std::uint64_t next = line_at(place + 1, ring.lines);
        ring.words[line * pointers_per_line + word] =
            first + next * line_bytes + word * sizeof(std::uint64_t);
    }
}

}  // namespace

cudaError_t launch_link(const Ring& ring, int blocks) {
    link_ring<<<blocks, threads>>>(ring);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
