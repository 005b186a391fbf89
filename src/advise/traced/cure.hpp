#pragma once

#include <optional>

#include "advise/advice.hpp"
#include "advise/traced/shape.hpp"

namespace gpuprobe {

/// A layout for a traced array, and what a second trace would count with it.
struct Cure {
    Layout layout;
    std::int64_t extra_bytes = 0;  ///< beyond what the array has now; it may be negative
    Integers wavefronts{};         ///< of each of the array's instructions
    bool is_exact = true;  ///< or scaled up from some patterns, or unsure of a copy's source
    bool reaches_bound = false;
    int alignment_bytes = word_bytes;
    /// Of the wide accesses that the compiler made: whether one falls apart, and the most elements
    /// in one that stays.
    bool splits_accesses = false;
    int merged_elements = 1;
    std::int64_t unmerged_wavefronts = 0;  ///< in all, should the compiler merge none
    bool keeps_widths_everywhere = true;

    [[nodiscard]] std::int64_t total() const;
    /// Only the length of a row changes.
    [[nodiscard]] bool is_padding() const {
        return layout.family == Family::row_padding || layout.family == Family::plain;
    }
};

struct CureSearch {
    /// Those that save wavefronts, by the wavefronts that are left and then as a tile's candidates.
    std::vector<Cure> cures;
    bool exhaustive = true;
};

/// The search of tiles, over every access to the array.
CureSearch search_cures(const SharedArray& array, const ArrayShape& shape, Bounds bounds,
                        const ArrayUses& uses);

}  // namespace gpuprobe
