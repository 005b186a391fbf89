#include "cuda/devices.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstdlib>

#include "core/build_info.hpp"
#include "cuda/diagnosis.hpp"
#include "cuda/nvml.hpp"
#include "gpuprobe/cuda/check.hpp"

namespace gpuprobe {
namespace {

StartFacts versions() {
    StartFacts facts;
    cudaDriverGetVersion(&facts.driver_version);
    facts.runtime_version = CUDART_VERSION;
    return facts;
}

int device_count() {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess || count == 0) {
        StartFacts facts = versions();
        facts.status = status;
        if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
            facts.visible_devices = visible;
        }
        throw start_failure(facts);
    }
#ifdef GPUPROBE_QUICK
    // Its kernels are not optimised, so their timings would be wrong.
    throw Error(Exit::no_gpu, "no_code",
                "this is the quick start's build for a machine without a GPU, and cannot measure; "
                "build again with: cmake --preset local && cmake --build build");
#endif
    return count;
}

bool uses_mps(int index) {
    // cudaDevAttrMpsEnabled, which toolkits before 12.3 do not name and older drivers refuse.
    constexpr int attribute = 133;
    int enabled = 0;
    if (cudaDeviceGetAttribute(&enabled, std::bit_cast<cudaDeviceAttr>(attribute), index) !=
        cudaSuccess) {
        cudaGetLastError();
    }
    return enabled != 0;
}

/// As nvidia-smi writes it.
std::string uuid_text(const cudaUUID_t& uuid, bool mig) {
    std::string text = mig ? "MIG" : "GPU";
    int position = 0;
    for (const char byte : uuid.bytes) {
        const bool dash = position == 0 || (position >= 4 && position <= 10 && position % 2 == 0);
        text += fmt::format("{}{:02x}", dash ? "-" : "", static_cast<unsigned char>(byte));
        ++position;
    }
    return text;
}

}  // namespace

void start_driver() {
    int count = 0;
    cudaGetDeviceCount(&count);
}

Device describe_device(int index) {
    const int count = device_count();
    if (index >= count) {
        throw no_such_device(index, count);
    }
    cudaDeviceProp properties{};
    cuda_check(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
    std::array<char, 32> pci_address{};
    cuda_check(cudaDeviceGetPCIBusId(pci_address.data(), pci_address.size(), index),
               "cudaDeviceGetPCIBusId");
    const StartFacts facts = versions();
    const std::string name = std::data(properties.name);
    const bool mig = name.find(" MIG ") != std::string::npos;
    return {.index = index,
            .name = name,
            .uuid = uuid_text(properties.uuid, mig),
            .pci_address = pci_address.data(),
            .compute_capability = fmt::format("{}.{}", properties.major, properties.minor),
            .sms = properties.multiProcessorCount,
            .mig = mig,
            .memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem),
            .l2_bytes = properties.l2CacheSize,
            .shared_bytes_per_block = static_cast<std::int64_t>(properties.sharedMemPerBlockOptin),
            .driver = nvml::driver_version(),
            .driver_cuda = cuda_version_text(facts.driver_version),
            .runtime = cuda_version_text(facts.runtime_version),
            .mps = uses_mps(index),
            .from_ptx = runs_from_ptx(build_info().architectures,
                                      10 * properties.major + properties.minor)};
}

std::vector<Device> describe_devices() {
    std::vector<Device> devices(static_cast<std::size_t>(device_count()));
    int index = 0;
    for (Device& device : devices) {
        device = describe_device(index++);
    }
    return devices;
}

}  // namespace gpuprobe
