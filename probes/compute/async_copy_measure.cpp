#include "gpuprobe/cuda/tensor_map.hpp"
#include "probes/compute/async_copy.hpp"

namespace gpuprobe::compute::async_copy {

using kernels::Method;
using kernels::Staging;

/// Where few bytes are in flight, a launch ends after so many round trips, and does not grow long.
constexpr std::int64_t most_round_trips = 1024;
constexpr unsigned short_chain_tiles = 64;
constexpr unsigned long_chain_tiles = 576;
/// So few that any L2 holds them.
constexpr unsigned warm_tiles = 16;
/// So many tiles make whole rows of the matrix, which have 8 KiB unless the boxes are narrow.
constexpr int most_tiles_across = 64;
constexpr int widest_row_shift = 13;

/// The largest that TMA allows, of whole KiB, into which a tile divides.
int box_bytes_of(int tile_bytes, int box_shift) {
    constexpr int most_box_rows = 256;
    int bytes = std::min(tile_bytes, most_box_rows << box_shift);
    while (tile_bytes % bytes != 0) {
        bytes -= 1024;
    }
    return bytes;
}

/// Its blocks fill the shared memory of every SM, so that none gets more than its share of them.
Staging staging_for(Bench& bench, Row row) {
    const CopyMethod& own = *std::ranges::find(methods, row[method], &CopyMethod::name);
    const auto per_sm = static_cast<int>(row[blocks_in(bench.params)]);
    const int reserved = bench.attribute(cudaDevAttrReservedSharedMemoryPerBlock);
    const int room = static_cast<int>(bench.device().shared_bytes_per_block) + reserved;
    return {.method = own.method,
            .tile_bytes = row[tile],
            .stages = row[stages],
            .row_shift = std::min(own.box_shift + std::countr_zero(unsigned{most_tiles_across}),
                                  widest_row_shift),
            .box_shift = own.box_shift,
            .box_bytes = box_bytes_of(row[tile], own.box_shift),
            .blocks = per_sm * bench.device().sms,
            .shared_bytes = room / per_sm / 1024 * 1024 - reserved};
}

void admit(Bench& bench, Row row) {
    const Device& device = bench.device();
    const Staging own = staging_for(bench, row);
    const int need = own.tile_bytes * own.stages + kernels::staging_extra_bytes;
    row.admit(own.method == Method::plain
                  ? ""
                  : needs_sm(device, own.method == Method::cp_async ? 80 : 90));
    if (row.admit(needs_shared(device, need))) {
        int fitting = 0;
        cuda_check(kernels::staging_blocks_per_sm(own, fitting), "the occupancy API");
        row.admit(need <= own.shared_bytes && fitting * device.sms >= own.blocks
                      ? ""
                      : not_applicable("an SM has no room for so many blocks of that size"));
    }
}

std::int64_t bytes_of(const Staging& staging) {
    return std::int64_t{staging.blocks} * staging.tiles_per_block * staging.tile_bytes;
}

/// The launches of one run, over one buffer.
class Copies {
  public:
    Copies(Bench& bench, const Workspace& space)
        : bench_(&bench), space_(&space), evict_(evictor(bench)) {
        spans_.zeroed(std::size_t{4} * bench.device().sms);
    }

    /// One block with one stage, on a GPU that does nothing else.
    std::function<Sample()> chain(Row row, unsigned tiles, bool is_warm) {
        Staging lone = whole(row, 1);
        lone.blocks = lone.stages = 1;
        lone.tiles_per_block = tiles;
        return [this, is_warm, launch = verified(lone, is_warm ? warm_tiles - 1 : ~0U)] {
            (is_warm ? launch : evict_)();
            launch();
            return span_sample(spans_.download(1));
        };
    }

    /// Of every block, over that part of the buffer.
    Staging whole(Row row, int part) {
        Staging all = staging_for(*bench_, row);
        const std::int64_t tiles =
            std::min(space_->bytes() / all.blocks / all.tile_bytes, most_round_trips * all.stages) /
            part;
        all.tiles_per_block = static_cast<unsigned>(
            std::max<std::int64_t>(tiles - tiles % most_tiles_across, most_tiles_across));
        all.from = space_->data();
        all.spans = spans_.data();
        return all;
    }

    EventLaunch from_dram(const Staging& staging) { return {verified(staging, ~0U), evict_}; }

