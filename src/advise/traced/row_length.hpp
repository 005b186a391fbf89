#pragma once

#include "advise/traced/arrays.hpp"

/// What an array's addresses say of its rows. Lengths count elements.
namespace gpuprobe {

/// An array's addresses, as elements from its base.
class ArrayAddresses {
  public:
    ArrayAddresses(const SharedArray& array, std::int32_t base, std::int32_t element_bytes);

    /// Up to the last one that was touched.
    [[nodiscard]] std::int32_t elements() const {
        return static_cast<std::int32_t>(touched_.size());
    }

    /// The distance at which untouched gaps repeat, or 0.
    [[nodiscard]] std::int32_t pitch_by_gaps() const;
    /// The stride that most warps take through it; 0 if there is none, or if there are many.
    [[nodiscard]] std::int32_t pitch_by_strides() const;
    /// Of rows of that pitch: all but the padding, which is a short end that nothing touches.
    [[nodiscard]] std::int32_t used_columns(std::int32_t pitch) const;
    /// Whether some warp's addresses follow from its lanes' bits by XOR, and not by adding.
    [[nodiscard]] bool looks_swizzled() const;

  private:
    const SharedArray* array_;
    std::int32_t base_;
    std::int32_t element_bytes_;
    std::int32_t longest_run_ = 1;
    std::vector<bool> touched_;
};

}  // namespace gpuprobe
