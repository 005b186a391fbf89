#pragma once

#include "cli/commands.hpp"
#include "render/ci/job_summary.hpp"

/// The files of --junit and --markdown.
namespace gpuprobe {

/// Has them say that the command did not finish, so that a kill leaves no older pass in their
/// place. Throws `bad_input` where they cannot be written, or would replace what should stay.
void begin_reports(const Options& options);

/// Gives the report its title and writes them. If that fails, it says so and worsens the code.
Report published(Report report, const Options& options);

void publish_error(const Error& error, const Options& options);

/// For a command line that was refused: earlier reports that it names get the error.
void retract_reports(const Error& error, const Strings& arguments);

}  // namespace gpuprobe
