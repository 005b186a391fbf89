#include "probes/compute/gemm_measure.hpp"

#include "cuda/timeline.hpp"
#include "gpuprobe/model/peaks.hpp"
#include "probes/compute/clocked_timing.hpp"
#include "probes/compute/compute_rows.hpp"
#include "probes/compute/gemm_problem.hpp"
#include "probes/compute/gemm_variants.hpp"

namespace gpuprobe {
namespace {

using Epilogue = GemmVariant::Epilogue;

/// Even the slowest kernel must end in a second: a display's watchdog allows two.
std::string too_long(const Device& device, const GemmSize& size) {
    const double per_cycle = size.element_bytes == 2
                                 ? std::fmax(peak_tensor_flops_per_cycle(device, "f16"), 1024) / 10
                                 : std::fmax(peak_fma_flops_per_cycle(device, "f32"), 128) / 4;
    const double least_flops_per_s =
        per_cycle * device.sms * 1e3 * device_attribute(device, cudaDevAttrClockRate);
    return size.flops() > least_flops_per_s ? "is so large that one launch might take over a second"
                                            : "";
}

/// Stores what is known of its kernel, or else a reason and gives nothing.
std::function<void()> launch_of(const GemmProblem& problem, const Cublas& cublas, Table& table,
                                std::size_t row) {
    const GemmVariant& variant = variant_at(table, row);
    if (variant.maker == GemmVariant::Maker::cublas) {
        table.texts("kernel")[row] = "cuBLAS " + cublas.version();
        return [&problem] { problem.launch_cublas(problem.gemm().d); };
    }
    kernels::Gemm scaled = problem.gemm();
    scaled.scale = relu_scale;
    const kernels::ReadyGemm ready =
        variant.make(variant.epilogue == Epilogue::fused ? scaled : problem.gemm());
    if (!ready.launch) {
        table.texts(reason_column)[row] = std::string("is refused by CUTLASS: ") + ready.refusal;
        return {};
    }
    table.texts("kernel")[row] = variant.tile;
    table.numbers("warps")[row] = static_cast<double>(ready.threads) / warp_lanes;
    table.numbers("shared_bytes")[row] = ready.shared_bytes;
    table.numbers("stages")[row] = ready.stages;
    return [ready, scaled, then_relu = variant.epilogue == Epilogue::separate] {
        cuda_check(ready.launch(), "the launch of a GEMM");
        if (then_relu) {
            cuda_check(kernels::launch_scale_relu(scaled), "the launch of ReLU");
        }
    };
}

/// Itself, to leave the caches as a loop would and to fill `heat_ms`. A long launch needs none for
/// the caches, and the power that it saves keeps the clock up.
std::function<void()> preparation_for(const std::function<void()>& launch, double heat_ms) {
    Timeline timeline;
    timeline.mark();
    launch();
    timeline.mark();
    const double ms = std::max(timeline.take_intervals_ms().front(), 0.005);
    const int more = static_cast<int>(std::ceil(heat_ms / ms)) + (ms < 2 ? 1 : 0);
    return [launch, more] {
        for (int i = 0; i < more; ++i) {
            launch();
        }
    };
}

/// Rows of one size and type.
void measure_problem(const Params& params, Gpu& gpu, const Cublas& cublas, RowIndices rows,
                     Table& table) {
    const Device& device = gpu.use();
    const auto side = [&](const char* name) {
        return static_cast<int>(integer_at(table, name, rows.front()));
    };
    const GemmSize size{side("m"), side("n"), side("k"),
                        variant_at(table, rows.front()).element_bytes};
    const Workspace space({too_long(device, size).empty() ? size.bytes() : 0});
    const auto reasons = table.texts(reason_column);
    std::erase_if(rows, [&](std::size_t row) {
        const GemmVariant& variant = variant_at(table, row);
        for (const std::string& why :
             {variant.obstacle(device), too_long(device, size), space.shortage(size.bytes()),
              variant.maker == GemmVariant::Maker::cublas ? cublas.obstacle() : ""}) {
            reasons[row] = reasons[row].empty() ? why : reasons[row];
        }
        return !reasons[row].empty();
    });
    if (rows.empty()) {
        return;
    }
    GemmProblem problem(size, space, cublas);
    RowIndices timed;
    std::vector<TimedLaunch> launches;
    for (const std::size_t row : rows) {
        if (const auto launch = launch_of(problem, cublas, table, row)) {
            table.numbers("error")[row] =
                problem.verify(launch, variant_at(table, row).epilogue != Epilogue::none);
            launches.push_back(
                {preparation_for(launch, static_cast<double>(params.integer("heat_ms"))), launch});
            timed.push_back(row);
        }
    }
    const std::vector<ClockedTime> times =
        time_with_clocks(gpu, launches, params.integer("seed"), params.integer("heat_ms") > 0);
    for (std::size_t i = 0; i < timed.size(); ++i) {
        table.numbers("ms")[timed[i]] = times[i].ms;
        store_figure(table, "tflops", timed[i], 1e-9 * size.flops() / times[i].ms,
                     times[i].gap_share());
        table.numbers("clock_mhz")[timed[i]] = times[i].mhz;
    }
}

}  // namespace

void measure_gemms(const Params& params, Gpu& gpu, Table& table) {
    gpu.use();
    const Cublas cublas;
    gpu.warm_up();
    for (const RowIndices& of_size : group_rows(table, {"m", "n", "k"})) {
        for (const int element_bytes : {2, 4}) {
            RowIndices rows = of_size;
            std::erase_if(rows, [&](std::size_t row) {
                return variant_at(table, row).element_bytes != element_bytes;
            });
            if (!rows.empty()) {
                measure_problem(params, gpu, cublas, rows, table);
            }
        }
    }
}

}  // namespace gpuprobe
