#include "gpuprobe/model/occupancy.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "gpuprobe/params.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {

const std::vector<SmResources>& known_sm_resources() {
    static const std::vector<SmResources> all{
        {75, 32, 16, 64 << 10},   {80, 64, 32, 164 << 10},  {86, 48, 16, 100 << 10},
        {87, 48, 16, 164 << 10},  {89, 48, 24, 100 << 10},  {90, 64, 32, 228 << 10},
        {100, 64, 32, 228 << 10}, {103, 64, 32, 228 << 10}, {110, 48, 24, 228 << 10},
        {120, 48, 24, 100 << 10}, {121, 48, 24, 100 << 10}};
    return all;
}

std::optional<SmResources> sm_resources(int sm) {
    const auto found = std::ranges::find(known_sm_resources(), sm, &SmResources::sm);
    return found == known_sm_resources().end() ? std::nullopt : std::optional(*found);
}

Occupancy occupancy_of(const SmResources& sm, const BlockNeeds& block) {
    // Each of four schedulers has a quarter of the registers.
    constexpr int schedulers = 4;
    constexpr int registers_per_lane = SmResources::registers / schedulers / warp_lanes;
    const auto up_to = [](int amount, int unit) { return (amount + unit - 1) / unit * unit; };
    const auto fitting = [](int room, int need) { return need > 0 ? room / need : INT_MAX; };
    const int warps = std::max(up_to(block.threads, warp_lanes) / warp_lanes, 1);
    const int shared = up_to(block.shared_bytes + sm.reserved_bytes(), sm.shared_unit_bytes());
    const std::array<std::pair<const char*, int>, 4> rooms{
        {{"registers", schedulers *
                           (registers_per_lane /
                            up_to(std::max(block.registers, 1), SmResources::register_unit)) /
                           warps},
         {"shared", fitting(sm.shared_bytes, shared)},
         {"warps", sm.warps / warps},
         {"blocks", sm.blocks}}};
    const int blocks =
        std::ranges::min(rooms, {}, [](const auto& room) { return room.second; }).second;
    Strings names;
    for (const auto& [name, room] : rooms) {
        if (room == blocks) {
            names.emplace_back(name);
        }
    }
    return {blocks, join(names, "+")};
}

}  // namespace gpuprobe
