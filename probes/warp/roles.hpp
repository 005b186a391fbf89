#pragma once

#include "gpuprobe/names.hpp"
#include "kernels/warp/race.hpp"

namespace gpuprobe {

/// What a warp does in a race.
enum class WarpRole : std::uint8_t {
    independent_alu,
    dependent_alu,
    shared_load,
    shared_conflict,
    global_load,
    idle
};
template <>
inline constexpr std::array names_of<WarpRole>{"independent_alu", "dependent_alu", "shared_load",
                                               "shared_conflict", "global_load",   "idle"};

kernels::Task task_of(WarpRole role);

/// A role for each warp of a block.
using Mix = std::vector<WarpRole>;

/// `independent_alu*3+global_load`. Throws `bad_input`.
Mix parse_mix(std::string_view text);
/// The shortest text that `parse_mix` reads back.
std::string mix_text(const Mix& mix);

/// For a sentence: "dependent FMAs", and "2 warps of dependent FMAs and 1 warp of shared loads".
std::string role_words(WarpRole role);
std::string mix_words(const Mix& mix);

}  // namespace gpuprobe
