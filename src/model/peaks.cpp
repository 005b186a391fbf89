#include "gpuprobe/model/peaks.hpp"

#include <algorithm>
#include <array>

namespace gpuprobe {
namespace {

struct Peaks {
    int sm = 0;
    double f32 = missing;
    double f64 = missing;
    double tensor_f16 = missing;
};

constexpr std::array<Peaks, 7> known{{{75, 128, 4, 1024},
                                      {80, 128, 64, 2048},
                                      {86, 256, 4, 1024},
                                      {89, 256, 4, 1024},
                                      {90, 256, 128, 4096},
                                      {100, 256, 128, 8192},
                                      {120, 256, 4, 1024}}};

Peaks peaks_of(const Device& device) {
    const auto* const found = std::ranges::find(known, sm_version(device), &Peaks::sm);
    return found == known.end() ? Peaks{} : *found;
}

}  // namespace

int sm_version(const Device& device) {
    int version = 0;
    for (const char digit : device.compute_capability.substr(0, 5)) {
        version = digit >= '0' && digit <= '9' ? 10 * version + (digit - '0') : version;
    }
    return version;
}

double peak_fma_flops_per_cycle(const Device& device, std::string_view dtype) {
    return dtype == "f64" ? peaks_of(device).f64 : peaks_of(device).f32;
}

double peak_tensor_flops_per_cycle(const Device& device, std::string_view dtype) {
    const double f16 = peaks_of(device).tensor_f16;
    if (dtype == "tf32") {
        return f16 / 2;
    }
    return dtype == "s8" || dtype == "e4m3" ? 2 * f16 : f16;
}

}  // namespace gpuprobe
