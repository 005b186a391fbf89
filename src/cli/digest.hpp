#pragma once

#include "cli/commands.hpp"
#include "runner/stored.hpp"

/// What the commands that make one file of many results share.
namespace gpuprobe {

/// Proves that --out could be written, and would replace no file but an earlier one of its `kind`:
/// "baseline", "profile" or "report".
void require_fit(const std::string& path, const Strings& inputs, const std::string& kind);

/// As `visit_measurements`, but a file that the paths reach twice counts once.
Found visit_each_once(const Strings& paths, const UseMeasurement& use);

/// Keeps only the outcomes that gave no result, and names them on standard error. Throws if one of
/// `paths` is itself bad input, and gives that code if a file in a folder is.
Exit keep_unusable(Found& found, const Strings& paths);

/// Whole, even if a signal comes.
void write_digest(const std::string& path, const std::string& text);

}  // namespace gpuprobe
