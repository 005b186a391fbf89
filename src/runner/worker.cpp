#include "runner/worker.hpp"

#include <sys/prctl.h>

#include <csignal>
#include <cstdlib>

#include "core/rows.hpp"
#include "cuda/devices.hpp"
#include "cuda/gpu.hpp"
#include "formats/result_writer.hpp"
#include "formats/spec_file.hpp"
#include "runner/channel.hpp"
#include "runner/column_bytes.hpp"

namespace gpuprobe {
namespace {

void measure(const Channel& channel, const JsonNode& request, Gpu& gpu) {
    const Spec spec = spec_from(request);
    if (!spec.probe->not_built.empty()) {
        throw unsupported(spec.probe->not_built);
    }
    const Params params = resolve_params(spec.probe->parameters, spec.assignments);
    Table table = planned_table(
        *spec.probe, params,
        spec.probe->plan_for != nullptr ? std::optional(gpu.describe()) : std::nullopt);
    spec.probe->measure(params, gpu, table);
    const Health health = gpu.finish_run();
    const std::optional<Device>& device = gpu.device();
    channel.send(Json::document(
        {{"device", device ? device_json(*device) : Json()}, {"health", health_json(health)}}));
    for (const std::string& name : measured_names(table)) {
        channel.send(column_bytes(table, name));
    }
}

}  // namespace

int serve_as_worker() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // One stream needs one work queue, and each further one costs time to set up and tear down.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    // A launch that waits for its kernel would put the host's time between two events.
    unsetenv("CUDA_LAUNCH_BLOCKING");
    const Channel channel{Descriptor(worker_descriptor)};
    std::optional<Gpu> gpu;
    try {
        while (const std::optional<std::string> text = channel.receive()) {
            const JsonNode request = JsonNode::parse(*text);
            if (!request.find("probe")) {
                channel.send(
                    Json::document({{"devices", Json::array_of(describe_devices(), device_json)}}));
                continue;
            }
            if (!gpu) {
                gpu.emplace(static_cast<int>(request.integer("device")));
            }
            measure(channel, request, *gpu);
        }
        return 0;
    } catch (const std::exception& exception) {
        const Error error = as_error(exception);
        channel.send(Json::document({{"error", error.what()},
                                     {"cause", error.cause()},
                                     {"code", static_cast<int>(error.code())}}));
        return static_cast<int>(error.code());
    }
}

}  // namespace gpuprobe
