#include "probes/compute/occupancy_measure.hpp"

#include <map>
#include <numeric>

#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "kernels/compute/resident.hpp"
#include "probes/common/workspace.hpp"
#include "probes/compute/compute_rows.hpp"
#include "probes/compute/span_timing.hpp"

namespace gpuprobe {
namespace {

using kernels::Resident;
using kernels::Span;

/// Times as many blocks as the runtime says fit, so that more could be seen if more did.
constexpr int waves = 4;
constexpr int steps_per_block = 120;

std::vector<std::uint32_t> ring_words() {
    std::vector<std::uint32_t> words(std::size_t{kernels::ring_lines} * kernels::ring_line_words);
    const auto order = shuffled(first_indices(kernels::ring_lines), 1);
    for (std::size_t i = 0; i < order.size(); ++i) {
        words[order[i] * kernels::ring_line_words] =
            static_cast<std::uint32_t>(order[(i + 1) % order.size()]) * kernels::ring_line_words;
    }
    return words;
}

/// Of threads from all over the grid, the last one included.
void verify(const Resident& resident, std::span<const std::uint32_t> ring,
            std::span<const std::uint64_t> results) {
    constexpr std::size_t samples = 61;
    const auto threads = static_cast<std::size_t>(resident.loop.threads);
    for (std::size_t sample = 0; sample <= samples; ++sample) {
        const std::size_t place = (results.size() - 1) * sample / samples;
        const auto thread = static_cast<std::uint32_t>(place % threads);
        std::vector<std::uint32_t> values(
            kernels::live_values(resident.registers, resident.squeezed));
        std::iota(values.begin(), values.end(), thread);
        std::uint32_t link =
            kernels::first_link(static_cast<std::uint32_t>(place / threads), thread);
        for (std::size_t i = 0; i < resident.loop.count * values.size(); ++i) {
            link = i % kernels::values_per_step == 0 ? ring[link] : link;
            values[i % values.size()] = kernels::mixed(values[i % values.size()], link);
        }
        if (results[place] != std::accumulate(values.begin(), values.end(), 0U, kernels::mixed)) {
            throw wrong_checksum();
        }
    }
}

/// The resources that have no room for one block more.
std::string limits_of(const Device& device, const kernels::TimedLoop& laps,
                      const kernels::ResidentFacts& facts) {
    const auto has = [&](cudaDeviceAttr attribute) { return device_attribute(device, attribute); };
    const auto rounded = [](int amount, int unit) { return (amount + unit - 1) / unit * unit; };
    const int more = facts.blocks_per_sm + 1;
    const int warps = more * rounded(laps.threads, warp_lanes) / warp_lanes;
    const int shared = rounded(laps.shared_bytes + has(cudaDevAttrReservedSharedMemoryPerBlock),
                               device.compute_capability.starts_with('7') ? 256 : 128);
    Strings names;
    for (const auto& [name, need, room] :
         // Each of four schedulers has a quarter of the registers, and hands them out by 8.
         {std::tuple("registers", rounded(warps, 4) * warp_lanes * rounded(facts.registers, 8),
                     has(cudaDevAttrMaxRegistersPerMultiprocessor)),
          {"shared", more * shared, has(cudaDevAttrMaxSharedMemoryPerMultiprocessor)},
          {"warps", warps * warp_lanes, has(cudaDevAttrMaxThreadsPerMultiProcessor)},
          {"blocks", more, has(cudaDevAttrMaxBlocksPerMultiprocessor)}}) {
        if (need > room) {
            names.emplace_back(name);
        }
    }
    return join(names, "+");
}

/// Stores what the runtime says, and gives the launch; or else stores a reason.
std::optional<Resident> launch_for(const Device& device, Table& table, std::size_t row) {
    const auto axis = [&](const char* name) {
        return static_cast<int>(integer_at(table, name, row));
    };
    Resident resident{axis("registers"),
                      table.texts("sweep")[row] == "spills",
                      {.threads = axis("threads"), .shared_bytes = axis("shared_bytes")}};
    kernels::TimedLoop& laps = resident.loop;
    std::string& reason = table.texts(reason_column)[row];
    reason = needs_shared(device, laps.shared_bytes);
    if (!reason.empty()) {
        return std::nullopt;
    }
    if (resident.squeezed && !kernels::has_register_limits) {
        reason = "needs a build by CUDA 12.4 or later";
        return std::nullopt;
    }
    kernels::ResidentFacts facts;
    cuda_check(kernels::describe_resident(resident, facts), "the occupancy API");
    if (facts.blocks_per_sm == 0 || laps.threads > facts.most_threads) {
        reason = "needs more registers than an SM has: at " + std::to_string(facts.registers) +
                 " each, a block can have " + std::to_string(facts.most_threads) + " threads";
        return std::nullopt;
    }
    const int values = kernels::live_values(resident.registers, resident.squeezed);
    laps.count = steps_per_block * kernels::values_per_step / values;
    laps.blocks = waves * facts.blocks_per_sm * device.sms;
    table.numbers("used_registers")[row] = facts.registers;
    table.numbers("spill_bytes")[row] = facts.local_bytes;
    table.numbers("api_blocks")[row] = facts.blocks_per_sm;
    table.texts("limited_by")[row] = limits_of(device, laps, facts);
    return resident;
}

Residence residence_on(std::span<const Span> spans) {
    std::vector<std::pair<std::uint64_t, int>> changes;
    std::uint64_t first = UINT64_MAX;
    std::uint64_t last = 0;
    for (const Span& span : spans) {
        changes.insert(changes.end(), {{span.start.cycles, 1}, {span.end.cycles, -1}});
        first = std::min(first, span.start.cycles);
        last = std::max(last, span.start.cycles);
    }
    std::ranges::sort(changes);
    int present = 0;
    int most = 0;
    for (const auto& [cycles, change] : changes) {
        most = std::max(most, present += change);
    }
    double done = 0;
    for (const Span& span : spans) {
        done += static_cast<double>(std::min(span.end.cycles, last) - span.start.cycles) /
                static_cast<double>(span.end.cycles - span.start.cycles);
    }
    return {static_cast<double>(most),
            done > 0 ? static_cast<double>(last - first) / done : HUGE_VAL};
}

}  // namespace

Residence residence_of(std::span<const Span> spans) {
    std::map<std::uint32_t, std::vector<Span>> by_sm;
    for (const Span& span : spans) {
        by_sm[span.sm].push_back(span);
    }
    std::vector<double> blocks;
    std::vector<double> cycles;
    for (const auto& [sm, own] : by_sm) {
        const Residence residence = residence_on(own);
        blocks.push_back(residence.blocks);
        cycles.push_back(residence.cycles_per_block);
    }
    return {std::ceil(median(blocks)), median(cycles)};
}

void measure_occupancy(const Params& params, Gpu& gpu, Table& table) {
    const Device& device = gpu.use();
    const std::vector<std::uint32_t> words = ring_words();
    DeviceBuffer<std::uint32_t> ring;
    ring.upload(words);
    DeviceBuffer<Span> spans;
    DeviceBuffer<std::uint64_t> results;
    const auto most = [&](cudaDeviceAttr of_sm) {
        return static_cast<std::size_t>(device_attribute(device, of_sm)) * waves * device.sms;
    };
    spans.zeroed(most(cudaDevAttrMaxBlocksPerMultiprocessor));
    results.zeroed(most(cudaDevAttrMaxThreadsPerMultiProcessor));
    gpu.warm_up();
    std::vector<std::pair<std::size_t, double>> operations;  // of a block, for each launch's row
    std::vector<std::function<Reading()>> launches;
    std::vector<std::vector<double>> counts(table.rows());
    for (const std::size_t row : all_rows(table)) {
        std::optional<Resident> planned = launch_for(device, table, row);
        if (!planned) {
            continue;
        }
        Resident resident = *planned;
        const kernels::TimedLoop laps = resident.loop;
        const std::size_t threads = static_cast<std::size_t>(laps.blocks) * laps.threads;
        resident.ring = ring.data();
        resident.loop.spans = spans.data();
        resident.loop.results = results.zeroed(threads);
        launches.emplace_back([&spans, resident, &blocks = counts[row]] {
            cuda_check(kernels::launch_resident(resident), "the launch of resident blocks");
            const std::vector<Span> seen = spans.download(resident.loop.blocks);
            const Residence residence = residence_of(seen);
            blocks.push_back(residence.blocks);
            Reading reading = reading_of(seen);
            reading.cycles = residence.cycles_per_block;
            return reading;
        });
        launches.back()();
        verify(resident, words, results.download(threads));
        operations.emplace_back(row,
                                laps.threads * laps.count *
                                    kernels::live_values(resident.registers, resident.squeezed));
    }
    const std::vector<Readings> all = take_readings(gpu, launches, params.integer("seed"), 0.01);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const auto [row, each] = operations[i];
        if (gpu.unavoidable_loss(1e-6 * all[i].ns) < 0.01) {
            store_figure(table, "ops_per_cycle_per_sm", row, each / all[i].cycles,
                         all[i].gap_share());
        }
        table.numbers("clock_mhz")[row] = all[i].mhz;
        std::ranges::sort(counts[row], std::greater());
        table.numbers("resident_blocks")[row] = counts[row][0];
        table.numbers("spread_blocks")[row] = counts[row][0] - counts[row][1];
    }
}

}  // namespace gpuprobe
