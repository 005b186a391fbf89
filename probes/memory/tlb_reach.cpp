#include <fmt/format.h>

#include <bit>
#include <utility>

#include "gpuprobe/model/coalescing.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "probes/memory/chaser.hpp"
#include "probes/memory/memory_rows.hpp"

namespace gpuprobe {
namespace {

/// 512 KiB, which any L2 holds.
constexpr std::int64_t lines = 4096;
constexpr std::int64_t least_bytes = lines * cache_line_bytes;
constexpr double least_step = 0.01;

Table plan(const Device& device, const Params& params, const std::vector<Column>& columns) {
    const auto most = std::bit_floor(static_cast<std::uint64_t>(device.memory_bytes / 3));
    return every_combination(
        or_else(params, "bytes",
                sizes_between(2 * least_bytes, static_cast<std::int64_t>(most), 2)),
        columns);
}

void measure(const Params& params, Gpu& gpu, Table& table) {
    Chaser chaser(gpu);
    const std::uint32_t smid = chaser.typical_smid();
    const auto sizes = table.numbers("bytes");
    const Workspace space(Integers(sizes.begin(), sizes.end()));
    for (const std::size_t row : measuring_order(table, params)) {
        const std::int64_t bytes = integer_at(table, "bytes", row);
        if (!space.admits(table, row, bytes)) {
            continue;
        }
        const auto slot_bytes = static_cast<std::uint64_t>(bytes / lines / 8 * 8);
        // Each repeat has other lines, so the spread includes the luck of where they lie in L2.
        repeated(static_cast<int>(params.integer("repeats")), [&](std::uint32_t repeat) {
            return chaser.linked_cycles(
                {.chain = {space.address(), lines, slot_bytes, true, repeat * 7919},
                 .cache = kernels::CacheOperator::cg,
                 .smid = smid,
                 .lead_rounds = 8});
        }).store(table, "latency_cycles", row);
    }
    chaser.add_nanoseconds(table);
}

/// Of two rows or more.
Finding effect_finding(const Table& table, const RowIndices& rows) {
    const auto latency = table.numbers("latency_cycles");
    std::vector<double> spreads;
    for (const std::size_t row : rows) {
        spreads.push_back(std::fmax(table.numbers("latency_spread_cycles")[row], 0));
    }
    const double noise = median(spreads);
    const double narrowest = latency[rows.front()];
    const double least_effect = std::max(4 * noise, least_step * narrowest);
    const auto off = [&](std::size_t row) { return std::abs(latency[row] - narrowest); };
    const std::size_t furthest = std::ranges::max(rows, {}, off);
    const double effect = latency[furthest] - narrowest;
    const std::string sizes = fmt::format(
        "at {} a load differs most from the narrowest span's {:.1f} cycles, by {:+.1f} against a "
        "noise of {:.1f}.",
        size_text(table.numbers("bytes")[furthest]), narrowest, effect, noise);
    Finding finding{"no_effect",
                    "No effect found: " + sizes,
                    {{"effect_cycles", effect}, {"noise_cycles", noise}}};
    if (off(furthest) <= least_effect) {
        return finding;
    }
    const Levels found = levels_of(table, rows, least_step);
    if (found.levels.empty() || !found.levels.front().edge ||
        std::abs(found.levels.front().value - narrowest) > least_effect) {
        return {"unplaced_effect", "The rows are too few to place a step, but " + sizes,
                finding.values};
    }
    std::vector<Record> steps;
    Strings texts;
    for (const Level& level : found.levels) {
        if (level.edge) {
            const double next =
                &level == &found.levels.back() ? latency[rows.back()] : (&level + 1)->value;
            texts.push_back(fmt::format("{:+.1f} cycles from between {} and {}", next - level.value,
                                        size_text(level.edge->last_on),
                                        size_text(level.edge->first_off)));
            steps.push_back({{"step_cycles", next - level.value},
                             {"reach_bytes_min", level.edge->last_on},
                             {"reach_bytes_max", level.edge->first_off}});
        }
    }
    finding.id = "tlb_steps";
    finding.text = "Translation adds " + join(texts, ", then ") + "; " + sizes;
    finding.values.emplace_back("steps", steps);
    return finding;
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    require_chased(judge, table, {"latency_cycles"});
    const RowIndices rows = along(table, all_rows(table), "bytes", "latency_cycles");
    const auto latency = table.numbers("latency_cycles");
    std::vector<Comparison> rises;
    RowIndices compact;
    double before = missing;
    for (const std::size_t row : rows) {
        table.numbers("effect_cycles")[row] = latency[row] - latency[rows.front()];
        rises.push_back(
            observed_at(table, "latency_cycles", row, std::exchange(before, latency[row])));
        if (table.numbers("bytes")[row] <= (4 << 20)) {
            compact.push_back(row);
        }
    }
    judge.compare({"memory.tlb.never_falls", latency_tolerance}, CheckKind::law, rises,
                  Bound::at_least);
    hold_rows(judge, latency_standard("l2"), table, "latency_cycles", compact);
    const bool wide = !compact.empty() && table.numbers("bytes")[rows.back()] >= 0x1p31;
    hold_inferred(judge, {"memory.tlb.effect_cycles", {2, 0.1}, Timer::cycles, true},
                  wide ? rows.back() : 0,
                  wide ? table.numbers("effect_cycles")[rows.back()] : missing);
    if (rows.size() > 1) {
        judge.note(effect_finding(table, rows));
    }
}

std::vector<Column> columns() {
    std::vector<Column> all{
        {"bytes", "bytes", Role::axis, "the span that the lines are spread over"}};
    add_latency(all, "latency", "of a load that hits L2");
    all.insert(all.end(), {{"latency_ns", "ns", Role::measured, "the same"},
                           {"effect_cycles", "cycles", Role::derived, "above the narrowest span"}});
    return all;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.values = {"effect_cycles"}, .x = "bytes", .log_x = true}};
}

Probe make_probe() {
    return {
        .name = "tlb_reach",
        .family = "memory",
        .question = "How much memory can the TLB cover, and what does a miss cost?",
        .reading =
            "The same number of lines, 4,096, is spread ever wider. L2 holds them all at every "
            "span, so a step can only be address translation, and where it begins is the TLB's "
            "reach.",
        .parameters = {sized_parameter("bytes", {least_bytes, std::int64_t{1} << 40},
                                       "1MiB to a third of the memory", "the span"),
                       repeats_parameter(5)},
        .columns = columns(),
        .plan_for = plan,
        .measure = measure,
        .calibrate = calibrate,
        .explain = no_model,
        .plot =
            [](const Params&, Source) {
                return Plot{.kind = Plot::Kind::curves,
                            .values = {"effect_cycles"},
                            .x = "bytes",
                            .listed = {"bytes", "latency_cycles", "effect_cycles"},
                            .decimals = 1};
            },
        .charts = charts,
        .joining = {.between_cards = latency_between_cards},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
