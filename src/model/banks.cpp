#include "gpuprobe/model/banks.hpp"

#include <bit>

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
    if (access.op == Op::atomic && access.width_bytes != 4 && access.width_bytes != 8) {
        throw bad_input("an atomic's width must be 4 or 8 bytes, not " + width);
    }
    if (access.op == Op::cp_async && access.width_bytes < word_bytes) {
        throw bad_input("cp.async's width must be 4, 8 or 16 bytes, not " + width);
    }
    if (access.width_bytes > 16 ||
        !std::has_single_bit(static_cast<unsigned>(access.width_bytes))) {
        throw bad_input("width must be 1, 2, 4, 8 or 16 bytes, not " + width);
    }
}

std::string access_text(Access access) {
    return name_of(access.op) + " " + std::to_string(access.width_bytes) + " B";
}

std::string accesses_text(Access access) {
    const std::string name = name_of(access.op);
    if (moves_matrices(access.op)) {
        return name + " instructions";
    }
    return std::to_string(access.width_bytes) + "-byte " + name +
           (access.op == Op::cp_async ? " copies" : "s");
}

BankCost bank_cost(Access access, const Lanes& lanes) {
    BankCost cost{.groups = unmerged_groups(access)};
    if (access.op == Op::load && cost.groups > 1 &&
        (partners_read_alike(lanes, 1) || partners_read_alike(lanes, 2))) {
        cost.groups /= 2;
    }
    const auto lanes_each = static_cast<std::size_t>(lanes_per_group(access, cost));
    for (int group = 0; group < cost.groups; ++group) {
        const auto own = std::span(lanes).subspan(group * lanes_each, lanes_each);
        cost.passes += takes_turns(access.op) ? most_lanes_in_a_bank(own) : passes_of(own);
    }
    return cost;
}

int least_passes(Access access, const Lanes& lanes) {
    const int lanes_each = lanes_per_group(access, bank_cost(access, lanes));
    int passes = 0;
    for (int first = 0; first < address_lanes(access.op); first += lanes_each) {
        const auto group = std::span(lanes).subspan(first, lanes_each);
        std::ptrdiff_t most = 0;
        for (const std::int32_t offset : group) {
            if (offset != idle_lane) {
                most =
                    std::max(most, takes_turns(access.op) ? std::ranges::count(group, offset) : 1);
            }
        }
        passes += static_cast<int>(most);
    }
    return passes;
}

int most_lanes_in_a_bank(std::span<const std::int32_t> group) {
    std::array<int, bank_count> lanes_in_bank{};
    for (const std::int32_t offset : group) {
        if (offset != idle_lane) {
            ++lanes_in_bank[offset / word_bytes % bank_count];
        }
    }
    return std::ranges::max(lanes_in_bank);
}

}  // namespace gpuprobe
