#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "formats/result_writer.hpp"
#include "gpuprobe/text.hpp"
#include "render/terminal/view.hpp"
#include "runner/worker_process.hpp"

namespace gpuprobe {
namespace {

constexpr double timeout_s = 120;

Lines device_lines(const Device& device) {
    const auto in_units = [](std::int64_t bytes, double unit) {
        return number_text(static_cast<double>(bytes) / unit, 1);
    };
    return {std::to_string(device.index) + "  " + printable(device_text(device)),
            "   " + in_units(device.memory_bytes, 0x1p30) + " GiB, L2 " +
                in_units(device.l2_bytes, 0x1p20) + " MiB, shared memory " +
                in_units(device.shared_bytes_per_block, 0x1p10) + " KiB a block",
            "   " + device.uuid + " at " + device.pci_address,
            "   driver " + (device.driver.empty() ? "" : device.driver + " ") + "for CUDA " +
                device.driver_cuda};
}

}  // namespace

Exit devices_command(const Options& options) {
    std::vector<Device> devices;
    std::optional<Error> problem;
    try {
        devices = WorkerProcess(timeout_s).devices();
    } catch (const Error& error) {
        if (error.code() != Exit::no_gpu) {
            throw;
        }
        problem = error;  // "none" is a good answer to the question
    }
    if (options.json) {
        print(Json::document({{"schema", "gpuprobe.devices/1"},
                              {"devices", Json::array_of(devices, device_json, line_each)},
                              {"problem", problem ? error_json(*problem) : Json()}}));
        return Exit::ok;
    }
    for (const Device& device : devices) {
        print(device_lines(device));
    }
    if (problem) {
        print(Lines{printable(problem->what())});
    }
    return Exit::ok;
}

}  // namespace gpuprobe
