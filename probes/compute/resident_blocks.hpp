#pragma once

#include "gpuprobe/model/occupancy.hpp"
#include "kernels/compute/resident.hpp"
#include "probes/compute/compute.hpp"

/// The host's side of kernels/compute/resident.hpp.
namespace gpuprobe::compute {

/// What the blocks of one launch show, for the median SM.
struct Residence {
    double blocks = missing;  ///< the most that were there at once
    /// While the SM was kept full: from its first block's start to its last one's.
    double cycles_per_block = missing;
};

inline Residence residence_of(std::span<const kernels::Span> spans) {
    std::unordered_map<std::uint32_t, std::vector<std::pair<std::uint64_t, std::uint64_t>>> by_sm;
    for (const kernels::Span& span : spans) {
        by_sm[span.sm].emplace_back(span.start.cycles, span.end.cycles);
    }
    Reals blocks;
    Reals cycles;
    for (auto& [sm, stays] : by_sm) {
        std::ranges::sort(stays);
        const std::uint64_t last = stays.back().first;
        std::vector<std::uint64_t> ends;
        double done = 0;
        double& most = blocks.emplace_back();
        for (const auto& stay : stays) {
            std::erase_if(ends, [&](std::uint64_t end) { return end <= stay.first; });
            ends.push_back(stay.second);
            most = std::max(most, static_cast<double>(ends.size()));
            done += static_cast<double>(std::min(stay.second, last) - stay.first) /
                    static_cast<double>(stay.second - stay.first);
        }
        cycles.push_back(done > 0 ? static_cast<double>(last - stays[0].first) / done : HUGE_VAL);
    }
    return {std::ceil(median(blocks)), median(cycles)};
}

inline std::vector<std::uint32_t> ring_words() {
    constexpr std::size_t line = kernels::ring_line_words;
    std::vector<std::uint32_t> words(kernels::ring_lines * line);
    const auto order = shuffled(first_indices(kernels::ring_lines), 1);
    for (std::size_t i = 0; i < order.size(); ++i) {
        words[order[i] * line] = static_cast<std::uint32_t>(order[(i + 1) % order.size()] * line);
    }
    return words;
}

/// Checks threads from all over the grid, the last one included.
inline void verify_resident(const kernels::Resident& resident,
                            std::span<const std::uint32_t> ring) {
    const auto threads = static_cast<std::uint32_t>(resident.loop.threads);
    const std::size_t last = std::size_t{threads} * resident.loop.blocks - 1;
    const std::size_t samples = std::min<std::size_t>(61, last);
    const std::size_t step = last / samples;
    const std::size_t first = last % samples;
    const auto results = download_spaced(resident.loop.results + first, samples + 1, step);
    for (std::size_t sample = 0; sample <= samples; ++sample) {
        const auto place = static_cast<std::uint32_t>(first + sample * step);
        std::vector<std::uint32_t> values(
            kernels::live_values(resident.registers, resident.squeezed));
        std::iota(values.begin(), values.end(), place % threads);
        std::uint32_t link = kernels::first_link(place / threads, place % threads);
        for (std::size_t i = 0; i < resident.loop.count * values.size(); ++i) {
            link = i % kernels::values_per_step == 0 ? ring[link] : link;
            values[i % values.size()] = kernels::mixed(values[i % values.size()], link);
        }
        verify(results[sample] ==
               std::accumulate(values.begin(), values.end(), 0U, kernels::mixed));
    }
}

/// The resources that have no room for one block more.
inline std::string limits_of(Bench& bench, const kernels::TimedLoop& loop,
                             const kernels::ResidentFacts& facts) {
    const SmResources sm{sm_version(bench.device()),
                         bench.attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / warp_lanes,
                         bench.attribute(cudaDevAttrMaxBlocksPerMultiprocessor),
                         bench.attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor)};
    return occupancy_of(sm, {facts.registers, loop.threads, loop.shared_bytes}).limited_by;
}

}  // namespace gpuprobe::compute
