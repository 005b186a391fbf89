#pragma once

#include <optional>
#include <vector>

#include "runner/runner.hpp"

namespace gpuprobe {

struct GpuChoice {
    int index = 0;
    bool all = false;
    std::size_t expected = 0;  ///< at least so many must be visible
};

struct Batch {
    /// One for each GPU, to be run one after another so that none disturbs the next.
    std::vector<Runner> runners;
    /// Says that GPUs are missing. Those that are there still run.
    std::optional<Outcome> shortfall;
};

/// Finds the GPUs and announces the work on each. Throws if all were asked for and there is none.
Batch prepare_batch(const Work& work, const Destination& destination, const GpuChoice& gpus,
                    const RunSettings& settings);

}  // namespace gpuprobe
