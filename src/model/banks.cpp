#include "model/banks.hpp"

#include <span>

namespace gpuprobe {
namespace {

constexpr unsigned bank_row_bytes = 128;

bool partners_read_alike(const Lanes& lanes, std::size_t mask) {
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        const std::int32_t own = lanes[lane];
        const std::int32_t partner = lanes[lane ^ mask];
        if (own != idle_lane && partner != idle_lane && own != partner) {
            return false;
        }
    }
    return true;
}

/// Aligned accesses of one width share all of their banks or none, so the first bank stands for
/// all.
int passes_of_sorted(std::span<const std::int32_t> group) {
    std::array<std::uint8_t, bank_row_bytes / 4> words_in_bank{};
    std::int32_t previous = idle_lane;
    for (const std::int32_t offset : group) {
        if (offset != previous) {
            ++words_in_bank[static_cast<unsigned>(offset) % bank_row_bytes / 4];
        }
        previous = offset;
    }
    return std::ranges::max(words_in_bank);
}

int passes_of(std::span<const std::int32_t> group) {
    if (std::ranges::is_sorted(group)) {
        return passes_of_sorted(group);
    }
    Lanes storage{};
    const std::span sorted(storage.data(), group.size());
    std::ranges::copy(group, sorted.begin());
    std::ranges::sort(sorted);
    return passes_of_sorted(sorted);
}

}  // namespace

BankCost bank_cost(Access access, const Lanes& lanes) {
    BankCost cost{.groups = unmerged_groups(access)};
    if (access.op == Op::load && cost.groups > 1 &&
        (partners_read_alike(lanes, 1) || partners_read_alike(lanes, 2))) {
        cost.groups /= 2;
    }
    const auto group_lanes = static_cast<std::size_t>(warp_lanes / cost.groups);
    for (std::size_t first = 0; first < lanes.size(); first += group_lanes) {
        cost.passes += passes_of(std::span(lanes).subspan(first, group_lanes));
    }
    return cost;
}

}  // namespace gpuprobe
