#pragma once

#include <optional>
#include <string>
#include <vector>

/// How many blocks of a kernel an SM holds, by the programming guide's limits.
namespace gpuprobe {

struct SmResources {
    int sm = 0;  ///< the compute capability, such as 90
    int warps = 0;
    int blocks = 0;
    int shared_bytes = 0;

    static constexpr int registers = 65536;
    /// A thread gets its registers, and a block its shared memory, in multiples of these.
    static constexpr int register_unit = 8;
    [[nodiscard]] int shared_unit_bytes() const { return sm < 80 ? 256 : 128; }
    /// That the system takes for each block.
    [[nodiscard]] int reserved_bytes() const { return sm >= 80 ? 1024 : 0; }
    [[nodiscard]] int shared_bytes_per_block() const { return shared_bytes - reserved_bytes(); }
};

const std::vector<SmResources>& known_sm_resources();
std::optional<SmResources> sm_resources(int sm);

struct BlockNeeds {
    int registers = 0;  ///< of each thread
    int threads = 0;
    int shared_bytes = 0;
};

struct Occupancy {
    int blocks = 0;  ///< 0 if not even one fits
    /// What has no room for one more: registers, shared, warps or blocks, joined by "+".
    std::string limited_by;
};

Occupancy occupancy_of(const SmResources& sm, const BlockNeeds& block);

}  // namespace gpuprobe
