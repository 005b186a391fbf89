#pragma once

namespace gpuprobe {

struct BuildInfo {
    const char* version;
    const char* commit;  ///< empty outside a git checkout
    const char* nvcc;
    const char* architectures;
};

/// Defined in a file that the build generates.
const BuildInfo& build_info();

}  // namespace gpuprobe
