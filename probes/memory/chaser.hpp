#pragma once

#include "gpuprobe/gpuprobe.hpp"
#include "gpuprobe/model/coalescing.hpp"
#include "gpuprobe/model/levels.hpp"
#include "kernels/memory/chase.hpp"
#include "probes/memory/level_names.hpp"

/// What the probes that follow pointers share.
namespace gpuprobe::memory {

using kernels::CacheOperator;

inline const Axis<std::string> cache_level("level", "", "the cache", one_of({"l1", "l2"}));
inline const Metric latency = latency_metric("latency", "of a load that needs the one before");
inline const Measured latency_ns("latency_ns", "ns", "the same");

/// Latencies beyond L1 differ with the SM and with which parts of the chip are enabled.
inline constexpr double latency_between_cards = 0.12;

/// The SM that each block of a launch ran on.
std::vector<std::uint32_t> placed_blocks(int blocks, int cluster_blocks);

/// Gives the cycles of a load, which are missing if another process interrupted the chase.
class Chaser {
  public:
    explicit Chaser(Bench& bench);

    /// Those that blocks can run on, rising.
    [[nodiscard]] const std::vector<std::uint32_t>& smids() const { return smids_; }
    /// The one whose L2 latency is the median, since SMs differ by a tenth.
    std::uint32_t typical_smid();

    double cycles(const kernels::Chase& chase);
    /// After writing its chain, with that many words to each store.
    double linked_cycles(const kernels::Chase& chase, unsigned words = 1);
    /// Of a chain that L2 holds, from that SM.
    double l2_cycles(std::uint32_t smid, int timed_rounds);

    /// Repeats a chase, and fills `latency` and `latency_ns`.
    void measure(Row row, const std::function<double(std::uint32_t repeat)>& take);

  private:
    Bench* bench_;
    std::vector<std::uint32_t> smids_;
    DeviceBuffer<kernels::ChaseReport> report_;
    DeviceBuffer<std::byte> resident_;
    std::optional<std::uint32_t> typical_;
    double all_cycles_ = 0;
    double all_ns_ = 0;
};

/// Whole lines, `per_octave` to each doubling, with both ends.
Integers sizes_between(std::int64_t least_bytes, std::int64_t most_bytes, int per_octave);

/// The plateaus of `latency`, in rows of rising size.
Levels levels_of(const Rows& rows, const Number& size, double least_step);

/// Those rows have the baseline's latency for a level such as "l2". L1's is the architecture's.
void expect_level(Analysis& analysis, const std::string& level, const Rows& rows);

}  // namespace gpuprobe::memory
