#include "probes/compute/staging_measure.hpp"

#include <array>
#include <utility>

#include "gpuprobe/cuda/library.hpp"
#include "kernels/compute/staging.hpp"
#include "probes/common/workspace.hpp"
#include "probes/compute/clocked_timing.hpp"
#include "probes/compute/compute_rows.hpp"
#include "probes/compute/span_timing.hpp"

namespace gpuprobe {
namespace {

using kernels::Method;
using kernels::Staging;

constexpr std::int64_t bytes_per_sm = 16 << 20;
/// Where few bytes are in flight, a launch ends after so many round trips, and does not grow long.
constexpr std::int64_t most_round_trips = 1024;
constexpr std::array<unsigned, 2> chain_tiles{64, 576};
/// So few that any L2 holds them.
constexpr unsigned warm_tiles = 16;
/// Boxes of 512 bytes, and of 128, which is the most that a swizzle allows.
constexpr int wide_shift = 9;
constexpr int swizzled_shift = 7;
/// So many tiles make whole rows of the matrix, whatever the box.
constexpr std::int64_t most_tiles_across = kernels::matrix_row_bytes >> swizzled_shift;

CUtensorMap matrix_map(const Workspace& space, const Staging& staging) {
    static auto* const encode = function_in<decltype(cuTensorMapEncodeTiled)>(
        dlopen("libcuda.so.1", RTLD_NOW), "cuTensorMapEncodeTiled");
    constexpr cuuint64_t row_bytes = kernels::matrix_row_bytes;
    const std::array<cuuint64_t, 2> sides{row_bytes / 4, space.bytes() / row_bytes};
    const std::array<cuuint32_t, 2> box{
        (1U << staging.box_shift) / 4,
        static_cast<cuuint32_t>(staging.tile_bytes >> staging.box_shift)};
    const auto swizzle = staging.box_shift == swizzled_shift ? CU_TENSOR_MAP_SWIZZLE_128B
                                                             : CU_TENSOR_MAP_SWIZZLE_NONE;
    const std::array<cuuint32_t, 2> steps{1, 1};
    CUtensorMap map{};
    if (encode == nullptr ||
        encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, space.data(), sides.data(), &row_bytes,
               box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
               CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS) {
        throw Error(Exit::broken, "cuda_error", "cuTensorMapEncodeTiled failed");
    }
    return map;
}

/// The buffer, and launches over it.
class Stager {
  public:
    Stager(const Device& device, const Workspace& space)
        : device_(&device), space_(&space), evictor_(device) {
        fill(space.data(), space.bytes(), 0);
        spans_.zeroed(device.sms);
    }

    /// With a block alone on each SM; or else stores a reason.
    std::optional<Staging> staging_for(Table& table, std::size_t row) const {
        const Strings names = method_names();
        const auto place = std::ranges::find(names, table.texts("method")[row]) - names.begin();
        const Method method = std::min(static_cast<Method>(place), Method::tma_2d);
        const std::int64_t tile = integer_at(table, "tile_bytes", row);
        const std::int64_t stages = integer_at(table, "stages", row);
        std::string& reason = table.texts(reason_column)[row];
        reason =
            method == Method::plain ? "" : needs_sm(*device_, method == Method::cp_async ? 80 : 90);
        reason = reason.empty()
                     ? needs_shared(*device_, tile * stages + kernels::staging_extra_bytes)
                     : reason;
        if (!reason.empty()) {
            return std::nullopt;
        }
        const std::int64_t tiles =
            std::min(space_->bytes() / device_->sms / tile, most_round_trips * stages);
        return Staging{.method = method,
                       .tile_bytes = static_cast<int>(tile),
                       .stages = static_cast<int>(stages),
                       .box_shift = names[place] == "tma_2d" ? wide_shift : swizzled_shift,
                       .blocks = device_->sms,
                       .shared_bytes = static_cast<int>(device_->shared_bytes_per_block),
                       .tiles_per_block = static_cast<unsigned>(tiles - tiles % most_tiles_across),
                       .from = space_->data(),
                       .spans = spans_.data()};
    }

    /// Verified, and after L2 was emptied.
    TimedLaunch cold(Staging staging) {
        const CUtensorMap map =
            staging.method == Method::tma_2d ? matrix_map(*space_, staging) : CUtensorMap{};
        const auto launcher = [map](const Staging& what) {
            cuda_check(kernels::launch_staging(what, map), "the launch of copies to shared memory");
        };
        const unsigned mask = std::exchange(staging.mask, ~0U);
        checksum_.require(staging, launcher, stream_sum(bytes_of(staging), 0));
        staging.mask = mask;
        staging.total = checksum_.sink();
        return {[this] { evictor_.evict(); }, [=] { launcher(staging); }};
    }

