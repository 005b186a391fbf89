#pragma once

#include <optional>
#include <vector>

#include "advise/layouts.hpp"
#include "gpuprobe/error.hpp"
#include "gpuprobe/table.hpp"
#include "model/bank_picture.hpp"

namespace gpuprobe {

/// What one access comes to in one layout. The totals are over its steps, times its weight.
struct AccessCost {
    Patterns patterns;  ///< byte offsets, for each step
    double wavefronts = 0;
    double ideal_wavefronts = 0;
    double measured_cycles = missing;
    std::size_t worst_step = 0;  ///< the first that is furthest above its ideal
};

/// A layout, scored from the very text that the user gets.
struct Candidate {
    Layout layout;
    std::vector<std::int32_t> indices{};  ///< of each offset in a stage
    std::vector<AccessCost> accesses{};
    /// Of any one step, from its wavefronts.
    double largest_residual_cycles = missing;

    [[nodiscard]] double total(double AccessCost::* figure) const;
    [[nodiscard]] double wavefronts() const { return total(&AccessCost::wavefronts); }
    [[nodiscard]] double measured_cycles() const { return total(&AccessCost::measured_cycles); }
    [[nodiscard]] bool reaches_bound() const;
};

/// The worst step of an access that has conflicts.
struct Conflict {
    std::size_t access = 0;
    std::int64_t step = 0;
    int warp = 0;
    Lanes lanes{};
    Collision collision{};
};

struct Advice {
    LayoutTask task;
    Candidate plain{};
    std::optional<Candidate> current{};
    /// The best first; there is always one. The plain layout is among them only if it is that one.
    std::vector<Candidate> candidates{};
    /// No layout that is searched has fewer wavefronts than the first.
    bool exhaustive = true;

    [[nodiscard]] const Candidate& best() const { return candidates.front(); }
    [[nodiscard]] double ideal_wavefronts() const {
        return plain.total(&AccessCost::ideal_wavefronts);
    }
    /// The user's layout meets the task's bounds, and no candidate saves wavefronts or bytes on it.
    [[nodiscard]] bool current_is_best() const;
    /// The user's layout if that is best, and else the first candidate.
    [[nodiscard]] const Candidate& choice() const {
        return current && current_is_best() ? *current : best();
    }
    /// The least width of an access that the layout would tear or misalign somewhere else in the
    /// tile, where the plain layout does not; or 0.
    [[nodiscard]] int width_kept_only_as_described(const Candidate& candidate) const;
    /// Whether it parts two lanes of a cp.async that fill one aligned 32 bytes of the plain layout.
    [[nodiscard]] bool parts_copied_sectors(const Candidate& candidate) const;
    /// The access that loses the most weighted wavefronts first.
    [[nodiscard]] std::vector<Conflict> conflicts_of(const Candidate& candidate) const;
    /// What the tile's base must be a multiple of.
    [[nodiscard]] int alignment_bytes(const Candidate& candidate) const;
};

/// "0 extra bytes and 4 operations"; empty if there are none.
std::string bounds_text(Bounds most);

/// Throws `bad_input` if the task's current layout is unsound, or if nothing meets its bounds.
Advice advise(LayoutTask task);

}  // namespace gpuprobe
