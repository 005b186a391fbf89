#include "runner/batch.hpp"

#include "core/text.hpp"

namespace gpuprobe {
namespace {

/// Listing many GPUs may take longer than the time-out of a short probe.
constexpr double least_listing_s = 120;

struct Census {
    std::vector<Device> devices{};
    std::optional<Error> problem{};
};

Census take_census(const GpuChoice& gpus, const RunSettings& settings) {
    Census census;
    try {
        census.devices = WorkerProcess(std::max(settings.timeout_s, least_listing_s)).devices();
    } catch (const Error& error) {
        return {.problem = error};
    }
    if (census.devices.size() < gpus.expected) {
        Words seen;
        for (const Device& device : census.devices) {
            seen.push_back(device.uuid + " at " + device.pci_address);
        }
        census.problem =
            Error(Exit::no_gpu, missing_gpu_cause,
                  "expected " + counted(gpus.expected, "GPU") + " on " + host_name() +
                      " and found " + std::to_string(seen.size()) + ": " + join(seen, ", "));
    }
    return census;
}

std::vector<Seat> seats_of(const std::vector<Device>& devices, const GpuChoice& gpus,
                           const Destination& destination) {
    std::vector<Seat> seats;
    for (const Device& device : devices) {
        if (gpus.all || device.index == gpus.index) {
            seats.push_back(
                {device.index, device, gpus.all ? destination.for_device(device) : destination});
        }
    }
    if (seats.empty() && !gpus.all) {
        seats.push_back({gpus.index, std::nullopt, destination});  // its worker says what is wrong
    }
    return seats;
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
    const Census census = counts || settings.resume ? take_census(gpus, settings) : Census{};
    Batch batch;
    if (counts && census.problem) {
        if (noted) {
            note.fail_in(*noted, *census.problem);
        }
        if (gpus.all && census.devices.empty()) {
            throw Error(*census.problem);
        }
        batch.shortfall.emplace(Outcome{note.name}).fail(*census.problem);
    }
    for (Seat& seat : seats_of(census.devices, gpus, destination)) {
        batch.runners.emplace_back(work, std::move(seat), settings).announce();
    }
    if (noted && !census.problem) {
        note.remove_from(*noted);
        Unfinished::counting_gpus(false).remove_from(*noted);
    }
    return batch;
}

}  // namespace gpuprobe
