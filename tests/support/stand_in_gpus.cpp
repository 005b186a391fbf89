// Linked into the test build in place of src/cuda/devices.cpp, so that the runner's handling of
// several GPUs and hosts can be tested anywhere. Nothing can be launched on these.
//
//     TEST_GPUS=a,b TEST_DRIVER=580 TEST_HOST=node1 gpuprobe_with_host_probe run host

#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "cuda/devices.hpp"
#include "cuda/diagnosis.hpp"
#include "gpuprobe/text.hpp"

// NOLINTNEXTLINE(*-inconsistent-declaration-parameter-name): the C library's are reserved
extern "C" int gethostname(char* name, std::size_t size) noexcept {
    utsname system{};
    uname(&system);
    const char* const chosen = std::getenv("TEST_HOST");
    std::snprintf(name, size, "%s", chosen != nullptr ? chosen : std::data(system.nodename));
    return 0;
}

namespace gpuprobe {

std::vector<Device> describe_devices() {
    const char* const names = std::getenv("TEST_GPUS");
    if (names == nullptr || *names == '\0') {
        throw Error(Exit::no_gpu, "no_device", "TEST_GPUS names no stand-in GPU");
    }
    const char* const driver = std::getenv("TEST_DRIVER");
    std::vector<Device> devices;
    for (const std::string_view name : split(names, ',')) {
        Device& device = devices.emplace_back();
        device.index = static_cast<int>(devices.size() - 1);
        device.name = "Stand-in";
        device.uuid = "GPU-" + std::string(name);
        device.compute_capability = "0.0";
        device.driver = driver != nullptr ? driver : "1";
    }
    return devices;
}

void start_driver() {}

Device describe_device(int index) {
    const std::vector<Device> devices = describe_devices();
    if (index >= std::ssize(devices)) {
        throw no_such_device(index, static_cast<int>(devices.size()));
    }
    return devices[static_cast<std::size_t>(index)];
}

}  // namespace gpuprobe
