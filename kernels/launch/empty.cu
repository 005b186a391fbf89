#include "kernels/launch/empty.hpp"

#include <algorithm>

#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

template <int Bytes>
struct Arguments {
    static constexpr int last = (Bytes - 8) / 4 - 1;
    std::uint32_t* count;
    std::uint32_t words[last + 1];
};

template <int Bytes, bool Dependent>
__global__ void count_launch(const __grid_constant__ Arguments<Bytes> arguments) {
    if constexpr (Dependent && architecture >= 900) {
        asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
    }
    atomicAdd(arguments.count, arguments.words[Arguments<Bytes>::last]);
}

template <int Bytes>
cudaError_t launch_sized(const EmptyLaunch& launch, cudaStream_t stream) {
    Arguments<Bytes> arguments{launch.count, {}};
    arguments.words[Arguments<Bytes>::last] = 1;
    cudaLaunchAttribute dependent{};
    dependent.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    dependent.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{dim3(1), dim3(1),    0,
                                    stream,  &dependent, launch.is_dependent ? 1U : 0U};
    return cudaLaunchKernelEx(
        &config, launch.is_dependent ? count_launch<Bytes, true> : count_launch<Bytes, false>,
        arguments);
}

}  // namespace

cudaError_t launch_empty(const EmptyLaunch& launch, cudaStream_t stream) {
    constexpr std::array launchers{launch_sized<argument_sizes[0]>, launch_sized<argument_sizes[1]>,
                                   launch_sized<argument_sizes[2]>,
                                   launch_sized<argument_sizes[3]>};
    const auto* const size = std::ranges::find(argument_sizes, launch.argument_bytes);
    return launchers.at(size - argument_sizes.begin())(launch, stream);
}

}  // namespace gpuprobe::kernels
