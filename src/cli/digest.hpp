#pragma once

#include "cli/commands.hpp"
#include "runner/stored.hpp"

/// What the commands that make one file of many results share.
namespace gpuprobe {

/// Proves that --out could be written, and would replace no file but one that holds `signature`.
/// `kind` is such a file, as "a baseline".
void require_fit(const std::string& path, const Words& inputs, std::string_view signature,
                 const std::string& kind);

/// Keeps only the outcomes that gave no result, and names them on standard error. Throws if one of
/// `paths` is itself bad input, and gives that code if a file in a folder is.
Exit keep_unusable(Found& found, const Words& paths);

/// Whole, even if a signal comes.
void write_digest(const std::string& path, const std::string& text);

}  // namespace gpuprobe
