#pragma once

#include <functional>

#include "kernels/memory/chase.hpp"
#include "probes/common/workspace.hpp"

namespace gpuprobe {

/// The median of some repeats, and the range of their middle half. Missing if any one is.
struct Repeated {
    double value = missing;
    double spread = missing;

    /// Into `column`, and into the column of its spread if it has one.
    void store(Table& table, const std::string& column, std::size_t row) const;
};

Repeated repeated(int repeats, const std::function<double(std::uint32_t repeat)>& sample);

void link(const kernels::Chain& chain, unsigned words = 1);

/// The SM that each block of a launch ran on.
std::vector<std::uint32_t> placed_blocks(int blocks, int cluster_blocks);

/// Times pointer chases.
class Chaser {
  public:
    explicit Chaser(Gpu& gpu);

    /// Those that blocks can run on, rising.
    [[nodiscard]] const std::vector<std::uint32_t>& smids() const { return smids_; }

    /// The cycles of a load. A chase that another process interrupts is thrown away and made
    /// again, `prepare` with it; missing if that keeps happening.
    double cycles(const kernels::Chase& chase, const std::function<void()>& prepare = {});
    /// After writing its chain.
    double linked_cycles(const kernels::Chase& chase);

    /// Of a chain that L2 holds, from that SM.
    double l2_cycles(std::uint32_t smid, int timed_rounds);
    /// The one whose L2 latency is the median, since SMs differ by a tenth.
    std::uint32_t typical_smid();

    /// Fills latency_ns from latency_cycles, by the clock that the chases ran at.
    void add_nanoseconds(Table& table) const;

  private:
    Gpu* gpu_;
    int sms_;
    std::vector<std::uint32_t> smids_;
    DeviceBuffer<kernels::ChaseReport> report_;
    DeviceBuffer<std::byte> resident_;
    double all_cycles_ = 0;
    double all_ns_ = 0;
};

}  // namespace gpuprobe
