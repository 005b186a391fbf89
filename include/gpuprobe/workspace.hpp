#pragma once

#include <span>

#include "gpuprobe/timers.hpp"
#include "kernels/memory/stream.hpp"

/// Global memory for a measurement, and the data in it.
namespace gpuprobe {

/// What can be allocated now, with a margin left for the driver and for others.
std::int64_t free_bytes(Bench& bench);

class Workspace {
  public:
    /// As large as the greatest need that fits the free memory. The other rows are given a reason.
    Workspace(Bench& bench, const Rows& rows, const Formula& need_bytes);
    /// Ends the run, naming the purpose, if that much is not free.
    Workspace(Bench& bench, std::int64_t bytes, const std::string& purpose);
    ~Workspace();
    Workspace(const Workspace&) = delete;
    Workspace(Workspace&&) = delete;
    Workspace& operator=(const Workspace&) = delete;
    Workspace& operator=(Workspace&&) = delete;

    [[nodiscard]] std::byte* data() const { return buffer_.data(); }
    template <class Word>
    [[nodiscard]] Word* words(std::size_t from_byte) const {
        void* const first = data() + from_byte;
        return static_cast<Word*>(first);
    }
    [[nodiscard]] std::uint64_t address() const;
    /// A multiple of any stream's tile.
    [[nodiscard]] std::int64_t bytes() const { return bytes_; }

  private:
    void allocate(std::int64_t bytes);

    Gpu* gpu_;
    DeviceBuffer<std::byte> buffer_;
    std::int64_t bytes_ = 0;
};

/// One iteration over the whole tiles in `bytes`.
kernels::Stream stream_over(kernels::StreamOp op, const void* from, void* to, std::int64_t bytes,
                            kernels::StreamShape shape = {512, 4});

/// With `kernels::word_at`.
void fill(void* to, std::int64_t bytes, std::uint32_t salt = 0,
          kernels::StreamShape shape = {512, 4});
/// The same in the host's memory, and whether that holds it.
void fill_on_host(std::span<std::uint32_t> words, std::uint32_t salt);
bool is_filled(std::span<const std::uint32_t> words, std::uint32_t salt);
/// What a stream adds up in one iteration over what was filled.
std::uint64_t stream_sum(std::int64_t bytes, std::uint32_t salt = 0);

/// A launch that reads all of a workspace that was filled with the salt 0. Its sum is verified.
Action checked_read(const Workspace& space, kernels::StreamShape shape = {512, 4});

/// With `pattern` over and over.
void fill_repeating(void* to, std::int64_t bytes, std::span<const std::byte> pattern);

/// Empties L2 by reading three times as much: writing would leave dirty lines, whose write-back
/// would fall into the next measurement. Ends the run if that much is not free.
Action evictor(Bench& bench);

/// Holds a kernel's sum against the host's, for arguments that have `verifying` and `total`. Throws
/// `wrong_checksum`. Gives the same launch without the sum, to be timed.
template <class Arguments, class Launch>
Action checksummed(Arguments arguments, Launch launch, std::uint64_t expected) {
    const auto total = std::make_shared<DeviceBuffer<unsigned long long>>();
    arguments.verifying = true;
    arguments.total = total->zeroed(1);
    cuda_check(launch(arguments));
    verify(total->download(1).front() == expected);
    arguments.verifying = false;
    // NOLINTNEXTLINE(*.Padding): a launch may hold a tensor map, which is aligned to 128 bytes
    return [arguments, launch, total] { cuda_check(launch(arguments)); };
}

}  // namespace gpuprobe
