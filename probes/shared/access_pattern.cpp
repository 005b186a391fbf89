#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/lanes.hpp"
#include "core/text.hpp"
#include "probes/shared/laws.hpp"
#include "probes/shared/pattern_rows.hpp"

namespace gpuprobe {
namespace {

bool uses_ldmatrix(const Params& params) {
    const Words& ops = params.words("op");
    return std::ranges::find(ops, name_of(Op::ldmatrix)) != ops.end();
}

/// Contiguous, a broadcast, conflicts of rising degree, pairs of lanes alike, and half a warp.
std::string example_lanes(const Params& params) {
    const std::int64_t width = std::ranges::max(params.integers("width"));
    const auto strided = [&](std::int64_t stride, std::int64_t lanes) {
        return fmt::format("0..{}:{}", (lanes - 1) * stride * width, stride * width);
    };
    Words pairs;
    for (std::int64_t pair = 0; pair < warp_lanes / 2; ++pair) {
        pairs.push_back(fmt::format("{}*2", pair * width));
    }
    Words patterns{strided(1, 32), "0*32",          strided(2, 32),  strided(4, 32),
                   strided(8, 32), strided(32, 32), strided(33, 32), join(pairs, ",")};
    if (!uses_ldmatrix(params)) {
        patterns.push_back(strided(32, 16) + ",null*16");
    }
    return join(patterns, ";");
}

const Lanes& lanes_at(const Params& params, const Table& table, std::size_t row, Access access) {
    const Patterns& patterns = params.patterns("lanes");
    const auto index = static_cast<std::size_t>(table.numbers("pattern")[row]);
    if (index >= patterns.size()) {
        throw bad_input(fmt::format("lanes has no pattern {}", index));
    }
    int lane = 0;
    for (const std::int32_t offset : patterns[index]) {
        if (offset == idle_lane && access.op == Op::ldmatrix) {
            throw bad_input(fmt::format(
                "lanes: pattern {}: lane {} is idle, but every lane takes part in ldmatrix", index,
                lane));
        }
        if (offset != idle_lane && offset % access.width_bytes != 0) {
            throw bad_input(
                fmt::format("lanes: pattern {}: the offset {} of lane {} is misaligned; "
                            "it must be a multiple of the width, {}",
                            index, offset, lane, access.width_bytes));
        }
        ++lane;
    }
    return patterns[index];
}

std::vector<RowPattern> patterns_of(const Params& params, const Table& table) {
    return {
        {"", [&](std::size_t row, Access access) { return lanes_at(params, table, row, access); }}};
}

Table plan(const Params& params, const std::vector<Column>& columns) {
    Table table = every_combination(params, columns);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        lanes_at(params, table, row, access_at(table, row));
    }
    return table;
}

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    const auto labels = table.texts("lanes");
    for (std::size_t row = 0; row < table.rows(); ++row) {
        labels[row] = lanes_text(lanes_at(params, table, row, access_at(table, row)));
    }
    const auto costs = costs_of(table, source);
    const auto groups = table.numbers("groups");
    const auto patterns = table.numbers("pattern");
    std::vector<Finding> findings;
    for (Rows rows : group_rows(table, {"op", "width"})) {
        const Access access = access_at(table, rows.front());
        std::erase_if(rows, [&](std::size_t row) { return is_missing(costs[row]); });
        if (rows.empty()) {
            continue;
        }
        const std::size_t judged = rows.size();
        std::erase_if(rows, [&](std::size_t row) {
            return costs[row] <= groups[row] + issue_tolerance_cycles;
        });
        const std::vector<double> costly = distinct_values(patterns, rows);
        std::string text =
            fmt::format("{}: {} of {} cost more than a cycle a group", access_text(access),
                        rows.size(), counted(judged, "pattern"));
        if (!rows.empty()) {
            const std::size_t worst =
                std::ranges::max(rows, {}, [&](std::size_t row) { return std::round(costs[row]); });
            text += fmt::format(" ({}), pattern {} most: {} {}", ranges_text(costly),
                                number_text(patterns[worst]), number_text(costs[worst], 1),
                                cost_unit(source));
        }
        findings.push_back({"conflicts",
                            text + ".",
                            {{"op", name_of(access.op)},
                             {"width", static_cast<double>(access.width_bytes)},
                             {"patterns", costly}}});
    }
    return findings;
}

Probe make_probe() {
    Parameter width = width_parameter("4, or 16 for ldmatrix");
    width.default_from = [](const Params& params) -> std::string {
        return uses_ldmatrix(params) ? "16" : "4";
    };
    return {
        .name = "shared_access_pattern",
        .family = "shared",
        .question = "What do my own access patterns cost?",
        .reading =
            "A pattern gives each lane's byte offset; for ldmatrix (.x4) that is the address of a "
            "row of 16 bytes. It is free of conflicts when its wavefronts equal its groups. Read "
            "issue_cycles for a kernel that is bound by throughput, and latency_cycles for one "
            "that waits on each load.",
        .parameters = {op_parameter({"load", "store", "ldmatrix"}, "load"),
                       width,
                       {"lanes", Arity::list, PatternDomain{}, "a few typical patterns",
                        "the patterns", example_lanes}},
        .columns = pattern_columns(
            {{"pattern", "index", Role::axis, "its place in lanes, from 0"},
             {"lanes", "bytes", Role::label, "its offsets, as --set takes them", CellType::text}},
            {""}),
        .plan = plan,
        .measure =
            [](const Params& params, Gpu& gpu, Table& table) {
                measure_patterns(table, patterns_of(params, table), gpu, params.integer("seed"));
            },
        .predict = [](const Params& params,
                      Table& table) { predict_patterns(table, patterns_of(params, table)); },
        .calibrate = [](const Params&, Table& table,
                        Judge& judge) { calibrate_patterns(table, {""}, judge); },
        .explain = explain,
        .plot =
            [](const Params&, Source source) {
                return Plot{.kind = Plot::Kind::listing,
                            .values = {cost_column(source)},
                            .listed = {"op", "width", "pattern", "wavefronts", "latency_cycles",
                                       "issue_cycles", "lanes"}};
            },
        .joining = {.columns = {"op", "width", "lanes"}},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
