#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "gpuprobe/lanes.hpp"
#include "gpuprobe/text.hpp"
#include "model/bank_picture.hpp"
#include "probes/shared/given_patterns.hpp"
#include "probes/shared/laws.hpp"
#include "probes/shared/pattern_rows.hpp"

namespace gpuprobe {
namespace {

std::size_t pattern_at(const Table& table, std::size_t row) {
    return static_cast<std::size_t>(table.numbers("pattern")[row]);
}

std::vector<RowPattern> patterns_of(const Params& params, const Table& table) {
    return {{"", [given = GivenPatterns(params), &table](std::size_t row, Access access) {
                 return given.lanes(pattern_at(table, row), access);
             }}};
}

Table plan(const Params& params, const std::vector<Column>& columns) {
    const GivenPatterns given(params);
    Integers places(given.count());
    std::iota(places.begin(), places.end(), 0);
    const Params axes{
        {*params.find("op"), *params.find("width"), {"pattern", Arity::list, places}}};
    Table table = every_combination(axes, columns);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        std::ignore = given.lanes(pattern_at(table, row), access_at(table, row));
    }
    return table;
}

void fill_labels(const Params& params, Table& table) {
    const GivenPatterns given(params);
    const auto lanes = table.texts("lanes");
    const auto indices = table.texts("index");
    const auto steps = table.numbers("step");
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const std::size_t pattern = pattern_at(table, row);
        lanes[row] = lanes_text(given.lanes(pattern, access_at(table, row)));
        std::tie(indices[row], steps[row]) = given.origin(pattern);
    }
}

/// The pattern that is furthest above its groups. A stored table may lack what that takes.
Stacks picture_of(const Table& table) {
    for (const char* name : {"op", "width", "pattern", "lanes", "wavefronts", "groups"}) {
        if (table.find(name) == nullptr || table.rows() == 0) {
            return {};
        }
    }
    try {
        const auto excess = [&](std::size_t row) {
            return table.numbers("wavefronts")[row] - table.numbers("groups")[row];
        };
        const std::size_t row = std::ranges::max(all_rows(table), {}, excess);
        Stacks picture = lanes_over_banks(access_at(table, row),
                                          parse_patterns(table.texts("lanes")[row]).front());
        if (table.rows() > 1) {
            picture.caption =
                "Pattern " + cell_text(table, "pattern", row) + ", " + picture.caption;
        }
        return picture;
    } catch (const std::exception&) {
        return {};
    }
}

Plot plot(const Params& params, Source source) {
    Strings listed{"op",           "width", "pattern", "wavefronts", "latency_cycles",
                   "issue_cycles", "lanes"};
    if (params.find("index") != nullptr) {
        listed.insert(listed.erase(listed.begin() + 2), {"index", "step"});
    }
    return {.kind = Plot::Kind::listing,
            .values = {cost_column(source)},
            .listed = listed,
            .stacks = picture_of};
}

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    fill_labels(params, table);
    const auto costs = costs_of(table, source);
    const auto groups = table.numbers("groups");
    const auto patterns = table.numbers("pattern");
    std::vector<Finding> findings;
    for (RowIndices rows : group_rows(table, {"op", "width"})) {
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

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.kind = Chart::Kind::bars,
             .values = {"issue_cycles"},
             .panels = {"op", "width"},
             .expected = {"wavefronts"}},
            {.kind = Chart::Kind::bars,
             .values = {"latency_cycles"},
             .panels = {"op", "width"},
             .residuals = {"latency_residual_cycles"},
             .only = "op=load"}};
}

Probe make_probe() {
    return {
        .name = "shared_access_pattern",
        .family = "shared",
        .question = "What do my own access patterns cost?",
        .reading =
            "A pattern gives each lane's byte offset (lanes) or element (index); for ldmatrix and "
            "stmatrix (.x4) that is the address of a row of 16 bytes. It is free of conflicts when "
            "its wavefronts equal its groups. Read issue_cycles for a kernel that is bound by "
            "throughput, and latency_cycles for one that waits on each load.",
        .parameters = GivenPatterns::parameters(),
        .columns = pattern_columns(
            {{"pattern", "index", Role::axis,
              "its place in lanes, or among the steps of each index, from 0"},
             {"lanes", "bytes", Role::label, "its offsets, as --set takes them", CellType::text},
             {"index", "elements", Role::label, "the expression that gave it, if one did",
              CellType::text},
             {"step", "", Role::label, "the value of i in that expression"}},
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
        .plot = plot,
        .charts = charts,
        .joining = {.columns = {"op", "width", "lanes"}},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