    /// A line may be kept in both halves of L2, so the tiles take up to a third of it.
    EventLaunch from_cache(const Staging& staging) {
        const auto tiles = std::bit_floor<std::uint64_t>(
            std::max<std::int64_t>(bench_->device().l2_bytes / 3 / staging.tile_bytes, 1));
        const Action launch = verified(staging, static_cast<unsigned>(tiles - 1));
        return {launch, launch};
    }

    [[nodiscard]] const Action& evict() const { return evict_; }

  private:
    /// The sum is of all the tiles, whichever the launch then keeps to.
    [[nodiscard]] Action verified(const Staging& staging, unsigned mask) const {
        const CUtensorMap map =
            staging.method != Method::tma_2d
                ? CUtensorMap{}
                : tiled_matrix(space_->data(), space_->bytes(), 1U << staging.row_shift,
                               staging.box_bytes, 1 << staging.box_shift, staging.box_shift <= 7);
        const auto launch = [map, mask](Staging what) {
            what.mask = what.verifying ? ~0U : mask;
            return kernels::launch_staging(what, map);
        };
        return checksummed(staging, launch, stream_sum(bytes_of(staging)));
    }

    Bench* bench_;
    const Workspace* space_;
    Action evict_;
    DeviceBuffer<kernels::Span> spans_;
};

void measure_latencies(Bench& bench, Copies& copies) {
    SpanTimer chains =
        span_timer(bench, 0.025, Statistic::median);  // now and then a chain is faster
    for (const Rows& rows : bench.rows.admitted().by({method, tile})) {
        for (const bool is_warm : {false, true}) {
            chains.add_slope({}, copies.chain(rows[0], short_chain_tiles, is_warm),
                             copies.chain(rows[0], long_chain_tiles, is_warm),
                             long_chain_tiles - short_chain_tiles,
                             store_in(rows, is_warm ? from_l2 : latency));
        }
    }
    chains.run();
}

double megabytes_of(const Staging& staging) {
    return 1e-6 * static_cast<double>(bytes_of(staging));
}

void measure(Bench& bench) {
    std::ranges::for_each(bench.rows, std::bind_front(admit, std::ref(bench)));
    const Workspace space(
        bench, bench.rows,
        larger(std::int64_t{16 << 20} * std::max(bench.device().sms, 2), long_chain_tiles * tile));
    const Rows admitted = bench.rows.admitted();
    if (admitted.empty()) {
        return;
    }
    fill(space.data(), space.bytes());
    Copies copies(bench, space);
    measure_latencies(bench, copies);
    EventTimer timer = clocked_event_timer(bench);
    admitted.set(pin_rate, bench.pin_gb_per_s());
    for (const kernels::StreamShape shape : {kernels::StreamShape{512, 4}, {256, 8}, {512, 8}}) {
        const auto store = [&](const Estimate& ms) {
            admitted.set(read_rate, larger(read_rate, 1e-6 * Formula(space.bytes()) / ms.value));
        };
        timer.add({}, {checked_read(space, shape), copies.evict()}, store);
    }
    DeviceBuffer<unsigned long long> unread;
    const auto working = [&](Row row) {
        Staging own = copies.whole(row, 4);
        own.fmas = fmas_in(bench.params);
        return own;
    };
    for (const Rows& rows : admitted.by(with_blocks(bench.params, {tile}))) {
        Staging idle = working(rows[0]);
        idle.method = Method::none;
        idle.total = unread.zeroed(1);
        timer.add({}, {[idle] { cuda_check(kernels::launch_staging(idle, {})); }},
                  [rows, idle](const Estimate& ms) {
                      rows.set(compute_rate, megabytes_of(idle) / ms.value);
                  });
    }
    timer.each_row([&](Row row) {
        const Staging all = copies.whole(row, 1);
        const Staging half = copies.whole(row, 2);
        const Staging busy = working(row);
        const auto store = [row](const Metric& metric, const Staging& own) {
            return [row, &metric, own](const Estimate& ms) {
                row.set(metric, megabytes_of(own) / ms);
            };
        };
        timer.add(row, copies.from_dram(all), store_rate(row, rate, megabytes_of(all)));
        timer.add(row, copies.from_cache(half), store(l2_rate, half));
        timer.add(row,
                  overlaps_dram(bench.params) ? copies.from_dram(busy) : copies.from_cache(busy),
                  store(overlapped, busy));
    });
}

}  // namespace gpuprobe::compute::async_copy
