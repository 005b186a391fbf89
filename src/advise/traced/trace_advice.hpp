#pragma once

#include <list>

#include "advise/traced/edits.hpp"

/// Advice for the shared arrays of traced kernels.
namespace gpuprobe {

enum class ArrayStatus : std::uint8_t { cured, improved, no_gain, unknown, clean };

template <>
inline constexpr std::array names_of<ArrayStatus>{"cured", "improved", "no_gain", "unknown",
                                                  "clean"};

struct ArrayAdvice {
    SharedArray array;
    std::size_t number = 0;  ///< from 1, by rising address
    ArrayUses uses{};
    std::optional<ArrayShape> shape{};
    ArrayStatus status = ArrayStatus::clean;
    std::string reason{};  ///< why nothing can be gained, or why that cannot be told
    /// The one to use comes first.
    CureSearch search{};
    Rewrite rewrite{};
    std::string left_out{};  ///< why its edits are not all that the cure needs
    /// Of each row, at its end: those that were never touched, and stay in case other blocks use
    /// them.
    std::int32_t spared_columns = 0;
    bool drops_unsure_columns = false;

    [[nodiscard]] const Cure* cure() const {
        return search.cures.empty() ? nullptr : &search.cures.front();
    }
    [[nodiscard]] bool is_static() const {
        return array.declaration != nullptr && array.declaration->kind == Declaration::Kind::array;
    }
    [[nodiscard]] bool is_in_patch() const { return cure() != nullptr && left_out.empty(); }
    [[nodiscard]] std::int64_t predicted_wavefronts() const {
        return cure() != nullptr ? cure()->total() : array.cost().actual;
    }
};

struct KernelAdvice {
    const TracedKernel* kernel = nullptr;
    KernelSource source;
    std::vector<ArrayAdvice> arrays{};

    /// With `only_whole`, those of the arrays that need no change by hand.
    [[nodiscard]] std::vector<Edit> edits(bool only_whole = false) const;
};

struct TraceRequest {
    Strings kernels;     ///< globs
    std::string array;   ///< a name or a number
    std::string source;  ///< a file or a folder
    TileFields given;    ///< what the flags say of the array, and the bounds
};

/// For the kernels that use shared memory, the most wasteful first. They point into the trace, and
/// into themselves. Throws `bad_input`.
std::list<KernelAdvice> advise_on(const Trace& trace, const TraceRequest& request);

}  // namespace gpuprobe
