#include "gpuprobe/gpuprobe.hpp"
#include "gpuprobe/model/peaks.hpp"
#include "probes/memory/level_names.hpp"

template <>
inline constexpr std::array gpuprobe::names_of<gpuprobe::kernels::StreamOp>{"read", "write",
                                                                            "copy"};

namespace gpuprobe::memory::global_bandwidth {

using kernels::Stream;
using kernels::StreamShape;
using enum kernels::StreamOp;

const Axis<std::string> level("level", "", "where the data lives",
                              one_of({"shared", "l1", "l2", "dram"}));
const Axis<kernels::StreamOp> op("op", "", "of those that apply; a copy counts both directions",
                                 one_of<kernels::StreamOp>());
const Metric rate = bandwidth_metric("", "of the whole GPU", 0.03);
const Metric runtime = bandwidth_metric("runtime_", "dram: of cudaMemset or cudaMemcpy", 0.03);
const Measured limit("limit_gb_per_s", "GB/s",
                     "DRAM's pin rate, or 128 bytes a cycle from each SM");
const Derived share("share_of_limit", "", "gb_per_s over that; L2's limit is not known");
const Measured per_cycle("bytes_per_cycle_per_sm", "bytes", "gb_per_s by the SM's clock");
const Measured buffer("buffer_bytes", "bytes", "that the launch goes over");
const MeasuredText best_shape("shape", "", "the fastest launch: threads, and each one's bytes");
const Formula in_dram = level == "dram";
const Formula in_sm = level == "shared" || level == "l1";

void choose_rows(Plan& plan) {
    // L1 writes through, and a copy within an SM is nothing but its read and its write.
    const auto count = plan.add_grid(op == read || !in_sm || (level == "shared" && op == write));
    refuse_if(count == 0,
              "no op applies to those levels: l1 is only read, and shared read or written");
}

std::int64_t full_buffer_bytes(const Device& device) {
    const std::int64_t by_l2 = 128 * std::clamp<std::int64_t>(device.l2_bytes, 4 << 20, 1 << 30);
    return static_cast<std::int64_t>(
        std::bit_floor<std::uint64_t>(std::min(by_l2, device.memory_bytes / 8)));
}

/// The shapes of launch among which a row is the fastest.
std::vector<Stream> streams_for(Bench& bench, Row row, Stream whole) {
    const Device& device = bench.device();
    // Blocks that each keep to a tile, and move so much from each SM between them.
    const auto resident = [&](StreamShape shape, int blocks_per_sm, int bytes_per_sm) {
        Stream stream = whole;
        stream.shape = shape;
        stream.blocks = blocks_per_sm * device.sms;
        stream.iterations = bytes_per_sm / blocks_per_sm / static_cast<int>(shape.tile_bytes());
        return stream;
    };
    if (row[in_sm] > 0) {
        whole.space = row[level] == "l1" ? kernels::Space::l1 : kernels::Space::shared;
        return {resident({1024, 2}, 4, 128 << 20)};
    }
    if (row[in_dram] > 0) {
        // A block for each tile beats a persistent grid. Reads want many loads in flight.
        const std::vector<StreamShape> shapes{{1024, 1}, {512, 1}, {128, 1}, {512, 2},
                                              {512, 4},  {256, 8}, {512, 8}};
        return each(shapes, [&](StreamShape shape) {
            return stream_over(whole.op, whole.from, whole.to, whole.bytes(), shape);
        });
    }
    // A line may be kept in both halves of L2. No two loads of one line are ever in flight
    // together, since those could be merged on the way.
    constexpr int bytes_per_sm = 16 << 20;
    const std::int64_t room = device.l2_bytes / (whole.op == copy ? 6 : 3);
    std::vector<Stream> streams;
    for (const auto& [vectors, blocks_per_sm] : {std::pair(1, 1), {2, 1}, {2, 2}, {4, 1}}) {
        const Stream stream = resident({1024, vectors}, blocks_per_sm, bytes_per_sm);
        if (streams.empty() || stream.bytes() <= room) {
            streams.push_back(stream);
        }
    }
    // Short-lived blocks give more of the work to the SMs that are served sooner.
    const int threads = device.sms * bench.attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
    for (const StreamShape shape : {StreamShape{512, 1}, {512, 2}, {1024, 2}}) {
        if (std::int64_t{16} * shape.vectors * threads <= room) {
            streams.push_back(stream_over(whole.op, whole.from, whole.to, room, shape));
            streams.back().passes =
                static_cast<int>(std::int64_t{bytes_per_sm} * device.sms / room);
        }
    }
    // With more loads in flight from each thread, two resident blocks may have the same tile. They
    // start a whole set apart, which is several times what can be in flight.
    if (whole.op == read && streams.back().passes > 1) {
        for (const StreamShape shape : {StreamShape{256, 4}, {256, 8}}) {
            const int passes = streams.back().passes;
            streams.push_back(stream_over(read, whole.from, whole.to, room, shape));
            streams.back().passes = passes;
        }
    }
    return streams;
}

/// The source holds the salt 0. A destination is first filled with other data than it must get.
Action verified(const Stream& stream) {
    const std::uint64_t sum = stream_sum(stream.bytes());
    if (stream.op == read || stream.space == kernels::Space::shared) {
        const int times = stream.op == read ? stream.iterations * stream.passes : 1;
        return checksummed(stream, kernels::launch_stream, times * sum);
    }
    Action launch = [stream] { cuda_check(kernels::launch_stream(stream)); };
    fill(stream.to, stream.bytes(), 1, {512, 1});
    launch();
    // Each warp adds its sum with an atomic, so large tiles are read back sooner.
    const StreamShape shape{512, stream.bytes() % (64 << 10) == 0 ? 8 : 1};
    checksummed(stream_over(read, stream.to, nullptr, stream.bytes(), shape),
                kernels::launch_stream, sum);
    return launch;
}

/// Both directions of a copy count.
Estimate gb_per_s(const Stream& stream, const Estimate& ms) {
    const int times = stream.iterations * stream.passes * (stream.op == copy ? 2 : 1);
    return 1e-6 * static_cast<double>(stream.bytes()) * times / ms;
}

void store_if_fastest(Bench& bench, Row row, const Stream& stream, const Estimate& ms) {
    if (gb_per_s(stream, ms).value <= row[rate]) {
        return;
    }
    const double gigacycles_per_s = 1e-3 * bench.highest_clock_mhz() * bench.device().sms;
    // Turing's SMs take less than a line a cycle.
    const Formula is_known = in_sm && needs_sm(bench.device(), 80).empty();
    row.set(rate, gb_per_s(stream, ms));
    row.set(per_cycle, rate / gigacycles_per_s);
    row.set(limit, when(is_known, most_bytes_per_cycle * gigacycles_per_s,
                        when(in_dram, bench.pin_gb_per_s())));
    row.set(buffer, static_cast<double>(stream.bytes()));
    row.set(best_shape, fmt::format("{} x {} B", stream.shape.threads, 16 * stream.shape.vectors));
}

void measure(Bench& bench) {
    // For a source and a destination: the full size, or by halves down to four times L2.
    const std::int64_t least = 4 * bench.device().l2_bytes;
    std::int64_t half = full_buffer_bytes(bench.device());
    while (2 * half > free_bytes(bench) && half / 2 >= least) {
        half /= 2;
    }
    const Workspace space(bench, bench.rows, 2 * half);
    fill(space.data(), space.bytes() / 2);
    EventTimer timer = event_timer(bench);
    timer.each_row([&](Row row) {
        const Stream whole = stream_over(row[op], space.data(), space.data() + half, half);
        // After its like, a launch finds as many lines of L2 waiting to be written as it leaves.
        Stream lead = stream_over(whole.op, whole.from, whole.to, std::min(least, half));
        for (const Stream& stream : streams_for(bench, row, whole)) {
            const Action launch = verified(stream);
            timer.add(
                row, {launch, row[in_dram] > 0 ? verified(lead) : launch},
                [&bench, row, stream](auto& ms) { store_if_fastest(bench, row, stream, ms); });
        }
        const auto by_runtime = [whole, half] {
            cuda_check(whole.op == write
                           ? cudaMemsetAsync(whole.to, 0xA5, half)
                           : cudaMemcpyAsync(whole.to, whole.from, half, cudaMemcpyDeviceToDevice));
        };
        if (row[in_dram] > 0 && whole.op != read) {
            timer.add(row, {by_runtime, verified(lead)},
                      [row, whole](auto& ms) { row.set(runtime, gb_per_s(whole, ms)); });
        }
    });
}

std::string rate_text(Row row) {
    const double gain = row[100 * (rate / runtime - 1)];
    const char* const way = row[op] == read ? "from" : "to";
    return fmt::format("A {} {} {} reaches {:.0f} GB/s", row.text(op),
                       row[op] == copy ? "within" : way, level_text(row[level]), row[rate]) +
           (is_missing(row[share]) ? ""
                                   : fmt::format(", or {:.1f}% of the limit", 100 * row[share])) +
           (is_missing(gain)
                ? "."
                : fmt::format(", and is {:.1f}% {} than cudaMem{}.", std::abs(gain),
                              gain < 0 ? "slower" : "faster", row[op] == copy ? "cpy" : "set"));
}

Formula most_gb_per_s(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    // What an SM can take rests on the clock, which may have been higher between two looks.
    const Formula by_sms =
        (1 + most_clock_drift) *
        smaller(when(in_sm, limit), most_bytes_per_cycle * rows.median(rate / per_cycle));
    const Formula by_pins = analysis.dram_bound(rows.where(in_dram), rate, limit);
    // A pin rate that is too low shows in the runtime's own calls too, which come near the true
    // one.
    const Formula by_runtime =
        when(known(limit + rows.max(runtime)), larger(limit, 1.15 * rows.max(runtime)));
    return smaller(by_sms, when(in_dram, smaller(by_pins, by_runtime)));
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    rows.set(share, rate / limit);
    analysis.expect("memory.complete",
                    present({rate, per_cycle, when(in_dram && !(op == read), runtime, 1)}));
    analysis.expect("memory.bandwidth.limit",
                    at_most(without_spread(rate), most_gb_per_s(analysis), {0, 0.01}));
    analysis.expect("memory.bandwidth.keeps_up", at_least(rate, runtime, {0, 0.1}));
    analysis.expect("memory.bandwidth.caches_beat_dram", rows.where(op == read && !in_dram),
                    at_least(rate, rows.find(op == read && in_dram)[rate], {0, 0.1}));
    const Formula is_small = in_dram && buffer < full_buffer_bytes(analysis.device);
    // Smaller buffers lie on other pages too, which moves L2's rates.
    const std::string shortage = "too little memory was free for buffers of full size";
    analysis.distrust(rows.where(rows.count(is_small) > 0), shortage);
    if (baseline_is_required(analysis.params)) {
        analysis.expect("health.memory",
                        holds(!is_small, "Beside another process, " + shortage + " in ROWS."));
    }
    for (const Row row : rows) {
        const Number& column = row[in_sm] > 0 ? per_cycle : rate;
        const std::string id =
            "memory." + row[level] + "." + row.text(op) + "_" + column.column.name;
        const Formula figure = with_spread(column, column * rate.spread / rate);
        if (row[is_small] == 0) {
            analysis.expect(id, row, as_baseline(figure, rate.tolerance).of_model(row[in_sm] == 0));
        }
    }
    for (const Row row : rows | std::views::reverse) {
        analysis.fact(Topic::bandwidth, "bandwidth", row, rate, {}, {}, share);
    }
    for (const Rows& group : rows.with({rate}).by({level}) | std::views::reverse) {
        const auto value_of = [](Row row) {
            return std::pair(row.text(op) + "_gb_per_s", Scalar(row[rate]));
        };
        analysis.note(group[0], "bandwidth", {each(group, value_of), level}, "{}",
                      join(each(group, rate_text), " "));
    }
    const Row small = rows.find(is_small);
    analysis.note(small, "smaller_buffers", {buffer},
                  "Little memory was free, so DRAM was measured with buffers of {}. Shorter "
                  "launches read a few percent low.",
                  size_text(small[buffer]));
}

const Registration registration{{
    .name = "global_bandwidth",
    .question = "How many bytes a second do shared memory, L1, L2 and DRAM deliver?",
    .reading =
        "Each row is the fastest of several shapes of launch, with 16 bytes a lane and data "
        "that nothing can compress. It is the ceiling for a kernel that is bound by that level.",
    .columns = {level, op, rate, runtime, limit, share, per_cycle, buffer, best_shape},
    .parameters = {baseline_parameter()},
    .plan = choose_rows,
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {bars(rate).against({limit}).titled("Bandwidth of each level")},
             .listed = {level, op, rate, limit, runtime, best_shape},
             .decimals = 0},
    .between_cards = when(level == "l2", 0.15, 0.04),
}};

}  // namespace gpuprobe::memory::global_bandwidth
