#include "probes/common/workspace.hpp"

#include <bit>

#include "gpuprobe/model/coalescing.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

constexpr std::int64_t largest_tile_bytes = std::int64_t{128} << 10;
constexpr std::int64_t margin_bytes = std::int64_t{128} << 20;

}  // namespace

std::int64_t free_bytes() {
    std::size_t free = 0;
    std::size_t total = 0;
    cuda_check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return std::max<std::int64_t>(static_cast<std::int64_t>(free) - margin_bytes, 0);
}

int device_attribute(const Device& device, cudaDeviceAttr attribute) {
    int value = 0;
    cuda_check(cudaDeviceGetAttribute(&value, attribute, device.index), "cudaDeviceGetAttribute");
    return value;
}

double pin_gb_per_s(const Device& device) {
    const double khz = device_attribute(device, cudaDevAttrMemoryClockRate);
    const double bus_bytes = device_attribute(device, cudaDevAttrGlobalMemoryBusWidth) / 8.0;
    // An integrated GPU gives a clock that is not its memory's.
    const bool known = khz * bus_bytes > 0 && device_attribute(device, cudaDevAttrIntegrated) == 0;
    return known ? 2e-6 * khz * bus_bytes : missing;
}

Workspace::Workspace(const Integers& needs) : free_bytes_(free_bytes()) {
    for (const std::int64_t need : needs) {
        bytes_ = need <= free_bytes_ ? std::max(bytes_, need) : bytes_;
    }
    bytes_ = (bytes_ + largest_tile_bytes - 1) / largest_tile_bytes * largest_tile_bytes;
    buffer_.uninitialised(static_cast<std::size_t>(bytes_));
}

std::uint64_t Workspace::address() const {
    return std::bit_cast<std::uint64_t>(data());
}

std::string Workspace::shortage(std::int64_t need) const {
    const auto mib = [](std::int64_t bytes) {
        return count_text(static_cast<std::size_t>(bytes >> 20)) + " MiB";
    };
    return need <= bytes_ ? ""
                          : "needs " + mib(need + (1 << 20) - 1) + " of memory, and " +
                                mib(free_bytes_) + " is free";
}

bool Workspace::admits(Table& table, std::size_t row, std::int64_t need) const {
    table.texts(reason_column)[row] = shortage(need);
    return need <= bytes_;
}

bool Workspace::admits_all(Table& table, std::int64_t need) const {
    std::ranges::fill(table.texts(reason_column), shortage(need));
    return need <= bytes_;
}

kernels::Stream stream_over(kernels::StreamOp op, const void* from, void* to, std::int64_t bytes,
                            kernels::StreamShape shape) {
    return {.op = op,
            .shape = shape,
            .blocks = static_cast<unsigned>(static_cast<std::uint64_t>(bytes) / shape.tile_bytes()),
            .from = from,
            .to = to};
}

void launch(const kernels::Stream& stream) {
    cuda_check(kernels::launch_stream(stream), "the launch of a stream of accesses");
}

void fill(void* to, std::int64_t bytes, std::uint32_t salt) {
    kernels::Stream stream = stream_over(kernels::StreamOp::write, nullptr, to, bytes);
    stream.salt = salt;
    if (stream.blocks > 0) {
        launch(stream);
    }
}

void fill_repeating(void* to, std::int64_t bytes, std::span<const std::byte> pattern) {
    const auto all = static_cast<std::size_t>(bytes);
    std::size_t done = std::min(all, pattern.size());
    cuda_check(cudaMemcpy(to, pattern.data(), done, cudaMemcpyHostToDevice),
               "cudaMemcpy to the GPU");
    for (; done < all; done *= 2) {
        cuda_check(cudaMemcpyAsync(static_cast<std::byte*>(to) + done, to,
                                   std::min(done, all - done), cudaMemcpyDeviceToDevice),
                   "cudaMemcpyAsync");
    }
}

std::uint64_t stream_sum(std::int64_t bytes, std::uint32_t salt) {
    const auto half = [&](std::uint64_t first) {
        return progression_sum(kernels::word_at(first, salt), 2 * kernels::word_step,
                               static_cast<std::uint64_t>(bytes) / 8);
    };
    return half(0) + (half(1) << 32U);
}

Evictor::Evictor(const Device& device) : space_({3 * device.l2_bytes}) {
    if (const std::string why = space_.shortage(3 * device.l2_bytes); !why.empty()) {
        throw unsupported("emptying L2 " + why);
    }
    fill(space_.data(), space_.bytes(), 0);
}

void Evictor::evict() {
    kernels::Stream stream =
        stream_over(kernels::StreamOp::read, space_.data(), nullptr, space_.bytes());
    stream.total = checksum_.sink();
    launch(stream);
}

}  // namespace gpuprobe
