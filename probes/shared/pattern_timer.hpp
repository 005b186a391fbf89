#pragma once

#include "gpuprobe/gpuprobe.hpp"
#include "gpuprobe/model/banks.hpp"
#include "kernels/shared/launch.hpp"

namespace gpuprobe::shared {

using kernels::PatternTiming;

/// Where the last word that a pattern touches ends.
std::int32_t end_bytes(Access access, const Lanes& lanes);

/// Patterns of one access. Threads may `set` different ones at once.
struct PatternSet {
    Access access;
    Patterns lanes{};
    /// What a kernel that really accessed a pattern's addresses reports.
    std::vector<std::uint32_t> checksums{};
    std::vector<std::int32_t> ends_bytes{};

    void resize(std::size_t count);
    void set(std::size_t index, const Lanes& pattern);
};

/// Times many patterns in one launch.
class PatternTimer {
  public:
    /// Event times are the slope between launches that differ by about `extra_cycles`.
    PatternTimer(Bench& bench, double extra_cycles);

    /// They must fit the GPU's shared memory, and stay as they are while they are timed.
    void load(const PatternSet& patterns);
    /// Cycles per access in a dependent chain. Not for stores.
    std::vector<PatternTiming> latency();
    /// Cycles per warp instruction on a saturated SM.
    std::vector<PatternTiming> issue() { return time_all(false); }

    /// The same by CUDA events, for neighbouring patterns that every SM runs equally often. The
    /// model's mean `wavefronts` size the launches and do nothing else.
    void add_events(Row row, std::size_t first, std::size_t count, double wavefronts, Store store);
    void run_events() { events_.run(); }

  private:
    [[nodiscard]] kernels::PatternLaunch launch_of(std::size_t first, std::size_t count) const;
    std::vector<PatternTiming> time_all(bool is_chain, bool is_linked = false);
    double verified_clock_mhz();

    Bench* bench_;
    double extra_cycles_;
    EventTimer events_;
    const PatternSet* patterns_ = nullptr;
    DeviceBuffer<Lanes> offsets_;
    DeviceBuffer<char> sources_;
    DeviceBuffer<PatternTiming> timings_;
    DeviceBuffer<kernels::GridReport> reports_;
    std::vector<std::uint32_t> awaited_;  ///< the checksum of each report
};

}  // namespace gpuprobe::shared
