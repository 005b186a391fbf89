#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

__global__ void take_stamps(Stamp* stamps) {
    if (const std::uint32_t sm = read_smid(); sm < stamped_sms) {
        stamps[sm] = read_stamp();
    }
}

}  // namespace

cudaError_t launch_stamps(int sms, Stamp* stamps) {
    take_stamps<<<sms, 1>>>(stamps);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
