#pragma once

#include <string>
#include <string_view>

#include "gpuprobe/params.hpp"

namespace gpuprobe {

inline constexpr std::int64_t largest_offset = 1 << 30;

constexpr Lanes all_idle() {
    Lanes lanes{};
    lanes.fill(idle_lane);
    return lanes;
}

/// Patterns of 32 byte offsets. Commas or spaces part the lanes; `;` or JSON's brackets part the
/// patterns. An item is an offset, a range of them, or `null` or `-` for an idle lane, and `*N`
/// after it repeats it: `0..124:4; 0*32; 0..60:4, null*16`. Throws `bad_input`.
Patterns parse_patterns(std::string_view text);

/// A short text that `parse_patterns` reads back.
std::string lanes_text(const Lanes& lanes);

}  // namespace gpuprobe
