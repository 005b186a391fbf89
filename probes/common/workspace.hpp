#pragma once

#include <string>

#include "cuda/gpu.hpp"
#include "gpuprobe/error.hpp"
#include "kernels/memory/stream.hpp"

/// Global memory for the probes, and the data in it.
namespace gpuprobe {

/// What can be allocated now, with a margin left for the driver and for others.
std::int64_t free_bytes();

int device_attribute(const Device& device, cudaDeviceAttr attribute);

/// What the DRAM's pins allow; missing if the driver does not say.
double pin_gb_per_s(const Device& device);

/// As large as the greatest of `needs` that fits the free memory.
class Workspace {
  public:
    explicit Workspace(const Integers& needs);

    [[nodiscard]] std::byte* data() const { return buffer_.data(); }
    [[nodiscard]] std::uint64_t address() const;
    /// A multiple of any stream's tile.
    [[nodiscard]] std::int64_t bytes() const { return bytes_; }
    /// A row's reason, or nothing if it fits.
    [[nodiscard]] std::string shortage(std::int64_t need) const;
    /// Whether it fits; if not, the row is given that reason.
    bool admits(Table& table, std::size_t row, std::int64_t need) const;
    /// Likewise for every row.
    bool admits_all(Table& table, std::int64_t need) const;

  private:
    DeviceBuffer<std::byte> buffer_;
    std::int64_t free_bytes_;
    std::int64_t bytes_ = 0;
};

/// One iteration over the whole tiles in `bytes`.
kernels::Stream stream_over(kernels::StreamOp op, const void* from, void* to, std::int64_t bytes,
                            kernels::StreamShape shape = {512, 4});

void launch(const kernels::Stream& stream);

/// With `kernels::word_at`.
void fill(void* to, std::int64_t bytes, std::uint32_t salt);

/// With `pattern` over and over.
void fill_repeating(void* to, std::int64_t bytes, std::span<const std::byte> pattern);

/// A kernel's sum, held against the host's.
class Checksum {
  public:
    /// For a launch with `verifying` and `total`. Throws `wrong_checksum`.
    template <class Launch, class Launcher>
    void require(Launch what, const Launcher& launcher, std::uint64_t expected) {
        what.verifying = true;
        what.total = total_.zeroed(1);
        launcher(what);
        if (total_.download(1).front() != expected) {
            throw wrong_checksum();
        }
    }

    /// For a launch that is not verifying.
    unsigned long long* sink() { return total_.uninitialised(1); }

  private:
    DeviceBuffer<unsigned long long> total_;
};

/// What a stream adds up in one iteration over filled memory.
std::uint64_t stream_sum(std::int64_t bytes, std::uint32_t salt);

/// Empties L2 by reading three times as much.
class Evictor {
  public:
    /// Throws `unsupported` if that much is not free.
    explicit Evictor(const Device& device);
    void evict();

  private:
    Workspace space_;
    Checksum checksum_;
};

}  // namespace gpuprobe
