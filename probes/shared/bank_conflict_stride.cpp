#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "gpuprobe/model/padding.hpp"
#include "gpuprobe/text.hpp"
#include "probes/common/facts.hpp"
#include "probes/shared/laws.hpp"
#include "probes/shared/pattern_rows.hpp"

namespace gpuprobe {
namespace {

constexpr double timer_tolerance = 0.05;

std::vector<RowPattern> patterns_of(const Table& table) {
    return {{"", [strides = table.numbers("stride")](std::size_t row, Access access) {
                 return strided_lanes(std::llround(strides[row]), access.width_bytes);
             }}};
}

void check_timers_agree(const Table& table, Judge& judge) {
    const auto issue = table.numbers("issue_cycles");
    const auto event = table.numbers("event_cycles");
    const auto issue_spread = table.numbers("issue_spread_cycles");
    const auto event_spread = table.numbers("event_spread_cycles");
    std::vector<Comparison> rows;
    double largest = missing;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        rows.push_back(
            {row, issue[row], event[row], std::fmax(issue_spread[row], event_spread[row])});
        largest = std::fmax(largest, std::abs(event[row] / issue[row] - 1));
    }
    judge.compare({"shared.timers_agree", {0, timer_tolerance}, Timer::events}, CheckKind::law,
                  rows);
    if (!is_missing(largest)) {
        judge.note(
            {"timers",
             fmt::format("CUDA events and clock64 differ by at most {:.1f}%.", 100 * largest),
             {{"largest_difference", largest}}});
    }
}

/// The strides of one access that cost least, or most.
struct Extreme {
    Access access;
    double cost = 0;
    std::vector<double> strides;
};

std::optional<Extreme> extreme_of(const Table& table, RowIndices rows,
                                  std::span<const double> costs, bool costliest) {
    const auto strides = table.numbers("stride");
    // A broadcast would always be cheapest, and hide the strides that a kernel can choose from.
    std::erase_if(rows, [&](std::size_t row) {
        return (strides[row] == 0 && !costliest) || is_missing(costs[row]);
    });
    const std::vector<double> levels = distinct_values(costs, rows);
    if (levels.empty() || levels.back() - levels.front() <= issue_tolerance_cycles) {
        return std::nullopt;
    }
    const double cost = costliest ? levels.back() : levels.front();
    std::erase_if(rows, [&](std::size_t row) {
        return std::abs(costs[row] - cost) > issue_tolerance_cycles;
    });
    return Extreme{access_at(table, rows.front()), cost, distinct_values(strides, rows)};
}

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    const std::vector<double> costs = costs_of(table, source);
    std::vector<Finding> findings;
    for (const bool costliest : {true, false}) {
        Strings parts;
        std::vector<Record> records;
        for (const RowIndices& rows : group_rows(table, {"op", "width"})) {
            const auto extreme = extreme_of(table, rows, costs, costliest);
            if (!extreme) {
                continue;
            }
            // Loads and stores mostly agree, and are then said once.
            const std::string part =
                fmt::format("{} at {} B ({})", ranges_text(extreme->strides, 4),
                            extreme->access.width_bytes, number_text(extreme->cost, 1));
            if (std::ranges::find(parts, part) == parts.end()) {
                parts.push_back(part);
            }
            records.push_back(record_of(table, {"op", "width"}, rows.front()));
            records.back().emplace_back("strides", ranges_text(extreme->strides, SIZE_MAX));
            records.back().emplace_back(cost_unit(source), extreme->cost);
        }
        if (!parts.empty()) {
            findings.push_back(
                {costliest ? "costliest_strides" : "cheapest_strides",
                 fmt::format("{} (in {}): {}.",
                             costliest ? "Costliest strides" : "Cheapest strides above 0",
                             cost_unit(source), join(parts, "; ")),
                 {{"accesses", records}}});
        }
    }
    const auto known = std::ranges::count_if(costs, std::not_fn(is_missing));
    if (findings.empty() && known == std::ssize(costs) && params.integers("stride").size() > 1) {
        findings.push_back({"no_effect", "No effect found: these strides all cost the same."});
    }
    return findings;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.values = {"issue_cycles"},
             .x = "stride",
             .panels = {"op"},
             .residuals = {"issue_residual_cycles"}},
            {.values = {"latency_cycles"},
             .x = "stride",
             .residuals = {"latency_residual_cycles"},
             .only = "op=load"}};
}

