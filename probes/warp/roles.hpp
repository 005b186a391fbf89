#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/warp/race.hpp"

namespace gpuprobe {

/// What a warp does in a race.
enum class WarpRole : std::uint8_t {
    independent_alu,
    dependent_alu,
    shared_load,
    shared_conflict,
    global_load,
    idle,
};

/// A role for each warp of a block.
using Mix = std::vector<WarpRole>;

std::string role_name(WarpRole role);
/// Throws `bad_input`.
WarpRole role_named(std::string_view name);

/// `independent_alu*3+global_load`. Throws `bad_input`.
Mix parse_mix(std::string_view text);
/// The shortest text that `parse_mix` reads back.
std::string mix_text(const Mix& mix);

kernels::Task task_of(WarpRole role);

inline bool is_alu(WarpRole role) {
    return task_of(role).work == kernels::Work::fma;
}

}  // namespace gpuprobe
