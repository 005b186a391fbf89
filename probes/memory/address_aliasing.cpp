#include <fmt/format.h>

#include "gpuprobe/model/coalescing.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "probes/memory/chaser.hpp"
#include "probes/memory/memory_rows.hpp"

namespace gpuprobe {
namespace {

/// 32 KiB, which any L1 holds, and many times the ways of any set.
constexpr std::uint32_t lines = 256;
/// Each repeat begins this much further on, so the spread includes the luck of where lines lie in
/// L2.
constexpr std::int64_t shift_bytes = 257 * cache_line_bytes;

Table plan(const Params& params, const std::vector<Column>& columns) {
    for (const std::int64_t stride : params.integers("stride_bytes")) {
        if (stride % cache_line_bytes != 0) {
            throw bad_input(fmt::format("stride_bytes: {} is no multiple of a line, {}", stride,
                                        cache_line_bytes));
        }
    }
    return every_combination(params, columns);
}

void measure(const Params& params, Gpu& gpu, Table& table) {
    Chaser chaser(gpu);
    const std::uint32_t smid = chaser.typical_smid();
    const auto repeats = static_cast<int>(params.integer("repeats"));
    Integers needs;
    for (const std::size_t row : all_rows(table)) {
        needs.push_back(lines * integer_at(table, "stride_bytes", row) + repeats * shift_bytes);
    }
    const Workspace space(needs);
    for (const std::size_t row : measuring_order(table, params)) {
        if (!space.admits(table, row, needs[row])) {
            continue;
        }
        const bool is_l1 = table.texts("level")[row] == "l1";
        const auto take = [&](const char* column, std::int64_t slot_bytes, bool scattered) {
            repeated(repeats, [&](std::uint32_t repeat) {
                return chaser.linked_cycles(
                    {.chain = {space.address() + repeat * shift_bytes, lines,
                               static_cast<std::uint64_t>(slot_bytes), scattered, repeat},
                     .cache = is_l1 ? kernels::CacheOperator::ca : kernels::CacheOperator::cg,
                     .smid = smid,
                     .lead_rounds = 8,
                     .timed_rounds = 32});
            }).store(table, column, row);
        };
        const std::int64_t stride = integer_at(table, "stride_bytes", row);
        take("latency_cycles", stride, false);
        // A hit in L2 is translated, so its control keeps to the same pages. One in L1 is not, and
        // lines at random would crowd some of its few sets.
        take("control_cycles", is_l1 ? cache_line_bytes : stride, !is_l1);
    }
}

Finding effect_finding(const Table& table, const RowIndices& rows) {
    const auto effects = table.numbers("effect_cycles");
    const auto strides = table.numbers("stride_bytes");
    std::vector<double> spreads;
    for (const std::size_t row : rows) {
        spreads.push_back(std::fmax(std::fmax(table.numbers("latency_spread_cycles")[row],
                                              table.numbers("control_spread_cycles")[row]),
                                    0));
    }
    const double noise = median(spreads);
    RowIndices cliffs = rows;
    std::erase_if(cliffs, [&](std::size_t row) {
        return effects[row] <=
               std::max(4 * noise, latency_tolerance.at(table.numbers("control_cycles")[row]));
    });
    const std::size_t worst =
        std::ranges::max(rows, {}, [&](std::size_t row) { return effects[row]; });
    const std::string& level = table.texts("level")[worst];
    const std::string sizes = fmt::format("{:+.1f} cycles at {}, against a noise of {:.1f}",
                                          effects[worst], size_text(strides[worst]), noise);
    return {cliffs.empty() ? "no_effect" : "aliasing",
            cliffs.empty()
                ? fmt::format("{}: no effect found in {}; the largest is {}.", level,
                              counted(rows.size(), "stride"), sizes)
                : fmt::format("{}: lines evict each other at {} from {}; the worst is {}.", level,
                              counted(cliffs.size(), "stride"), size_text(strides[cliffs.front()]),
                              sizes),
            {{"level", level},
             {"effect_cycles", effects[worst]},
             {"noise_cycles", noise},
             {"strides", distinct_values(strides, cliffs)}}};
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    require_chased(judge, table, {"latency_cycles", "control_cycles"});
    const auto control = table.numbers("control_cycles");
    std::ranges::transform(table.numbers("latency_cycles"), control,
                           table.numbers("effect_cycles").begin(), std::minus{});
    std::vector<Comparison> gains;
    for (const RowIndices& group : group_rows(table, {"level"})) {
        RowIndices rows = along(table, along(table, group, "stride_bytes", "latency_cycles"),
                                "stride_bytes", "control_cycles");
        if (!rows.empty()) {
            judge.note(effect_finding(table, rows));
        }
        for (const std::size_t row : rows) {
            gains.push_back(observed_at(table, "latency_cycles", row, control[row]));
        }
        // Wider ones may pay for translation.
        std::erase_if(
            rows, [&](std::size_t row) { return table.numbers("stride_bytes")[row] > (16 << 10); });
        hold_rows(judge, latency_standard(table.texts("level")[group.front()]), table,
                  "latency_cycles", rows);
    }
    judge.compare({"memory.aliasing.no_gain", {1, 0.15}}, CheckKind::law, gains, Bound::at_least);
}

std::vector<Column> columns() {
    std::vector<Column> all{{"level", "", Role::axis, "the cache", CellType::text},
                            {"stride_bytes", "bytes", Role::axis, "from one line to the next"}};
    add_latency(all, "latency", "of a load among lines at that stride");
    add_latency(all, "control", "among as many lines with no such pattern");
    all.push_back({"effect_cycles", "cycles", Role::derived, "the difference"});
    return all;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.values = {"latency_cycles"},
             .x = "stride_bytes",
             .panels = {"level"},
             .expected = {"control_cycles"},
             .log_x = true}};
}

Probe make_probe() {
    return {
        .name = "address_aliasing",
        .family = "memory",
        .question = "Do addresses a power of two apart evict each other from L1 or L2?",
        .reading =
            "256 lines lie at a fixed stride. The cache has room for them all, so a cliff means "
            "that the stride puts them into few sets. A flat line means that the cache hashes its "
            "addresses.",
        .parameters = {{"level", Arity::list, WordDomain{{"l1", "l2"}}, "l1,l2", "the cache"},
                       {"stride_bytes", Arity::list,
                        IntegerDomain{cache_line_bytes, std::int64_t{1} << 30}, "128..4MiB:x2",
                        "a multiple of 128"},
                       repeats_parameter(7)},
        .columns = columns(),
        .plan = plan,
        .measure = measure,
        .calibrate = calibrate,
        .explain = no_model,
        .plot =
            [](const Params&, Source) {
                return Plot{.kind = Plot::Kind::curves,
                            .values = {"latency_cycles"},
                            .x = "stride_bytes",
                            .listed = {"level", "stride_bytes", "latency_cycles", "control_cycles",
                                       "effect_cycles"},
                            .decimals = 1};
            },
        .charts = charts,
        .joining = {.between_cards = latency_between_cards},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
