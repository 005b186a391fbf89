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
    /// too, a general XOR CuTe's swizzles, and a column-major or rotated layout all of those.
    std::vector<Leader> found;
    /// No layout of these families has fewer wavefronts than the best here. Each search has a fixed
    /// amount of work, so that the answer is quick and the same on every machine.
    bool exhaustive = true;

    void add(const Leaders& more) {
        found.insert(found.end(), more.found.begin(), more.found.end());
        exhaustive = exhaustive && more.exhaustive;
    }
};

/// By wavefronts, then extra bytes, then arithmetic; and then one that TMA can write.
bool ranks_before(const Leader& a, const Leader& b);

/// Each keeps every access contiguous and aligned, and the task's bound on extra bytes.
Leaders search_layouts(const LayoutTask& task);

}  // namespace gpuprobe
