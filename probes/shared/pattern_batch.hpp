#pragma once

#include <span>
#include <string>
#include <vector>

#include "cuda/buffer.hpp"
#include "cuda/gpu.hpp"
#include "gpuprobe/error.hpp"
#include "kernels/shared/launch.hpp"
#include "model/banks.hpp"

namespace gpuprobe {

using kernels::PatternTiming;

/// Patterns on the GPU, ready to be timed.
class PatternBatch {
  public:
    explicit PatternBatch(Gpu& gpu) : gpu_(&gpu) {}

    /// The patterns must fit the GPU's shared memory.
    void load(Access access, std::span<const Lanes> patterns);

    /// Cycles per access in a dependent chain. Not for stores.
    std::vector<PatternTiming> latency();

    /// Cycles per warp instruction on a saturated SM.
    std::vector<PatternTiming> issue();

    [[nodiscard]] Gpu& gpu() const { return *gpu_; }
    [[nodiscard]] kernels::PatternLaunch launch_of(std::size_t first, std::size_t count) const;
    /// What a kernel that really accessed the pattern's addresses reports.
    [[nodiscard]] std::uint32_t checksum_of(std::size_t pattern) const {
        return checksums_[pattern];
    }

  private:
    struct Method;
    std::vector<PatternTiming> time_all(const Method& method, kernels::Instruction instruction);
    [[nodiscard]] double link_cycles() const;

    Gpu* gpu_;
    Access access_;
    std::vector<std::uint32_t> checksums_;
    std::vector<std::int32_t> end_bytes_;
    DeviceBuffer<Lanes> offsets_;
    DeviceBuffer<PatternTiming> timings_;
};

/// Where a pattern's last access ends.
std::int64_t end_bytes(Access access, const Lanes& lanes);

/// Empty if `bytes` of shared memory fit a block of this GPU; otherwise a row's reason.
std::string too_large_reason(const Device& device, std::int64_t bytes);

/// A kernel did not access what it was asked to, so its timing means nothing.
Error wrong_checksum();

}  // namespace gpuprobe
