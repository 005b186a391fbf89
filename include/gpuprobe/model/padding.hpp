#pragma once

#include <algorithm>
#include <cstdint>

#include "gpuprobe/params.hpp"

namespace gpuprobe {

/// `pad` unused elements after every `period`.
struct Padding {
    std::int64_t period = 1;
    std::int64_t pad = 0;

    [[nodiscard]] std::int64_t physical(std::int64_t logical) const {
        return logical + pad * (logical / period);
    }
};

/// Lane l accesses element l x `stride`. The last offset must fit 31 bits.
inline Lanes strided_lanes(std::int64_t stride, int width_bytes, Padding padding = {}) {
    Lanes lanes{};
    std::int64_t logical = 0;
    for (std::int32_t& offset : lanes) {
        offset = static_cast<std::int32_t>(padding.physical(logical) * width_bytes);
        logical += stride;
    }
    return lanes;
}

/// The 4-byte patterns of one period and stride: logical = (warp x 32 + lane) x stride + phase,
/// wrapped at `span` words unless that is 0, and then padded.
struct PhaseCell {
    Padding padding;
    std::int64_t stride = 0;
    std::int64_t warps = 1;
    std::int64_t span = 0;
    std::int64_t phases = 1;

    [[nodiscard]] std::int64_t patterns() const { return warps * phases; }

    /// No pattern reaches this far.
    [[nodiscard]] std::int64_t end_bytes() const {
        const std::int64_t last = (warps * warp_lanes - 1) * stride + phases - 1;
        return 4 * (padding.physical(span == 0 ? last : std::min(last, span - 1)) + 1);
    }

    [[nodiscard]] Lanes pattern(std::int64_t warp, std::int64_t phase) const {
        Lanes lanes{};
        for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
            lanes[lane] =
                static_cast<std::int32_t>(4 * padding.physical(logical(warp, lane, phase)));
        }
        return lanes;
    }

    /// Calls `use(lanes, count)` for each stretch of phases in which all lanes move on together,
    /// with its first pattern. Their banks only rotate, so the `count` patterns cost the same.
    /// `end_bytes` must fit 31 bits.
    template <class Use>
    void for_each_stretch(Use use) const {
        for (std::int64_t warp = 0; warp < warps; ++warp) {
            Walk walk = start_of(warp);
            for (auto left = static_cast<std::int32_t>(phases); left > 0;) {
                const std::int32_t count = std::min(
                    {left, std::ranges::min(walk.to_padding), std::ranges::min(walk.to_wrap)});
                use(walk.lanes, count);
                left -= count;
                if (left > 0) {
                    advance(walk, count);
                }
            }
        }
    }

    /// Calls `use(lanes, begins_stretch)` for each pattern, phases changing fastest.
    template <class Use>
    void for_each_pattern(Use use) const {
        for_each_stretch([&](Lanes lanes, int count) {
            use(lanes, true);
            for (int phase = 1; phase < count; ++phase) {
                std::ranges::for_each(lanes, [](std::int32_t& offset) { offset += 4; });
                use(lanes, false);
            }
        });
    }

  private:
    /// A pattern, and the phases until each lane meets a padding and the end of the span.
    struct Walk {
        Lanes lanes{};
        Lanes to_padding{};
        Lanes to_wrap{};
    };

    [[nodiscard]] std::int32_t wrap() const {
        return static_cast<std::int32_t>(span == 0 ? INT32_MAX : span);
    }

    [[nodiscard]] Walk start_of(std::int64_t warp) const {
        Walk walk{pattern(warp, 0)};
        for (std::size_t lane = 0; lane < walk.lanes.size(); ++lane) {
            const std::int64_t index = logical(warp, lane, 0);
            walk.to_padding[lane] =
                static_cast<std::int32_t>(padding.period - index % padding.period);
            walk.to_wrap[lane] = static_cast<std::int32_t>(wrap() - index);
        }
        return walk;
    }

    /// It needs no division, and vectorises.
    void advance(Walk& walk, std::int32_t count) const {
        const auto period = static_cast<std::int32_t>(padding.period);
        const auto pad_bytes = static_cast<std::int32_t>(4 * padding.pad);
        const std::int32_t words = wrap();
        for (std::size_t lane = 0; lane < walk.lanes.size(); ++lane) {
            const bool wraps = walk.to_wrap[lane] == count;
            const bool crosses = walk.to_padding[lane] == count;
            walk.lanes[lane] = wraps ? 0 : walk.lanes[lane] + 4 * count + (crosses ? pad_bytes : 0);
            walk.to_padding[lane] = wraps || crosses ? period : walk.to_padding[lane] - count;
            walk.to_wrap[lane] = wraps ? words : walk.to_wrap[lane] - count;
        }
    }

    [[nodiscard]] std::int64_t logical(std::int64_t warp, std::size_t lane,
                                       std::int64_t phase) const {
        const std::int64_t index = (warp * warp_lanes + static_cast<int>(lane)) * stride + phase;
        return span == 0 ? index : index % span;
    }
};

}  // namespace gpuprobe
