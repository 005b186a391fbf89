#pragma once

#include <vector>

/// Files of configs/ that the build puts into the binary.
namespace gpuprobe {

struct EmbeddedFile {
    const char* name;  ///< without .json
    const char* text;
};

std::vector<EmbeddedFile> embedded_baselines();
std::vector<EmbeddedFile> embedded_suites();

}  // namespace gpuprobe
