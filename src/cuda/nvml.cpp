#include "cuda/nvml.hpp"

#include <array>

#include "gpuprobe/cuda/library.hpp"
#include "gpuprobe/table.hpp"

namespace gpuprobe::nvml {
namespace {

using Handle = void*;

template <class... Arguments>
bool call_in(void* library, const char* name, Arguments... arguments) {
    auto* const function = function_in<int(Arguments...)>(library, name);
    return function != nullptr && function(arguments...) == 0;
}

void* library() {
    static void* const loaded = [] {
        void* opened = dlopen("libnvidia-ml.so.1", RTLD_NOW);
        return opened != nullptr && call_in(opened, "nvmlInit_v2") ? opened : nullptr;
    }();
    return loaded;
}

template <class... Arguments>
bool call(const char* name, Arguments... arguments) {
    return library() != nullptr && call_in(library(), name, arguments...);
}

template <class Answer>
bool ask(const std::string& pci_address, const char* name, Answer& answer) {
    Handle device = nullptr;
    return call("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &device) &&
           call(name, device, &answer);
}

}  // namespace

void load() {
    library();
}

std::string driver_version() {
    std::array<char, 96> text{};
    call("nvmlSystemGetDriverVersion", text.data(), static_cast<unsigned>(text.size() - 1));
    return text.data();
}

std::optional<Strings> throttle_reasons(const std::string& pci_address) {
    // In the order of NVML's bits.
    constexpr std::array names{"idle",        "application_clocks", "power_cap",
                               "hw_slowdown", "sync_boost",         "sw_thermal",
                               "hw_thermal",  "hw_power_brake",     "display_clocks"};
    unsigned long long bits = 0;
    if (!ask(pci_address, "nvmlDeviceGetCurrentClocksEventReasons", bits) &&
        !ask(pci_address, "nvmlDeviceGetCurrentClocksThrottleReasons", bits)) {
        return std::nullopt;
    }
    Strings reasons;
    for (const char* name : names) {
        if ((bits & 1U) != 0) {
            reasons.emplace_back(name);
        }
        bits >>= 1U;
    }
    return reasons;
}

double power_limit_w(const std::string& pci_address) {
    unsigned milliwatts = 0;
    return ask(pci_address, "nvmlDeviceGetEnforcedPowerLimit", milliwatts) ? milliwatts / 1000.0
                                                                           : missing;
}

}  // namespace gpuprobe::nvml
