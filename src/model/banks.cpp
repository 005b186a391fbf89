#include "gpuprobe/model/banks.hpp"

#include <bit>
#include <span>

#include "gpuprobe/error.hpp"

namespace gpuprobe {
namespace {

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
    std::array<std::uint8_t, bank_count> words_in_bank{};
    std::uint32_t previous = static_cast<std::uint32_t>(idle_lane) / word_bytes;
    for (const std::int32_t offset : group) {
        const std::uint32_t word = static_cast<std::uint32_t>(offset) / word_bytes;
        if (word != previous) {
            ++words_in_bank[word % bank_count];
        }
        previous = word;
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

void require_instruction(Access access) {
    const std::string width = std::to_string(access.width_bytes);
    if (moves_matrices(access.op) && access.width_bytes != 16) {
        throw bad_input(name_of(access.op) + (is_store(access.op) ? " writes" : " reads") +
                        " rows of 16 bytes, so width must be 16, not " + width);
    }
    if (access.width_bytes > 16 ||
        !std::has_single_bit(static_cast<unsigned>(access.width_bytes))) {
        throw bad_input("width must be 1, 2, 4, 8 or 16 bytes, not " + width);
    }
}

std::string access_text(Access access) {
    return name_of(access.op) + " " + std::to_string(access.width_bytes) + " B";
}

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
