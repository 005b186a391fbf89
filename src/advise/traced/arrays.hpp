#pragma once

#include <vector>

#include "advise/traced/kernel_source.hpp"

namespace gpuprobe {

/// Shared memory that some instructions have to themselves.
struct SharedArray {
    std::int32_t first_byte = 0;  ///< that was touched
    std::int32_t end_byte = 0;
    std::vector<const TracedInstruction*> instructions{};
    std::string name{};  ///< empty if the source does not tell
    const Declaration* declaration = nullptr;
    bool has_name_alone = true;
    bool is_named_by_order = false;  ///< of the declarations, since no traced line tells

    [[nodiscard]] Cost cost() const;
};

/// By rising address. They point into the kernel and the source.
std::vector<SharedArray> arrays_of(const TracedKernel& kernel, const KernelSource& source);

}  // namespace gpuprobe
