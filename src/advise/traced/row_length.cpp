#include "advise/traced/row_length.hpp"

#include <bit>
#include <set>

namespace gpuprobe {
namespace {

/// Shorter strides lead along a row.
constexpr std::int32_t shortest_row = 8;
/// A tree or a butterfly has a stride for each level.
constexpr std::size_t most_strides = 3;

/// The distance between the contiguous runs of rising elements, if they are evenly spaced or lie
/// one in each row of a swizzled tile; else 0.
std::int32_t stride_between_runs(const std::set<std::int32_t>& elements, std::int32_t length) {
    std::vector<std::int32_t> starts;
    for (const std::int32_t element : elements) {
        if (!elements.contains(element - length)) {
            starts.push_back(element);
        }
    }
    if (starts.size() < 2) {
        return 0;
    }
    const auto steps = static_cast<std::int32_t>(starts.size() - 1);
    const std::int32_t mean = (starts.back() - starts.front()) / steps;
    const auto has_steps = [&](std::int32_t unit, std::int32_t step) {
        return std::ranges::adjacent_find(starts, [&](std::int32_t a, std::int32_t b) {
                   return b / unit - a / unit != step;
               }) == starts.end();
    };
    const auto power =
        static_cast<std::int32_t>(std::bit_floor(static_cast<unsigned>(mean + mean / 2)));
    if (has_steps(1, mean)) {
        return mean;
    }
    return has_steps(power, 1) ? power : 0;
}

}  // namespace

ArrayAddresses::ArrayAddresses(const SharedArray& array, std::int32_t base,
                               std::int32_t element_bytes)
    : array_(&array),
      base_(base),
      element_bytes_(element_bytes),
      touched_((array.end_byte - base + element_bytes - 1) / element_bytes) {
    for (const TracedInstruction* one : array.instructions) {
        longest_run_ = std::max(longest_run_, one->access.width_bytes / element_bytes);
        for (const auto& [lanes, count] : one->patterns) {
            for (const std::int32_t offset : lanes) {
                if (offset != idle_lane) {
                    std::fill(touched_.begin() + (offset - base) / element_bytes,
                              touched_.begin() +
                                  (offset - base + one->access.width_bytes - 1) / element_bytes + 1,
                              true);
                }
            }
        }
    }
}

std::int32_t ArrayAddresses::pitch_by_gaps() const {
    std::vector<std::int32_t> starts;
    for (std::int32_t element = 1; element < elements(); ++element) {
        if (touched_[element] && !touched_[element - 1]) {
            starts.push_back(element);
        }
    }
    for (std::size_t row = 0; row < starts.size(); ++row) {
        if (starts[row] != starts.front() * static_cast<std::int64_t>(row + 1)) {
            return 0;
        }
    }
    return starts.empty() || starts.front() < shortest_row / 2 ||
                   elements() > starts.back() + starts.front()
               ? 0
               : starts.front();
}

std::int32_t ArrayAddresses::pitch_by_strides() const {
    std::map<std::int32_t, std::int64_t> votes;
    for (const TracedInstruction* one : array_->instructions) {
        for (const auto& [lanes, count] : one->patterns) {
            std::set<std::int32_t> own;
            for (const std::int32_t offset : lanes) {
                if (offset != idle_lane) {
                    own.insert((offset - base_) / element_bytes_);
                }
            }
            votes[stride_between_runs(
                own, std::max(one->access.width_bytes / element_bytes_, 1))] += count;
        }
    }
    votes.erase(0);
    if (votes.size() > most_strides) {
        return 0;
    }
    std::erase_if(votes, [](const auto& vote) { return vote.first < shortest_row; });
    return votes.empty() ? 0 : std::ranges::max_element(votes, {}, [](const auto& vote) {
                                   return vote.second;
                               })->first;
}

std::int32_t ArrayAddresses::used_columns(std::int32_t pitch) const {
    std::int32_t used = 0;
    for (std::int32_t element = 0; element < elements(); ++element) {
        used = touched_[element] ? std::max(used, element % pitch + 1) : used;
    }
    used = (used + longest_run_ - 1) / longest_run_ * longest_run_;
    const bool is_padding = used < pitch && 2 * used > pitch &&
                            (pitch - used) * element_bytes_ < bank_count * word_bytes &&
                            pitch % longest_run_ == 0 && elements() > pitch;
    return is_padding ? used : pitch;
}

bool ArrayAddresses::looks_swizzled() const {
    const auto is_swizzled = [&](const auto& pattern) {
        const auto at = [&](unsigned lane) { return pattern.first[lane] - base_; };
        bool mixes_bits = false;
        bool by_xors = std::ranges::min(pattern.first) != idle_lane;
        for (unsigned lane = 1; lane < warp_lanes && by_xors; ++lane) {
            const unsigned bit = std::bit_floor(lane);
            mixes_bits = mixes_bits || std::abs(at(bit) - at(0)) != (at(bit) ^ at(0));
            by_xors = at(lane) == (at(lane - bit) ^ at(bit) ^ at(0));
        }
        return by_xors && mixes_bits;
    };
    return std::ranges::any_of(array_->instructions, [&](const TracedInstruction* one) {
        return std::ranges::any_of(one->patterns, is_swizzled);
    });
}

}  // namespace gpuprobe
