#pragma once

#include <optional>
#include <vector>

#include "cli/commands.hpp"
#include "io/json_output.hpp"
#include "io/screen.hpp"
#include "runner/outcome.hpp"

/// What `run` and `check` say of several results.
namespace gpuprobe {

Lines outcome_lines(const Outcome& outcome, const Screen& screen);

/// The exit code of the whole invocation. A file of --baseline that was of no use is reported, and
/// makes it `Exit::bad_input`.
Exit conclude(const std::vector<Outcome>& outcomes, const Options& options);

/// A line of counts, or with --json the whole summary, to which `more` is added.
void print_summary(const std::vector<Outcome>& outcomes, Exit code, const Options& options,
                   const Json::Members& more = {});

}  // namespace gpuprobe
