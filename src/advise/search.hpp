#pragma once

#include <vector>

#include "advise/layouts.hpp"

namespace gpuprobe {

struct Leader {
    Layout layout;
    double excess = 0;  ///< weighted wavefronts above the bound
};

struct Leaders {
    /// The best of each family that beats the plain layout. Periodic padding must beat row padding
    /// too, and a general XOR CuTe's swizzles.
    std::vector<Leader> found;
    /// No layout of these families has fewer wavefronts than the best here. Each search has a fixed
    /// amount of work, so that the answer is quick and the same on every machine.
    bool exhaustive = true;
};

/// By wavefronts, then extra bytes, then arithmetic; and then one that TMA can write.
bool ranks_before(const Leader& a, const Leader& b);

/// Each keeps every access contiguous and aligned, and the task's bound on extra bytes.
Leaders search_layouts(const LayoutTask& task);

}  // namespace gpuprobe
