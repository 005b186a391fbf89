#include "trace/collect/access.hpp"

#include <algorithm>
#include <span>

#include "gpuprobe/lanes.hpp"
#include "gpuprobe/model/coalescing.hpp"

namespace gpuprobe {

Access TracedAccess::in_banks() const {
    constexpr std::array ops{Op::load, Op::store, Op::store, Op::ldmatrix, Op::stmatrix, Op::store};
    return {ops.at(static_cast<std::size_t>(op)), width_bytes};
}

Cost shared_cost(TracedAccess access, const Lanes& lanes) {
    const BankCost banks = bank_cost(access.in_banks(), lanes);
    const auto group_lanes = static_cast<std::size_t>(warp_lanes / banks.groups);
    std::int64_t turns = 0;
    std::int64_t active_groups = 0;
    for (std::size_t first = 0; first < lanes.size(); first += group_lanes) {
        const int most = most_lanes_in_a_bank(std::span(lanes).subspan(first, group_lanes));
        turns += most;
        active_groups += most > 0 ? 1 : 0;
    }
    const std::int64_t operands = access.modifier == Modifier::compare_and_swap ? 2 : 1;
    return {operands * (access.takes_turns() ? turns : banks.passes), operands * active_groups};
}

Cost global_cost(int width_bytes, Addresses addresses) {
    if (!std::ranges::is_sorted(addresses)) {
        std::ranges::sort(addresses);
    }
    // An access is aligned to its width, so it lies in one sector.
    std::int64_t sectors = 0;
    std::int64_t bytes = 0;
    std::uint64_t previous = 0;
    for (const std::uint64_t address : addresses) {
        sectors += address / sector_bytes != previous / sector_bytes ? 1 : 0;
        bytes += address != 0 ? width_bytes : 0;
        previous = address;
    }
    return {sectors, std::min(sectors, (bytes + sector_bytes - 1) / sector_bytes)};
}

Lanes relative_lanes(const Addresses& addresses) {
    std::uint64_t lowest = UINT64_MAX;
    for (const std::uint64_t address : addresses) {
        lowest = address == 0 ? lowest : std::min(lowest, address);
    }
    lowest -= lowest % cache_line_bytes;
    Lanes lanes = all_idle();
    if (std::ranges::max(addresses) - lowest <= largest_offset) {
        std::ranges::transform(addresses, lanes.begin(), [&](std::uint64_t address) {
            return address == 0 ? idle_lane : static_cast<std::int32_t>(address - lowest);
        });
    }
    return lanes;
}

}  // namespace gpuprobe
