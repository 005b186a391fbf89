#include <fmt/format.h>

#include "gpuprobe/model/peaks.hpp"
#include "gpuprobe/text.hpp"
#include "probes/common/facts.hpp"
#include "probes/compute/compute_rows.hpp"
#include "probes/compute/gemm_measure.hpp"
#include "probes/compute/gemm_problem.hpp"
#include "probes/compute/gemm_variants.hpp"

namespace gpuprobe {
namespace {

constexpr const char* rate_column = "flops_per_cycle_per_sm";
constexpr int usual_side = 4096;
/// 16 bytes of FP16, which every kernel here loads at once.
constexpr int alignment = 8;

Strings sides() {
    return {"m", "n", "k"};
}

Table plan(const Params& params, const std::vector<Column>& columns) {
    for (const std::string& side : sides()) {
        for (const std::int64_t value : params.integers(side)) {
            if (value % alignment != 0) {
                throw bad_input(
                    fmt::format("{} must be a multiple of {}, not {}", side, alignment, value));
            }
        }
    }
    return every_combination(params, columns);
}

std::optional<std::size_t> row_of(const Table& table, const RowIndices& rows,
                                  const std::string& variant) {
    const auto found = std::ranges::find_if(rows, [&](std::size_t row) {
        return table.texts("variant")[row] == variant && table.numbers("tflops")[row] > 0;
    });
    return found == rows.end() ? std::nullopt : std::optional(*found);
}

std::optional<std::size_t> cublas_for(const Table& table, const RowIndices& of_size,
                                      std::size_t row) {
    return row_of(table, of_size,
                  variant_at(table, row).element_bytes == 2 ? "cublas" : "fp32_cublas");
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    const Device device = judge.device().value_or(Device{});
    const auto tflops = table.numbers("tflops");
    const auto rates = table.numbers(rate_column);
    std::vector<Comparison> limits;
    std::vector<Comparison> errors;
    for (const RowIndices& rows : group_rows(table, sides())) {
        for (const std::size_t row : rows) {
            const GemmVariant& variant = variant_at(table, row);
            const auto side = [&](const char* name) { return table.numbers(name)[row]; };
            const double peak = variant.element_bytes == 2
                                    ? peak_tensor_flops_per_cycle(device, "f16")
                                    : peak_fma_flops_per_cycle(device, "f32");
            table.texts("dtype")[row] = variant.dtype();
            rates[row] = device.sms > 0
                             ? 1e6 * tflops[row] / (table.numbers("clock_mhz")[row] * device.sms)
                             : missing;
            table.numbers("share_of_peak")[row] = rates[row] / peak;
            if (const auto cublas = cublas_for(table, rows, row)) {
                table.numbers("share_of_cublas")[row] = tflops[row] / tflops[*cublas];
            }
            limits.push_back({row, peak, rates[row]});
            errors.push_back({row, most_error(variant.element_bytes), table.numbers("error")[row]});
            // cuBLAS's speed is its version's.
            if (side("m") == usual_side && side("n") == usual_side && side("k") == usual_side &&
                variant.maker != GemmVariant::Maker::cublas && !is_missing(rates[row])) {
                const Standard standard{"compute.gemm." + variant.name + "." + rate_column,
                                        {0, 0.1},
                                        Timer::events,
                                        true};
                const double spread =
                    rates[row] * table.numbers("spread_tflops")[row] / tflops[row];
                judge.hold_to_baseline(
                    {standard, {"constant"}, {{row, {{1, 0, 0}, rates[row]}, spread}}});
            }
        }
    }
    RowIndices unverified = rows_with(table, {"tflops"});
    std::erase_if(unverified,
                  [&](std::size_t row) { return !is_missing(table.numbers("error")[row]); });
    if (!unverified.empty()) {
        judge.skip("compute.gemm.against_cublas",
                   "without cuBLAS, only the host's samples verified each product");
    } else {
        judge.compare({"compute.gemm.against_cublas", {}}, CheckKind::law, errors, Bound::at_most);
    }
    require_figures(judge, "compute", table, {"tflops", "ms", "clock_mhz"}, all_rows(table));
    judge.compare({"compute.gemm.limit", {0, 0.02}, Timer::events}, CheckKind::law, limits,
                  Bound::at_most);
}

void explain_size(const Table& table, const RowIndices& rows, const std::string& lead,
                  std::vector<Finding>& findings) {
    const auto tflops = table.numbers("tflops");
    const auto add = [&](std::string id, const std::string& text, Record values) {
        Finding& finding = findings.emplace_back(Finding{std::move(id), lead + text});
        std::ranges::copy(record_of(table, sides(), rows.front()), std::back_inserter(values));
        for (const auto& [name, value] : values) {
            std::visit([&, &key = name](const auto& own) { finding.values.emplace_back(key, own); },
                       value);
        }
    };
    for (const int element_bytes : {2, 4}) {
        RowIndices tiles = rows;
        std::erase_if(tiles, [&](std::size_t row) {
            const GemmVariant& variant = variant_at(table, row);
            return variant.element_bytes != element_bytes ||
                   variant.maker == GemmVariant::Maker::cublas ||
                   variant.epilogue != GemmVariant::Epilogue::none;
        });
        if (const auto best = best_row(table, tiles, "tflops")) {
            const double share = table.numbers("share_of_cublas")[*best];
            add("best_tile",
                fmt::format(
                    "{}: the fastest tile is {}, with {:.1f} TFLOP/s{}.",
                    variant_at(table, *best).dtype(), table.texts("variant")[*best], tflops[*best],
                    is_missing(share) ? "" : fmt::format(", {:.0f}% of cuBLAS", 100 * share)),
                record_of(table, {"dtype", "variant", "tflops", "share_of_cublas"}, *best));
        }
    }
    const auto fused = row_of(table, rows, "relu_fused");
    if (const auto separate = row_of(table, rows, "relu_separate"); fused && separate) {
        const auto ms = table.numbers("ms");
        add("fusion",
            fmt::format("Scale and ReLU take {:.3f} ms with the GEMM when fused, and {:.3f} ms as "
                        "a second kernel.",
                        ms[*fused], ms[*separate]),
            {{"fused_ms", ms[*fused]}, {"separate_ms", ms[*separate]}});
    }
}

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    std::vector<Finding> findings = no_model(params, table, source);
    if (source == Source::predicted) {
        return findings;
    }
    const std::vector<RowIndices> sizes = group_rows(table, sides());
    for (const RowIndices& rows : sizes) {
        explain_size(table, rows,
                     sizes.size() > 1 ? row_text(table, sides(), rows.front()) + ", " : "",
                     findings);
    }
    note_clocks(findings, table);
    return findings;
}

std::vector<Column> columns() {
    std::vector<Column> all{
        {"m", "elements", Role::axis, "rows of A and D"},
        {"n", "elements", Role::axis, "columns of B and D"},
        {"k", "elements", Role::axis, "the length of each sum"},
        {"variant", "", Role::axis, "the kernel", CellType::text},
        {"dtype", "", Role::derived, "of A, B and D; sums are FP32", CellType::text},
        {"ms", "ms", Role::measured, "of one product"}};
    add_tflops(all, "2 m n k over that", true);
    all.insert(all.end(), {{"share_of_cublas", "", Role::derived,
                            "tflops over cuBLAS's for that dtype, in the same run"},
                           {rate_column, "flops/cycle", Role::derived, "tflops by the SM's clock"},
                           {"share_of_peak", "", Role::derived,
                            "that over the architecture's data sheet; in FP16 a GeForce has half"},
                           {"kernel", "", Role::measured,
                            "the block's tile and the warp's, or cuBLAS's version", CellType::text},
                           {"warps", "warps", Role::measured, "of a block; cuBLAS does not say"},
                           {"shared_bytes", "bytes", Role::measured, "of a block"},
                           {"stages", "tiles", Role::measured, "that shared memory holds"},
                           {"error", "", Role::measured,
                            "the largest difference from cuBLAS, over a typical element"},
                           clock_column()});
    return all;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.kind = Chart::Kind::bars, .values = {"tflops"}, .panels = sides()},
            {.kind = Chart::Kind::bars, .values = {"share_of_peak"}, .panels = sides()}};
}

