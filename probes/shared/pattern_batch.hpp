#pragma once

#include <span>
#include <string>
#include <vector>

#include "cuda/gpu.hpp"
#include "gpuprobe/cuda/buffer.hpp"
#include "gpuprobe/error.hpp"
#include "gpuprobe/model/banks.hpp"
#include "kernels/shared/launch.hpp"

namespace gpuprobe {

using kernels::PatternTiming;

/// Patterns of one access, with what a kernel must be told of them and what it must report.
/// Threads may `set` different ones at once.
class PatternSet {
  public:
    explicit PatternSet(Access access) : access_(access) {}

    void resize(std::size_t count);
    void set(std::size_t index, const Lanes& lanes);

    [[nodiscard]] Access access() const { return access_; }
    [[nodiscard]] std::span<const Lanes> lanes() const { return lanes_; }
    /// What a kernel that really accessed a pattern's addresses reports.
    [[nodiscard]] std::span<const std::uint32_t> checksums() const { return checksums_; }
    [[nodiscard]] std::span<const std::int32_t> ends_bytes() const { return ends_bytes_; }

  private:
    Access access_;
    Patterns lanes_;
    std::vector<std::uint32_t> checksums_;
    std::vector<std::int32_t> ends_bytes_;
};

/// Patterns on the GPU, ready to be timed.
class PatternBatch {
  public:
    explicit PatternBatch(Gpu& gpu) : gpu_(&gpu) {}

    /// They must fit the GPU's shared memory, and stay as they are while they are timed.
    void load(const PatternSet& patterns);

    /// Cycles per access in a dependent chain. Not for stores.
    std::vector<PatternTiming> latency();

    /// Cycles per warp instruction on a saturated SM.
    std::vector<PatternTiming> issue();

    [[nodiscard]] Gpu& gpu() const { return *gpu_; }
    [[nodiscard]] const PatternSet& patterns() const { return *patterns_; }
    [[nodiscard]] kernels::PatternLaunch launch_of(std::size_t first, std::size_t count) const;

  private:
    struct Method;
    std::vector<PatternTiming> time_all(const Method& method, kernels::Instruction instruction);
    [[nodiscard]] double link_cycles() const;

    Gpu* gpu_;
    const PatternSet* patterns_ = nullptr;
    DeviceBuffer<Lanes> offsets_;
    DeviceBuffer<PatternTiming> timings_;
};

/// Where the last word that a pattern touches ends.
std::int64_t end_bytes(Access access, const Lanes& lanes);

/// Empty if `bytes` of shared memory fit a block of this GPU; otherwise a row's reason.
std::string too_large_reason(const Device& device, std::int64_t bytes);

}  // namespace gpuprobe
