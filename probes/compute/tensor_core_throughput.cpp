#include <fmt/format.h>

#include "gpuprobe/model/peaks.hpp"
#include "gpuprobe/text.hpp"
#include "probes/common/facts.hpp"
#include "probes/compute/compute_rows.hpp"
#include "probes/compute/tensor_measure.hpp"

namespace gpuprobe {
namespace {

constexpr const char* rate_column = "flops_per_cycle_per_sm";
constexpr double rate_tolerance = 0.03;
/// With two warps on each scheduler, the widest shape is at its peak.
constexpr double enough_warps = 8;

Strings shape_names() {
    Strings names;
    for (const TensorShape& shape : tensor_shapes()) {
        place_in(names, shape.name());
    }
    return names;
}

Table plan(const Params& params, const std::vector<Column>& columns) {
    const auto wanted = [&](const std::string& axis, const std::string& word) {
        return std::ranges::count(params.words(axis), word) > 0;
    };
    std::vector<Record> rows;
    Strings offered;
    bool exists = false;
    for (const TensorShape& shape : tensor_shapes()) {
        if (!wanted("instruction", shape.instruction()) || !wanted("dtype", shape.dtype_name())) {
            continue;
        }
        offered.push_back(shape.dtype_name() + " " + shape.name());
        exists = exists || wanted("shape", shape.name());
        for (const std::int64_t warps : params.integers("warps")) {
            if (wanted("shape", shape.name()) && shape.runs_with(warps)) {
                rows.push_back({{"instruction", shape.instruction()},
                                {"dtype", shape.dtype_name()},
                                {"shape", shape.name()},
                                {"warps", static_cast<double>(warps)}});
            }
        }
    }
    if (rows.empty()) {
        throw bad_input(exists ? "wgmma takes warps in fours, up to 12 at n256 and 16 at n128"
                               : "no instruction has that dtype and shape; there are " +
                                     join(offered, ", "));
    }
    return table_of(columns, rows);
}

bool is_widest(const TensorShape& shape) {
    return shape.is_wgmma ? shape.n == kernels::most_columns_of_b
                          : shape.k_words == kernels::operand_words;
}

bool is_full(const Table& table, std::size_t row) {
    const double warps = table.numbers("warps")[row];
    return warps >= enough_warps && std::fmod(warps, 4) == 0;
}

/// Some models have slower tensor cores than their architecture.
void hold_to_baseline(const Table& table, const RowIndices& rows, const Device& device,
                      Judge& judge) {
    const TensorShape shape = shape_at(table, rows.front());
    if (!is_widest(shape) || shape.is_emulated_on(device) ||
        !table.texts(reason_column)[rows.front()].empty()) {
        return;
    }
    const std::string id = "compute." + shape.instruction() + "." + shape.dtype_name() + ".";
    hold_rows(judge, {id + "latency_cycles", latency_tolerance, Timer::cycles, true}, table,
              "latency_cycles", {rows.front()});
    RowIndices full = rows;
    std::erase_if(full, [&](std::size_t row) { return !is_full(table, row); });
    if (!full.empty()) {
        hold_rows(judge, {id + rate_column, {0, rate_tolerance}, Timer::cycles, true}, table,
                  rate_column, full);
    }
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    const Device device = judge.device().value_or(Device{});
    const auto rates = table.numbers(rate_column);
    std::vector<Comparison> limits;
    std::vector<Comparison> overlaps;
    std::vector<Comparison> timers;
    RowIndices native;
    for (const std::size_t row : all_rows(table)) {
        const TensorShape shape = shape_at(table, row);
        const double peak = peak_tensor_flops_per_cycle(device, shape.dtype_name());
        table.numbers("share_of_peak")[row] = rates[row] / peak;
        limits.push_back({row, peak, rates[row]});
        overlaps.push_back(observed_at(table, rate_column, row,
                                       shape.flops() / table.numbers("latency_cycles")[row]));
        const double by_cycles = 1e-6 * rates[row] * device.sms * table.numbers("clock_mhz")[row];
        // Both are of the same launches, so a wandering clock does not part them.
        timers.push_back({row, by_cycles, table.numbers("tflops")[row]});
        if (!shape.is_emulated_on(device)) {
            native.push_back(row);
        } else if (judge.notes().empty() && !is_missing(rates[row])) {
            judge.note(
                {"emulated",
                 "This GPU has no FP8 mma: the compiler makes it of conversions, two FP16 ones "
                 "and additions, so those rows have no latency."});
        }
    }
    for (const RowIndices& rows : group_rows(table, {"instruction", "dtype", "shape"})) {
        hold_to_baseline(table, rows, device, judge);
    }
    require_figures(judge, "compute", table, {rate_column, "tflops", "clock_mhz"}, all_rows(table));
    require_figures(judge, "compute.latency", table, {"latency_cycles"}, native);
    judge.compare({"compute.tensor.limit", {0, 0.002}}, CheckKind::law, limits, Bound::at_most);
    judge.compare({"compute.tensor.no_slower_than_a_chain", {0, 0.05}}, CheckKind::law, overlaps,
                  Bound::at_least);
    judge.compare({"compute.tensor.timers_agree", {0, 0.1}}, CheckKind::law, timers);
}

/// Of the rows that are level with the best by the cycle, the one whose clock held up best.
std::optional<std::size_t> fastest_of(const Table& table, RowIndices rows) {
    const auto rates = table.numbers(rate_column);
    const double top = rates[best_row(table, rows, rate_column).value_or(rows.front())];
    std::erase_if(
        rows, [&](std::size_t row) { return is_missing(rates[row]) || rates[row] < 0.99 * top; });
    return best_row(table, rows, "tflops");
}

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    std::vector<Finding> findings = no_model(params, table, source);
    if (source == Source::predicted) {
        return findings;
    }
    const auto rates = table.numbers(rate_column);
    const std::vector<RowIndices> groups = group_rows(table, {"instruction", "dtype"});
    for (const RowIndices& of_instruction : group_rows(table, {"instruction"})) {
        const std::string& instruction = table.texts("instruction")[of_instruction.front()];
        Strings texts;
        std::vector<Record> peaks;
        for (const RowIndices& rows : groups) {
            const auto best = fastest_of(table, rows);
            if (best && table.texts("instruction")[*best] == instruction) {
                texts.push_back(fmt::format("{} {:.0f} ({:.0f})", table.texts("dtype")[*best],
                                            rates[*best], table.numbers("tflops")[*best]));
                peaks.push_back(record_of(
                    table, {"dtype", "shape", "warps", rate_column, "tflops", "clock_mhz"}, *best));
            }
        }
        if (!peaks.empty()) {
            findings.push_back({"peaks",
                                instruction + " at best, in FLOP a cycle and SM (TFLOP/s): " +
                                    join(texts, ", ") + ".",
                                {{"instruction", instruction}, {"peaks", peaks}}});
        }
    }
    std::ranges::reverse(findings);
    note_clocks(findings, table);
    return findings;
}

std::vector<Column> columns() {
    std::vector<Column> all{
        {"instruction", "", Role::axis, "mma.sync, or wgmma with A and B in shared memory",
         CellType::text},
        {"dtype", "", Role::axis, "of A and B; sums are FP32, or INT32 for s8", CellType::text},
        {"shape", "", Role::axis, "of one instruction", CellType::text},
        {"warps", "warps", Role::axis, "on each SM"}};
    add_per_cycle(all, "flops", "dense; a multiply-add is two, for integers too", rate_tolerance);
    add_tflops(all, "of the whole GPU, by the time that it took", false);
    add_latency(all, "latency", "of a lone chain through the sums; the same for any warps");
    all.insert(
        all.end(),
        {{"share_of_peak", "", Role::derived,
          "of the architecture's data sheet, by the cycle; with FP32 sums a GeForce has half"},
         clock_column()});
    return all;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {
        {.values = {rate_column}, .x = "warps", .panels = {"dtype"}},
        {.values = {"tflops"}, .x = "warps", .only = "dtype=f16", .title = "tflops, dtype=f16"}};
}

std::vector<Fact> facts(const Result& result) {
    const Table& table = result.table;
    const auto heat_ms = static_cast<double>(result.params.integer("heat_ms"));
    std::vector<Fact> facts;
    for (const RowIndices& rows : group_rows(table, {"instruction", "dtype", "shape"})) {
        const Strings shape{"instruction", "dtype", "shape"};
        facts.push_back(
            fact_at(Topic::tensor, "tensor.latency", table, "latency_cycles", rows.front(), shape));
        // With too few warps the best row would pass for the peak.
        const auto best = fastest_of(table, rows);
        if (!best ||
            std::ranges::none_of(rows, [&](std::size_t row) { return is_full(table, row); })) {
            continue;
        }
        const TensorShape own = shape_at(table, *best);
        const std::string text = fmt::format("{} {} {:.0f}{}", own.instruction(), own.dtype_name(),
                                             table.numbers("tflops")[*best],
                                             own.dtype == kernels::Dtype::f16 ? " TFLOP/s" : "");
        const bool is_shown = is_widest(own) && heat_ms == 0 && own.dtype != kernels::Dtype::bf16 &&
                              !own.is_emulated_on(result.environment.device.value_or(Device{}));
        facts.push_back(
            fact_at(Topic::tensor, "tensor.peak_per_sm", table, rate_column, *best, shape));
        facts.push_back(fact_at(Topic::tensor, "tensor.peak", table, "tflops", *best, shape,
                                is_shown ? text : ""));
        facts.back().conditions.emplace_back("heat_ms", heat_ms);
    }
    return facts;
}

Probe make_probe() {
    return {
        .name = "tensor_core_throughput",
        .family = "compute",
        .question = "How fast are the tensor cores, by instruction, type, shape and warps?",
        .reading =
            "No operand comes from global memory, so each figure is a ceiling for a GEMM built "
            "of that instruction. Figures by the cycle belong to the chip; TFLOP/s also follow "
            "the clock, which falls under heavy work.",
        .parameters = {{"instruction", Arity::list, WordDomain{{"mma", "wgmma"}}, "mma,wgmma",
                        "wgmma is Hopper's alone"},
                       {"dtype", Arity::list, WordDomain{dtype_names()}, join(dtype_names(), ","),
                        "s8 is INT8, and e4m3 is FP8"},
                       {"shape", Arity::list, WordDomain{shape_names()}, join(shape_names(), ","),
                        "for each instruction and dtype, those that it has"},
                       {"warps", Arity::list, IntegerDomain{1, 32}, "1,4,8,16",
                        "on each SM; for wgmma, the multiples of 4 whose sums fit the registers"},
                       heat_parameter()},
        .columns = columns(),
        .plan = plan,
        .measure = measure_tensor_cores,
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source) {
                return Plot{.values = {rate_column},
                            .listed = {"instruction", "dtype", "shape", "warps", rate_column,
                                       "tflops", "latency_cycles"},
                            .decimals = 0};
            },
        .charts = charts,
        .facts = facts,
        .draws_power = true,
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