std::vector<Fact> facts(const Result& result) {
    std::vector<Fact> facts;
    for (const std::size_t row : all_rows(result.table)) {
        facts.push_back(fact_at(Topic::tensor, "gemm.rate", result.table, "tflops", row,
                                axis_names(result.table)));
        facts.back().conditions.emplace_back("heat_ms",
                                             static_cast<double>(result.params.integer("heat_ms")));
    }
    return facts;
}

Probe make_probe() {
    Strings names;
    std::ranges::transform(gemm_variants(), std::back_inserter(names), &GemmVariant::name);
    const auto side = [](const char* name, const char* help) {
        return Parameter{name, Arity::list, IntegerDomain{alignment, 32768},
                         std::to_string(usual_side), help + std::string(", a multiple of 8")};
    };
    return {
        .name = "gemm_tile_sweep",
        .family = "compute",
        .question =
            "Which of CUTLASS's tiles multiplies matrices fastest, and how near is it to cuBLAS?",
        .reading =
            "A larger tile loads less for each FLOP, but leaves fewer blocks to share out. The "
            "share "
            "of peak goes by the cycle, so it tells the kernel's part from the clock's.",
        .parameters = {side("m", "rows of A and D"),
                       side("n", "columns of B and D"),
                       side("k", "the length of each sum"),
                       {"variant", Arity::list, WordDomain{names}, join(names, ","), "the kernels"},
                       heat_parameter()},
        .columns = columns(),
        .plan = plan,
        .measure = measure_gemms,
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source) {
                return Plot{.values = {"tflops"},
                            .listed = {"m", "n", "k", "variant", "ms", "tflops", "share_of_peak",
                                       "warps", "shared_bytes"},
                            .decimals = 3};
            },
        .charts = charts,
        .facts = facts,
        .joining = {.between_cards = [](const Table&, std::size_t) { return 0.15; }},
        .draws_power = true,
        .not_built = built_with_cutlass()
                         ? ""
                         : "this build lacks CUTLASS; configure it with -DGPUPROBE_CUTLASS=ON",
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
