#include "cuda/diagnosis.hpp"

#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

void expect_no_gpu(const Error& error, const std::string& cause, const std::string& words) {
    EXPECT_EQ(error.code(), Exit::no_gpu);
    EXPECT_EQ(error.cause(), cause);
    EXPECT_THAT(error.what(), HasSubstr(words));
}

TEST(Diagnosis, SaysWhatIsMissing) {
    expect_no_gpu(start_failure({cudaErrorInsufficientDriver, 0, 13000, {}}), "no_driver",
                  "no NVIDIA driver");
    expect_no_gpu(start_failure({cudaErrorStubLibrary, 0, 13000, {}}), "no_driver", "stub");
    expect_no_gpu(start_failure({cudaErrorInsufficientDriver, 12040, 13000, {}}), "driver_too_old",
                  "it runs CUDA 12.4, and this build needs 13.0");
    expect_no_gpu(start_failure({cudaErrorNoDevice, 13000, 13000, ""}), "no_device",
                  "CUDA_VISIBLE_DEVICES is ''");
    expect_no_gpu(start_failure({cudaErrorSystemDriverMismatch, 13000, 13000, {}}), "driver_error",
                  "cudaErrorSystemDriverMismatch");
    expect_no_gpu(no_such_device(3, 2), "no_device", "no device 3; this machine has 2 GPUs");
    Device device;
    device.compute_capability = "8.6";
    expect_no_gpu(open_failure(cudaErrorNoKernelImageForDevice, device), "no_code",
                  "-DGPUPROBE_ARCHITECTURES=86");
    expect_no_gpu(open_failure(cudaErrorDevicesUnavailable, device), "device_unavailable",
                  "cudaErrorDevicesUnavailable");
}

}  // namespace
}  // namespace gpuprobe::test
