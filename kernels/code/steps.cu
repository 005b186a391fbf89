#include "kernels/code/steps.hpp"

namespace gpuprobe::kernels {
namespace {

__global__ void code_steps(const uint4* from, uint4* to, int steps) {
    const std::uint64_t place = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    uint4 words = from[place];
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
        words = {stepped(words.x, 1), stepped(words.y, 1), stepped(words.z, 1),
                 stepped(words.w, 1)};
    }
    to[place] = words;
}

}  // namespace

cudaError_t launch_steps(const void* from, void* to, unsigned tiles, int steps) {
    code_steps<<<tiles, steps_tile_bytes / sizeof(uint4)>>>(static_cast<const uint4*>(from),
                                                            static_cast<uint4*>(to), steps);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
