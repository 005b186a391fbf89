#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "gpuprobe/names.hpp"

/// What strided global loads touch.
namespace gpuprobe {

inline constexpr std::int64_t sector_bytes = 32;
inline constexpr std::int64_t cache_line_bytes = 128;

/// How a sweep deals with strides that reach past its array.
enum class Reach : std::uint8_t {
    fixed,    ///< the array grows
    wrapped,  ///< the index wraps round
    bounded,  ///< those accesses are left out
};

template <>
inline constexpr std::array names_of<Reach>{"fixed", "wrapped", "bounded"};

/// Access n is of the element offset + n * stride. All but the width count elements.
struct StridedLoads {
    Reach reach = Reach::fixed;
    std::int64_t width_bytes = 4;
    std::int64_t stride = 1;
    std::int64_t offset = 0;
    std::int64_t elements = 0;  ///< of the array at stride 1: a power of two above the offset

    /// Accesses that rise by the stride.
    struct Run {
        std::int64_t first = 0;
        std::int64_t count = 0;
    };
    [[nodiscard]] std::vector<Run> runs() const;

    [[nodiscard]] std::int64_t accesses() const;
    /// The size of the array.
    [[nodiscard]] std::int64_t span_bytes() const;
    /// The bytes of the distinct aligned blocks, of a power of two, that are touched.
    [[nodiscard]] std::int64_t touched_bytes(std::int64_t block_bytes) const;
    /// The distinct blocks of the first warp's load. All warps are alike, but where one wraps.
    [[nodiscard]] int blocks_per_request(std::int64_t block_bytes) const;
};

struct TimedLoads {
    StridedLoads loads;
    double time = 0;
};

/// The block of 32, 64 or 128 bytes whose touched bytes the times are most nearly in proportion to,
/// if it fits at least twice as well as the others. It takes fixed work, at strides to 128 bytes.
std::optional<std::int64_t> fit_fetch_bytes(std::span<const TimedLoads> timings);

/// The sum over n below `count` of (first + n * step) modulo 2^32. It wraps at 2^64.
std::uint64_t progression_sum(std::uint32_t first, std::uint32_t step, std::uint64_t count);

}  // namespace gpuprobe
