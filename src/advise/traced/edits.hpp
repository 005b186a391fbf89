#pragma once

#include "advise/traced/cure.hpp"
#include "render/terminal/screen.hpp"

/// A cure as changes to the user's own lines.
namespace gpuprobe {

/// Whether it is declared with rows, whose length is all that padding changes.
bool is_declared_in_rows(const SharedArray& array, const ArrayShape& shape);

/// Whether its declaration in its function is the array of that shape.
bool is_rewritable(const SharedArray& array, const ArrayShape& shape);

struct Replacement {
    std::size_t line = 0;  ///< among the source's
    std::size_t start = 0;
    std::size_t length = 0;
    std::string text;
};

struct Rewrite {
    /// None, if the source was not read or does not bear the shape out.
    std::vector<Replacement> replacements{};
    std::vector<std::pair<std::size_t, std::string>> additions{};  ///< each after that line
    /// Lines that reach more of the array than an edit can follow.
    std::vector<std::size_t> by_hand{};
    /// Lines whose load the compiler saved, since it saw that two subscripts differ. An index hides
    /// that.
    std::vector<std::size_t> with_reuse{};
};

Rewrite rewrite_for(const SharedArray& array, const ArrayShape& shape, const Cure& cure,
                    const ArrayUses& uses, const KernelSource& source);

/// What a dynamic array needs for that cure: "a multiple of 32 elements".
std::string length_text(const ArrayShape& shape, const Cure& cure);

struct Edit {
    const CodeLine* line = nullptr;
    Lines after;
};

/// One for each line that any of them changes, in order.
std::vector<Edit> edits_of(const std::vector<const Rewrite*>& rewrites, const KernelSource& source);

}  // namespace gpuprobe
