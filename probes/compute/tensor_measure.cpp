#include "probes/compute/tensor_measure.hpp"

#include <deque>

#include "probes/compute/compute_rows.hpp"
#include "probes/compute/span_timing.hpp"

namespace gpuprobe {
namespace {

using kernels::Body;
using kernels::TimedLoop;

/// A and B on the GPU.
class Operands {
  public:
    Operands(const TensorShape& shape, bool exact)
        : shape_(shape),
          a_(tensor_operand(shape.dtype, kernels::most_rows_of_a, exact)),
          b_(tensor_operand(shape.dtype, kernels::most_columns_of_b, exact)) {
        a_words_.upload(a_.words);
        b_words_.upload(b_.words);
    }

    [[nodiscard]] LapTimer::Launcher launcher() const {
        return [this](const TimedLoop& laps) {
            const kernels::Tensor tensor{shape_.dtype, shape_.n,        shape_.k_words,
                                         laps,         a_words_.data(), b_words_.data()};
            return shape_.is_wgmma ? kernels::launch_wgmma(tensor) : kernels::launch_mma(tensor);
        };
    }

    /// The same launch, so short that the sums stay exact.
    void verify(LapTimer& timer, TimedLoop laps) const {
        laps.count = 2;
        const auto expected = tensor_results(shape_, a_, b_, laps.body, laps.count);
        const auto results = timer.results(launcher(), laps);
        for (std::size_t thread = 0; thread < results.size(); ++thread) {
            if (results[thread] != expected[thread % expected.size()]) {
                throw wrong_checksum();
            }
        }
    }

  private:
    TensorShape shape_;
    TensorOperand a_;
    TensorOperand b_;
    DeviceBuffer<std::uint32_t> a_words_;
    DeviceBuffer<std::uint32_t> b_words_;
};

struct Timed {
    std::size_t launch = 0;
    double instructions = 0;  ///< of each warp
};

struct RowLaunches {
    std::size_t row = 0;
    Timed wide;
    std::vector<Timed> chains;  ///< the shorter and the longer, unless it is emulated
};

void store(const RowLaunches& own, std::span<const Readings> all, int sms, Table& table) {
    const std::size_t row = own.row;
    const TensorShape shape = shape_at(table, row);
    const Readings& wide = all[own.wide.launch];
    const double flops =
        own.wide.instructions * shape.flops() * table.numbers("warps")[row] / shape.warps();
    store_figure(table, "flops_per_cycle_per_sm", row, flops / wide.cycles, wide.gap_share());
    store_figure(table, "tflops", row, 1e-3 * flops * sms / wide.ns, wide.spread_ns / wide.ns);
    table.numbers("clock_mhz")[row] = wide.mhz;
    if (!own.chains.empty()) {
        store_slope(table, row, "latency", all[own.chains[0].launch], all[own.chains[1].launch],
                    own.chains[1].instructions - own.chains[0].instructions);
    }
}

}  // namespace

TensorShape shape_at(const Table& table, std::size_t row) {
    static const std::vector<TensorShape> shapes = tensor_shapes();
    const auto found = std::ranges::find_if(shapes, [&](const TensorShape& shape) {
        return shape.instruction() == table.texts("instruction")[row] &&
               shape.dtype_name() == table.texts("dtype")[row] &&
               shape.name() == table.texts("shape")[row];
    });
    if (found == shapes.end()) {
        throw bad_input("there is no " + row_text(table, {"instruction", "dtype", "shape"}, row));
    }
    return *found;
}

void measure_tensor_cores(const Params& params, Gpu& gpu, Table& table) {
    const Device& device = gpu.use();
    LapTimer timer(device);
    gpu.warm_up();
    std::deque<Operands> operands;
    std::vector<std::function<Reading()>> launches;
    std::vector<RowLaunches> planned;
    for (const RowIndices& rows : group_rows(table, {"instruction", "dtype", "shape"})) {
        const TensorShape shape = shape_at(table, rows.front());
        std::string why = shape.obstacle(device);
        if (why.empty() && shape.dtype == kernels::Dtype::e4m3 &&
            !kernels::loaded_code_has_fp8_mma()) {
            why = "needs a build for sm_89";
        }
        if (!why.empty()) {
            std::ranges::for_each(rows,
                                  [&](std::size_t row) { table.texts(reason_column)[row] = why; });
            continue;
        }
        const Operands exact(shape, true);
        const LapTimer::Launcher launcher = operands.emplace_back(shape, false).launcher();
        const auto add = [&](const TimedLoop& laps, double heat_ms) {
            exact.verify(timer, laps);
            launches.emplace_back([=, &timer] { return timer.read(launcher, laps, heat_ms); });
            const auto [chains, length] = shape.body(laps.body);
            return Timed{launches.size() - 1, static_cast<double>(laps.count) * chains * length};
        };
        std::vector<Timed> chains;
        if (!shape.is_emulated_on(device)) {
            const TimedLoop longer =
                timer.laps_for(launcher, Body::longer, shape.warps() * warp_lanes);
            TimedLoop shorter = longer;
            shorter.body = Body::shorter;
            chains = {add(shorter, 0), add(longer, 0)};
        }
        for (const std::size_t row : rows) {
            const auto threads = static_cast<int>(warp_lanes * integer_at(table, "warps", row));
            const auto heat_ms = static_cast<double>(params.integer("heat_ms"));
            planned.push_back(
                {row, add(timer.laps_for(launcher, Body::wide, threads), heat_ms), chains});
        }
    }
    const std::vector<Readings> all = take_readings(gpu, launches, params.integer("seed"));
    for (const RowLaunches& own : planned) {
        store(own, all, device.sms, table);
    }
}

}  // namespace gpuprobe
