#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "trace/collect/access.hpp"

/// What the executions of a kernel's memory instructions add up to.
namespace gpuprobe {

/// The most distinct patterns that are kept of one instruction, and of one context. A loop of
/// 4-byte accesses over all of an SM's shared memory has fewer than the first.
inline constexpr std::size_t most_instruction_patterns = 2048;
inline constexpr std::size_t most_context_patterns = std::size_t{1} << 18;
/// The bound once half of the context's room is gone, so that addresses which follow the data leave
/// some for later kernels.
inline constexpr std::size_t few_instruction_patterns = 256;

struct SourceLine {
    std::string file{};  ///< empty if the code has no line information
    std::int64_t line = 0;

    auto operator<=>(const SourceLine&) const = default;
};

/// One memory instruction, in one space.
struct TracedInstruction {
    /// The device function that it lies in, if that was linked apart from the kernel.
    std::string callee{};
    std::int64_t offset = 0;  ///< in bytes, from the start of the kernel or the callee
    TracedAccess access{};
    SourceLine place{};
    std::string source{};  ///< the text of that line
    std::int64_t executions = 0;
    Cost cost{};
    /// Of the execution that wasted most. Global ones are `relative_lanes`.
    Lanes worst = all_idle();
    /// Of shared memory, each with its count. They may cover only some of the executions.
    std::vector<std::pair<Lanes, std::int64_t>> patterns{};
};

struct LaunchCounts {
    std::int64_t launches = 0;
    std::int64_t blocks = 0;
    std::int64_t traced_launches = 0;
    std::int64_t traced_blocks = 0;
};

struct TracedKernel {
    std::string symbol;
    /// A hash of its machine code. Triton, for one, compiles many kernels under one name.
    std::string code{};
    /// Counts from 1 among the kernels of one name, in the order of their first launches.
    std::int64_t variant = 1;
    LaunchCounts counts{};
    std::int64_t finished_launches = 0;  ///< of the traced ones
    Strings unseen{};                    ///< kinds of access that it has and a trace cannot see
    std::vector<TracedInstruction> instructions{};
    bool is_overloaded = false;  ///< another kernel differs from it only in its parameters

    /// Adds the same kernel's executions from another process or GPU.
    void merge(const TracedKernel& other);
};

/// Adds up one instruction's executions.
class Tally {
  public:
    explicit Tally(TracedInstruction instruction) : sum_(std::move(instruction)) {}

    /// A new pattern is kept while there is `room`, of which it takes one. A cost is given where it
    /// does not follow from the lanes alone.
    void add_shared(const Lanes& lanes, std::size_t& room,
                    std::optional<Cost> given = std::nullopt);
    void add_global(const Addresses& addresses, Cost cost);

    [[nodiscard]] const TracedInstruction& sum() const { return sum_; }

  private:
    struct LanesHash {
        std::size_t operator()(const Lanes& lanes) const;
    };
    struct Known {
        std::size_t place = 0;  ///< in the patterns
        Cost cost;
    };

    void add(Cost cost);
    void keep_if_worst(Cost cost, const Lanes& lanes);

    TracedInstruction sum_;
    std::int64_t worst_excess_ = -1;
    std::unordered_map<Lanes, Known, LanesHash> known_;
};

}  // namespace gpuprobe