    /// One block with one stage, on a GPU that does nothing else.
    std::function<Reading()> chain(Staging staging, unsigned tiles, bool from_l2) {
        staging.blocks = 1;
        staging.stages = 1;
        staging.tiles_per_block = tiles;
        staging.mask = from_l2 ? warm_tiles - 1 : ~0U;
        return [this, from_l2, timed = cold(staging)] {
            (from_l2 ? timed.launch : timed.prepare)();
            timed.launch();
            return reading_of(spans_.download(1));
        };
    }

    /// As global_bandwidth reads DRAM.
    TimedLaunch plain_read(kernels::StreamShape shape) {
        auto stream =
            stream_over(kernels::StreamOp::read, space_->data(), nullptr, space_->bytes(), shape);
        checksum_.require(stream, launch, stream_sum(space_->bytes(), 0));
        stream.total = checksum_.sink();
        return {[this] { evictor_.evict(); }, [stream] { launch(stream); }};
    }

    static std::int64_t bytes_of(const Staging& staging) {
        return std::int64_t{staging.blocks} * staging.tiles_per_block * staging.tile_bytes;
    }

  private:
    const Device* device_;
    const Workspace* space_;
    Evictor evictor_;
    Checksum checksum_;
    DeviceBuffer<kernels::Span> spans_;
};

void measure_latencies(const Params& params, Gpu& gpu, Stager& stager, Table& table) {
    std::vector<std::function<Reading()>> chains;
    std::vector<std::pair<std::size_t, std::size_t>> firsts;  // each row's first chain
    for (const RowIndices& rows : group_rows(table, {"method", "tile_bytes"})) {
        const std::size_t first = chains.size();
        for (const std::size_t row : rows) {
            const std::optional<Staging> staging = stager.staging_for(table, row);
            if (staging && chains.size() == first) {
                chains.insert(chains.end(), {stager.chain(*staging, chain_tiles[0], false),
                                             stager.chain(*staging, chain_tiles[1], false),
                                             stager.chain(*staging, chain_tiles[0], true),
                                             stager.chain(*staging, chain_tiles[1], true)});
            }
            if (staging) {
                firsts.emplace_back(row, first);
            }
        }
    }
    const std::vector<Readings> all = take_readings(gpu, chains, params.integer("seed"), 0.01);
    for (const auto& [row, i] : firsts) {
        store_slope(table, row, "latency", all[i], all[i + 1], chain_tiles[1] - chain_tiles[0]);
        store_slope(table, row, "l2_latency", all[i + 2], all[i + 3],
                    chain_tiles[1] - chain_tiles[0]);
    }
}

}  // namespace

Strings method_names() {
    return {"plain", "cp_async", "tma_bulk", "tma_2d", "tma_2d_swizzled"};
}

void measure_staging(const Params& params, Gpu& gpu, Table& table) {
    const Device& device = gpu.use();
    const std::int64_t need = bytes_per_sm * std::max(device.sms, 2);  // the longest chain too
    const Workspace space({need});
    if (!space.admits_all(table, need)) {
        return;
    }
    Stager stager(device, space);
    gpu.warm_up();
    measure_latencies(params, gpu, stager, table);
    std::vector<TimedLaunch> launches;
    std::vector<std::pair<std::size_t, double>> moved;
    for (const std::size_t row : all_rows(table)) {
        if (const std::optional<Staging> staging = stager.staging_for(table, row)) {
            launches.push_back(stager.cold(*staging));
            moved.emplace_back(row, Stager::bytes_of(*staging));
        }
    }
    for (const kernels::StreamShape shape : {kernels::StreamShape{512, 4}, {256, 8}, {512, 8}}) {
        launches.push_back(stager.plain_read(shape));
    }
    const std::vector<ClockedTime> times = time_with_clocks(gpu, launches, params.integer("seed"));
    const ClockedTime read =
        std::ranges::min(std::span(times).subspan(moved.size()), {}, &ClockedTime::ms);
    for (std::size_t i = 0; i < moved.size(); ++i) {
        const auto [row, bytes] = moved[i];
        store_figure(table, "gb_per_s", row, times[i].gb_per_s(bytes), times[i].gap_share());
        table.numbers("clock_mhz")[row] = times[i].mhz;
        table.numbers("read_gb_per_s")[row] = read.gb_per_s(static_cast<double>(space.bytes()));
        table.numbers("limit_gb_per_s")[row] = pin_gb_per_s(device);
    }
}

}  // namespace gpuprobe