Fact term_of(const Values& law, const std::string& id, const char* term, std::string text = "") {
    return {Topic::banks,     "shared." + id, law.chosen({"op", "width"}),
            law.number(term), "cycles",       law.number("largest_residual_cycles"),
            std::move(text)};
}

/// A law whose points did not tell G from the rest holds only for the G that they had.
void add_latency_law(const Values& law, std::vector<Fact>& facts) {
    const bool has_groups = !is_missing(law.number("groups"));
    const double only_groups = law.number("only_groups");
    if (!has_groups && is_missing(only_groups)) {
        return;
    }
    const bool is_bound = !has_groups && law.number("width") > word_bytes;
    const std::string text =
        fmt::format("{} B takes {} + {} W{}{}{}", law.text("width"), law.text("constant"),
                    law.text("bank_passes"), has_groups ? " + " + law.text("groups") + " G" : "",
                    facts.empty() ? " cycles for W bank passes in G groups of lanes" : "",
                    is_bound ? " at G = " + law.text("only_groups") : "");
    for (Fact fact : {term_of(law, "latency.constant", "constant"),
                      term_of(law, "latency.per_bank_pass", "bank_passes", text),
                      term_of(law, "latency.per_group", "groups")}) {
        if (is_bound) {
            fact.conditions.emplace_back("groups", only_groups);
        }
        facts.push_back(std::move(fact));
    }
}

std::vector<Fact> facts(const Result& result) {
    std::vector<Fact> facts;
    for (const Values& finding : findings_called(result, "latency_law")) {
        for (const Values& law : finding.records("laws")) {
            add_latency_law(law, facts);
        }
    }
    for (const Values& finding : findings_called(result, "issue_law")) {
        for (const Values& law : finding.records("laws")) {
            const bool is_usual = law.text("op") == "load" && law.number("width") == 4;
            facts.push_back(term_of(law, "issue.constant", "constant"));
            facts.push_back(
                term_of(law, "issue.per_wavefront", "wavefronts",
                        is_usual ? "a wavefront costs " + law.text("wavefronts", 2) : ""));
        }
    }
    return facts;
}

Probe make_probe() {
    std::vector<Column> columns = pattern_columns({stride_column()}, {""});
    std::ranges::copy(timing_columns(Quantity::event), std::back_inserter(columns));
    return {
        .name = "shared_bank_conflict_stride",
        .family = "shared",
        .question = "What does a stride cost in shared memory, and does the instrument read true?",
        .reading =
            "Lane l accesses element l x stride. Odd strides spread over all banks; each factor of "
            "two in the stride doubles the cost, up to 32 cycles. Stride 0 is a broadcast. The "
            "curve is known in advance, which is why this probe calibrates the others.",
        .parameters = {op_parameter({"load", "store"}, "load,store"), width_parameter("4,8,16"),
                       stride_parameter("0..64")},
        .columns = columns,
        .plan = every_combination,
        .measure =
            [](const Params& params, Gpu& gpu, Table& table) {
                measure_patterns(table, patterns_of(table), gpu, params.integer("seed"));
            },
        .predict = [](const Params&, Table& table) { predict_patterns(table, patterns_of(table)); },
        .calibrate =
            [](const Params&, Table& table, Judge& judge) {
                calibrate_patterns(table, {""}, judge);
                check_timers_agree(table, judge);
            },
        .explain = explain,
        .plot =
            [](const Params&, Source source) {
                return Plot{.kind = Plot::Kind::curves,
                            .values = {cost_column(source)},
                            .x = "stride",
                            .listed = {"op", "width", "stride", "wavefronts", "latency_cycles",
                                       "issue_cycles", "event_cycles"}};
            },
        .charts = charts,
        .facts = facts,
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
