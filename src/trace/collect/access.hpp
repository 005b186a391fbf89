#pragma once

#include <array>
#include <cstdint>

#include "gpuprobe/lanes.hpp"
#include "gpuprobe/model/banks.hpp"
#include "gpuprobe/names.hpp"

/// What one warp's execution of a memory instruction costs, as Nsight Compute counts it.
namespace gpuprobe {

enum class Space : std::uint8_t { shared, global };
enum class TracedOp : std::uint8_t { load, store, atomic, ldmatrix, stmatrix, cp_async };

/// What else about an instruction bears on its cost.
enum class Modifier : std::uint8_t {
    none,
    increment,         ///< a shared atomic that adds the constant 1
    compare_and_swap,  ///< in shared memory
    bypass_l1,         ///< cp.async.cg
};

template <>
inline constexpr std::array names_of<Space>{"shared", "global"};
template <>
inline constexpr std::array names_of<TracedOp>{"load",     "store",    "atomic",
                                               "ldmatrix", "stmatrix", "cp.async"};
template <>
inline constexpr std::array names_of<Modifier>{"none", "increment", "compare_and_swap",
                                               "bypass_l1"};

struct TracedAccess {
    Space space = Space::shared;
    TracedOp op = TracedOp::load;
    int width_bytes = 4;  ///< a lane
    Modifier modifier = Modifier::none;

    /// The load or store that meets the banks as this does.
    [[nodiscard]] Access in_banks() const;

    /// Whether even lanes on one word are served one after another.
    [[nodiscard]] bool takes_turns() const {
        return op == TracedOp::atomic && modifier != Modifier::increment;
    }
};

/// In wavefronts of shared memory, or sectors of global memory.
struct Cost {
    std::int64_t actual = 0;
    std::int64_t ideal = 0;

    [[nodiscard]] std::int64_t excess() const { return actual - ideal; }

    Cost& operator+=(const Cost& more) {
        actual += more.actual;
        ideal += more.ideal;
        return *this;
    }
    bool operator==(const Cost&) const = default;
};

/// Each lane's address in global memory, or 0 for an idle lane.
using Addresses = std::array<std::uint64_t, warp_lanes>;

/// The ideal is that of the same lanes without a conflict. For cp.async, see `copy_cost`.
Cost shared_cost(TracedAccess access, const Lanes& lanes);

/// The ideal is the fewest sectors that could hold all the lanes' bytes, unless it takes fewer
/// still.
Cost global_cost(int width_bytes, Addresses addresses);

/// Offsets from the start of the lowest cache line. Every lane is idle if they do not fit.
Lanes relative_lanes(const Addresses& addresses);

}  // namespace gpuprobe
