#include "probes/memory/bandwidth_measure.hpp"

#include <fmt/format.h>

#include <bit>

#include "probes/common/launch_timing.hpp"
#include "probes/common/workspace.hpp"
#include "probes/memory/memory_rows.hpp"

namespace gpuprobe {
namespace {

using kernels::Space;
using kernels::Stream;
using kernels::StreamOp;
using kernels::StreamShape;

/// A block for each tile beats a persistent grid. Reads want many loads in flight, and copies few.
constexpr std::array<StreamShape, 6> dram_shapes{
    {{1024, 1}, {512, 1}, {512, 2}, {512, 4}, {256, 8}, {512, 8}}};

std::int64_t bytes_of(const Stream& stream) {
    return static_cast<std::int64_t>(stream.blocks * stream.shape.tile_bytes());
}

/// Both directions of a copy count.
double traffic_of(const Stream& stream) {
    return static_cast<double>(bytes_of(stream)) * stream.iterations * stream.passes *
           (stream.op == StreamOp::copy ? 2 : 1);
}

/// One way to measure a row.
struct Entrant {
    std::size_t row = 0;
    Stream stream;
    bool by_runtime = false;

    void launch() const {
        const auto bytes = static_cast<std::size_t>(bytes_of(stream));
        if (!by_runtime) {
            gpuprobe::launch(stream);
        } else if (stream.op == StreamOp::write) {
            cuda_check(cudaMemsetAsync(stream.to, 0xA5, bytes), "cudaMemsetAsync");
        } else {
            cuda_check(cudaMemcpyAsync(stream.to, stream.from, bytes, cudaMemcpyDeviceToDevice),
                       "cudaMemcpyAsync");
        }
    }
};

/// `blocks_per_sm` blocks that each keep to a tile, and move `bytes_per_sm` between them.
Stream resident(Stream stream, StreamShape shape, int blocks_per_sm, int bytes_per_sm, int sms) {
    stream.shape = shape;
    stream.blocks = static_cast<unsigned>(blocks_per_sm * sms);
    stream.iterations = bytes_per_sm / blocks_per_sm / static_cast<int>(shape.tile_bytes());
    return stream;
}

/// No two loads of one line are ever in flight together, since those could be merged on the way.
std::vector<Stream> l2_streams(const Stream& whole, const Device& device) {
    constexpr int bytes_per_sm = 16 << 20;
    // A line may be kept in both halves of L2.
    const std::int64_t room = device.l2_bytes / (whole.op == StreamOp::copy ? 6 : 3);
    std::vector<Stream> streams;
    for (const auto& [vectors, blocks_per_sm] : {std::pair(1, 1), {2, 1}, {2, 2}, {4, 1}}) {
        const Stream stream =
            resident(whole, {1024, vectors}, blocks_per_sm, bytes_per_sm, device.sms);
        if (streams.empty() || bytes_of(stream) <= room) {
            streams.push_back(stream);
        }
    }
    // Short-lived blocks give more of the work to the SMs that are served sooner.
    const int threads =
        device.sms * device_attribute(device, cudaDevAttrMaxThreadsPerMultiProcessor);
    for (const StreamShape shape : {StreamShape{512, 1}, {512, 2}, {1024, 2}}) {
        if (std::int64_t{16} * shape.vectors * threads <= room) {
            Stream& stream =
                streams.emplace_back(stream_over(whole.op, whole.from, whole.to, room, shape));
            stream.passes = static_cast<int>(std::int64_t{bytes_per_sm} * device.sms / room);
        }
    }
    return streams;
}

std::vector<Stream> streams_for(const std::string& level, Stream whole, const Device& device) {
    if (level == "l2") {
        return l2_streams(whole, device);
    }
    if (level != "dram") {
        whole.space = level == "l1" ? Space::l1 : Space::shared;
        return {resident(whole, {1024, 2}, 4, 128 << 20, device.sms)};
    }
    std::vector<Stream> streams;
    std::ranges::transform(dram_shapes, std::back_inserter(streams), [&](StreamShape shape) {
        return stream_over(whole.op, whole.from, whole.to, bytes_of(whole), shape);
    });
    return streams;
}

/// The source holds the salt 0. A destination is first filled with other data than it must get.
void verify(const Stream& stream, Checksum& checksum) {
    const std::int64_t bytes = bytes_of(stream);
    if (stream.op == StreamOp::read || stream.space == Space::shared) {
        const auto laps = static_cast<std::uint64_t>(
            stream.op == StreamOp::read ? stream.iterations * stream.passes : 1);
        checksum.require(stream, launch, laps * stream_sum(bytes, 0));
        return;
    }
    const StreamShape small{512, 1};
    Stream other = stream_over(StreamOp::write, nullptr, stream.to, bytes, small);
    other.salt = 1;
    launch(other);
    launch(stream);
    checksum.require(stream_over(StreamOp::read, stream.to, nullptr, bytes, small), launch,
                     stream_sum(bytes, 0));
}

/// For a source and a destination: the full size, or by halves down to four times L2.
Integers buffer_needs(const Device& device) {
    Integers needs{2 * full_buffer_bytes(device)};
    while (needs.back() / 4 >= 4 * device.l2_bytes) {
        needs.push_back(needs.back() / 2);
    }
    return needs;
}

void store(const Entrant& entrant, const LeastTime& time, Table& table) {
    const Stream& stream = entrant.stream;
    const std::string prefix = entrant.by_runtime ? "runtime_" : "";
    double& best = table.numbers(prefix + "gb_per_s")[entrant.row];
    if (time.gb_per_s(traffic_of(stream)) <= best) {
        return;
    }
    best = time.gb_per_s(traffic_of(stream));
    table.numbers(prefix + "spread_gb_per_s")[entrant.row] =
        time.spread_gb_per_s(traffic_of(stream));
    if (!entrant.by_runtime) {
        table.numbers("buffer_bytes")[entrant.row] = static_cast<double>(bytes_of(stream));
        table.texts("shape")[entrant.row] =
            fmt::format("{} x {} B", stream.shape.threads, 16 * stream.shape.vectors);
    }
}

void store_limits(const Device& device, double mhz, Table& table) {
    const double gigacycles_per_s = 1e-3 * mhz * device.sms;
    // Turing's SMs take less than a line a cycle.
    const bool sm_limit_is_known = device_attribute(device, cudaDevAttrComputeCapabilityMajor) >= 8;
    for (const std::size_t row : all_rows(table)) {
        const std::string& level = table.texts("level")[row];
        table.numbers("bytes_per_cycle_per_sm")[row] =
            table.numbers("gb_per_s")[row] / gigacycles_per_s;
        if (level == "dram") {
            table.numbers("limit_gb_per_s")[row] = pin_gb_per_s(device);
        } else if (level != "l2" && sm_limit_is_known) {
            table.numbers("limit_gb_per_s")[row] = most_bytes_per_cycle * gigacycles_per_s;
        }
    }
}

}  // namespace

std::int64_t full_buffer_bytes(const Device& device) {
    const auto power_of_two = [](std::int64_t bytes) {
        return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
    };
    return std::min(power_of_two(128 * std::clamp<std::int64_t>(device.l2_bytes, 4 << 20, 1 << 30)),
                    power_of_two(device.memory_bytes / 8));
}

void measure_bandwidth(const Params& params, Gpu& gpu, Table& table) {
    const Device& device = gpu.use();
    const Integers needs = buffer_needs(device);
    const Workspace space(needs);
    if (!space.admits_all(table, needs.back())) {
        return;
    }
    const std::int64_t half = space.bytes() / 2;
    fill(space.data(), half, 0);
    gpu.warm_up();
    gpu.look_at_health();
    Checksum checksum;
    std::vector<Entrant> entrants;
    for (const std::size_t row : all_rows(table)) {
        const std::string& level = table.texts("level")[row];
        const std::string& op = table.texts("op")[row];
        const StreamOp stores = op == "write" ? StreamOp::write : StreamOp::copy;
        const Stream whole = stream_over(op == "read" ? StreamOp::read : stores, space.data(),
                                         space.data() + half, half);
        for (Stream& stream : streams_for(level, whole, device)) {
            verify(stream, checksum);
            stream.total = checksum.sink();
            entrants.push_back({row, stream});
        }
        if (level == "dram" && op != "read") {
            entrants.push_back({row, whole, true});
        }
    }
    // After itself, a launch finds as many lines of L2 waiting to be written as it leaves.
    std::vector<TimedLaunch> launches;
    for (const Entrant& entrant : entrants) {
        const auto once = [&entrant] { entrant.launch(); };
        launches.push_back({once, once});
    }
    const std::vector<LeastTime> times = time_launches(gpu, launches, params.integer("seed"));
    for (std::size_t i = 0; i < entrants.size(); ++i) {
        store(entrants[i], times[i], table);
    }
    gpu.look_at_health();
    store_limits(device, gpu.highest_clock_mhz(), table);
}

}  // namespace gpuprobe
