#include "compare/environment_changes.hpp"

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

std::vector<std::pair<std::string, std::string>> fields_of(const Measurement& measurement) {
    const Environment& environment = measurement.environment;
    const Device gpu = environment.device.value_or(Device{});
    const auto& throttles = measurement.health.throttle_reasons;
    const auto whole = [](double value) { return is_missing(value) ? "" : number_text(value, 0); };
    return {{"host", environment.host},
            {"gpu_name", gpu.name},
            {"gpu_uuid", gpu.uuid},
            {"compute_capability", gpu.compute_capability},
            {"sms", std::to_string(gpu.sms)},
            {"mig", gpu.mig ? "true" : "false"},
            {"mps", gpu.mps ? "true" : "false"},
            {"memory_bytes", std::to_string(gpu.memory_bytes)},
            {"l2_bytes", std::to_string(gpu.l2_bytes)},
            {"driver", gpu.driver},
            {"driver_cuda", gpu.driver_cuda},
            {"runtime", gpu.runtime},
            {"nvcc", environment.nvcc},
            {"version", environment.version},
            {"commit", environment.commit},
            {"build_id", environment.build_id},
            {"clock_mhz", whole(measurement.health.clock_mhz)},
            {"power_limit_w", whole(measurement.health.power_limit_w)},
            {"throttle_reasons", throttles ? join(*throttles, ",") : ""}};
}

}  // namespace

std::string EnvironmentChange::text() const {
    const auto shown = [&](const std::string& value) {
        constexpr std::size_t hash_digits = 12;
        const bool is_hash = field == "build_id" || field == "gpu_uuid";
        return value.empty() ? "none" : value.substr(0, is_hash ? hash_digits : value.size());
    };
    return field + ", which was " + shown(before) + " and is " + shown(after);
}

std::vector<EnvironmentChange> environment_changes(const Measurement& before,
                                                   const Measurement& after) {
    const auto old_fields = fields_of(before);
    const auto new_fields = fields_of(after);
    // The clock is measured, so it is never quite the same.
    const bool same_clock = std::abs(after.health.clock_mhz / before.health.clock_mhz - 1) < 0.005;
    std::vector<EnvironmentChange> changes;
    for (std::size_t i = 0; i < old_fields.size(); ++i) {
        const auto& [field, value] = old_fields[i];
        if (value != new_fields[i].second && (field != "clock_mhz" || !same_clock)) {
            changes.push_back({field, value, new_fields[i].second});
        }
    }
    return changes;
}

}  // namespace gpuprobe
