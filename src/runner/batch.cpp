#include "runner/batch.hpp"

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// Listing many GPUs may take longer than the time-out of a short probe.
constexpr double least_listing_s = 120;

struct GpuList {
    std::vector<Device> devices{};
    std::optional<Error> problem{};
};

GpuList list_gpus(const GpuChoice& gpus, const RunSettings& settings) {
    GpuList listed;
    try {
        listed.devices = WorkerProcess(std::max(settings.timeout_s, least_listing_s)).devices();
    } catch (const Error& error) {
        return {.problem = error};
    }
    if (listed.devices.size() < gpus.expected) {
        Strings seen;
        for (const Device& device : listed.devices) {
            seen.push_back(device.uuid + " at " + device.pci_address);
        }
        listed.problem =
            Error(Exit::no_gpu, missing_gpu_cause,
                  "expected " + counted(gpus.expected, "GPU") + " on " + host_name() +
                      " and found " + std::to_string(seen.size()) + ": " + join(seen, ", "));
    }
    return listed;
}

std::vector<GpuTarget> targets_of(const std::vector<Device>& devices, const GpuChoice& gpus,
                                  const Destination& destination) {
    std::vector<GpuTarget> targets;
    for (const Device& device : devices) {
        if (gpus.all || device.index == gpus.index) {
            targets.push_back(
                {device.index, device, gpus.all ? destination.for_device(device) : destination});
        }
    }
    if (targets.empty() && !gpus.all) {
        targets.push_back(
            {gpus.index, std::nullopt, destination});  // its worker says what is wrong
    }
    return targets;
}

}  // namespace

Batch prepare_batch(const Work& work, const Destination& destination, const GpuChoice& gpus,
                    const RunSettings& settings) {
    const bool counts = gpus.all || gpus.expected > 0;
    // Without this note, a lost GPU's older results would go on passing.
    const std::optional<fs::path> noted = counts ? destination.folder() : std::nullopt;
    Unfinished note = Unfinished::counting_gpus(gpus.expected > 0);
    if (noted) {
        remove_leftovers(*noted);
        note.write_in(*noted);
    }
    const GpuList listed = counts || settings.resume ? list_gpus(gpus, settings) : GpuList{};
    Batch batch;
    if (counts && listed.problem) {
        if (noted) {
            note.fail_in(*noted, *listed.problem);
        }
        if (gpus.all && listed.devices.empty()) {
            throw Error(*listed.problem);
        }
        batch.shortfall.emplace(Outcome{note.name}).fail(*listed.problem);
    }
    for (GpuTarget& target : targets_of(listed.devices, gpus, destination)) {
        batch.runners.emplace_back(work, std::move(target), settings).announce();
    }
    if (noted && !listed.problem) {
        note.remove_from(*noted);
        Unfinished::counting_gpus(false).remove_from(*noted);
    }
    return batch;
}

}  // namespace gpuprobe
