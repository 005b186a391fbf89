#include "kernels/compute/resident.hpp"

#include <array>
#include <utility>

#include "kernels/common/timed_loop.cuh"

#if CUDART_VERSION >= 12040
#define AT_MOST(registers) __maxnreg__(registers)
#else
#define AT_MOST(registers)
#endif

namespace gpuprobe::kernels {
namespace {

template <int Registers, int Values>
__global__ void AT_MOST(Registers) compute_resident(Resident resident) {
    const TimedLoop& loop = resident.loop;
    // Stored at once, so that it takes no register from the work.
    if (threadIdx.x == 0) {
        loop.spans[blockIdx.x].start = read_stamp();
    }
    std::uint32_t values[Values];
#pragma unroll
    for (int i = 0; i < Values; ++i) {
        values[i] = threadIdx.x + i;
    }
    std::uint32_t link = first_link(blockIdx.x, threadIdx.x);
    int left = loop.count;
#pragma unroll 1
    do {
#pragma unroll
        for (int i = 0; i < Values; ++i) {
            if (i % values_per_step == 0) {
                asm volatile("ld.global.cg.u32 %0, [%1];"
                             : "=r"(link)
                             : "l"(__cvta_generic_to_global(resident.ring + link)));
            }
            values[i] = mixed(values[i], link);
        }
    } while (--left > 0);
    std::uint32_t result = 0;
#pragma unroll
    for (const std::uint32_t one : values) {
        result = mixed(result, one);
    }
    store_result(loop, result);
    if (is_first_after_all()) {
        loop.spans[blockIdx.x].end = read_stamp();
        loop.spans[blockIdx.x].sm = read_smid();
    }
}

using Kernel = void (*)(Resident);

template <int Registers>
Kernel kernel_with(bool squeezed) {
    constexpr int fitting = live_values(Registers, false);
    constexpr int fixed = live_values(Registers, Registers <= most_squeezed_registers);
    return squeezed ? compute_resident<Registers, fixed> : compute_resident<Registers, fitting>;
}

Kernel kernel_of(const Resident& resident) {
    constexpr auto choosers = []<int... Step>(std::integer_sequence<int, Step...>) {
        return std::array{kernel_with<register_limit_for(32 + 8 * Step)>...};
    }(std::make_integer_sequence<int, 29>());
    return choosers.at((register_limit_for(resident.registers) - 31) / 8)(resident.squeezed);
}

}  // namespace

cudaError_t describe_resident(const Resident& resident, ResidentFacts& facts) {
    const Kernel kernel = kernel_of(resident);
    const TimedLoop& loop = resident.loop;
    cudaFuncAttributes attributes{};
    cudaFuncGetAttributes(&attributes, kernel);
    facts = {attributes.numRegs, static_cast<int>(attributes.localSizeBytes),
             attributes.maxThreadsPerBlock};
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, loop.shared_bytes);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&facts.blocks_per_sm, kernel, loop.threads,
                                                  loop.shared_bytes);
    return cudaGetLastError();
}

cudaError_t launch_resident(const Resident& resident) {
    const TimedLoop& loop = resident.loop;
    return launch_blocks(kernel_of(resident), loop.blocks, loop.threads, loop.shared_bytes,
                         resident);
}

}  // namespace gpuprobe::kernels
