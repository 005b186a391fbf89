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

    /// Calls `use(lanes)` for each pattern, phases changing fastest. `end_bytes` must fit 31 bits.
    template <class Use>
    void for_each_pattern(Use use) const {
        const auto period = static_cast<std::int32_t>(padding.period);
        const auto pad_bytes = static_cast<std::int32_t>(4 * padding.pad);
        const auto wrap_bytes = static_cast<std::int32_t>(span == 0 ? INT32_MAX : wrap_offset());
        for (std::int64_t warp = 0; warp < warps; ++warp) {
            Lanes lanes = pattern(warp, 0);
            Lanes in_period{};
            for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
                in_period[lane] = static_cast<std::int32_t>(logical(warp, lane, 0) % period);
            }
            use(lanes);
            // Stepping from phase to phase needs no division, and vectorises.
            for (std::int64_t phase = 1; phase < phases; ++phase) {
                for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
                    const bool wraps = lanes[lane] == wrap_bytes;
                    const bool crosses = in_period[lane] + 1 == period;
                    lanes[lane] = wraps ? 0 : lanes[lane] + 4 + (crosses ? pad_bytes : 0);
                    in_period[lane] = wraps || crosses ? 0 : in_period[lane] + 1;
                }
                use(lanes);
            }
        }
    }

  private:
    [[nodiscard]] std::int64_t logical(std::int64_t warp, std::size_t lane,
                                       std::int64_t phase) const {
        const std::int64_t index = (warp * warp_lanes + static_cast<int>(lane)) * stride + phase;
        return span == 0 ? index : index % span;
    }

    /// Of the span's last word.
    [[nodiscard]] std::int64_t wrap_offset() const {
        return std::min<std::int64_t>(4 * padding.physical(span - 1), INT32_MAX);
    }
};

}  // namespace gpuprobe
