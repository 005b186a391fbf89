#pragma once

#include <optional>

#include "advise/advice.hpp"
#include "gpuprobe/result.hpp"

namespace gpuprobe {

/// What became of timing an advice's layouts.
struct Verification {
    std::optional<Device> device{};
    /// Why nothing was timed, or why the timing stopped.
    std::optional<Error> error{};
    /// The verdict of the checks that the timings were held to.
    Exit code = Exit::ok;
    /// Checks that did not pass, and why a layout has no figure.
    Strings remarks{};
};

/// Times every step of every layout on that GPU, and fills in the measured figures.
Verification verify_on_gpu(Advice& advice, int device_index, double timeout_s);

/// The timed part alone: a result of `shared_access_pattern` gives the cycles of the steps that it
/// has steady figures for.
void take_timings(Advice& advice, const std::vector<Result>& results, Verification& verification);

}  // namespace gpuprobe
