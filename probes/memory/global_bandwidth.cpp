#include <fmt/format.h>

#include "gpuprobe/text.hpp"
#include "probes/common/facts.hpp"
#include "probes/memory/bandwidth_measure.hpp"
#include "probes/memory/memory_rows.hpp"

namespace gpuprobe {
namespace {

constexpr double relative_tolerance = 0.03;

/// L1 writes through, and a copy within an SM is nothing but its read and its write.
bool applies(const std::string& level, const std::string& op) {
    return op == "read" || (level != "l1" && (op == "write" || level != "shared"));
}

Table plan(const Params& params, const std::vector<Column>& columns) {
    Strings levels;
    Strings ops;
    for (const std::string& level : params.words("level")) {
        for (const std::string& op : params.words("op")) {
            if (applies(level, op)) {
                levels.push_back(level);
                ops.push_back(op);
            }
        }
    }
    if (ops.empty()) {
        throw bad_input(
            "no op applies to those levels: l1 is only read, and shared read or written");
    }
    Table table(columns, ops.size());
    std::ranges::copy(levels, table.texts("level").begin());
    std::ranges::copy(ops, table.texts("op").begin());
    return table;
}

void hold_to_baseline(const Params& params, const Table& table, std::size_t row, Judge& judge) {
    const std::string& level = table.texts("level")[row];
    const bool in_sm = level == "shared" || level == "l1";
    const std::string column = in_sm ? "bytes_per_cycle_per_sm" : "gb_per_s";
    const double spread_share =
        table.numbers("spread_gb_per_s")[row] / table.numbers("gb_per_s")[row];
    const double figure = table.numbers(column)[row];
    const Standard standard{fmt::format("memory.{}.{}_{}", level, table.texts("op")[row], column),
                            {0, relative_tolerance},
                            Timer::events,
                            !in_sm};
    const double bytes = table.numbers("buffer_bytes")[row];
    const bool is_small =
        level == "dram" &&
        bytes < static_cast<double>(full_buffer_bytes(judge.device().value_or(Device{})));
    if (!is_small) {
        judge.hold_to_baseline(
            {standard, {"constant"}, {{row, {{1, 0, 0}, figure}, figure * spread_share}}},
            baseline_is_required(params));
        return;
    }
    if (baseline_is_required(params)) {
        judge.skip(standard.id + ".baseline",
                   "too little memory was free for buffers of full size");
    }
    if (judge.notes().empty()) {
        judge.note({"smaller_buffers",
                    "Little memory was free, so DRAM was measured with buffers of " +
                        size_text(bytes) + ". Shorter launches read a few percent low.",
                    {{"buffer_bytes", bytes}}});
    }
}

void calibrate(const Params& params, Table& table, Judge& judge) {
    const auto rates = table.numbers("gb_per_s");
    const auto levels = table.texts("level");
    const auto ops = table.texts("op");
    std::vector<Comparison> limits;
    std::vector<Comparison> runtimes;
    std::vector<Comparison> nearer;
    for (const std::size_t row : all_rows(table)) {
        table.numbers("share_of_limit")[row] = rates[row] / table.numbers("limit_gb_per_s")[row];
        const auto against = [&](double expected) {
            return observed_at(table, "gb_per_s", row, expected);
        };
        // What an SM can take rests on the clock, which may have been higher between two looks.
        const double sm_limit = (1 + most_clock_drift) * most_bytes_per_cycle * rates[row] /
                                table.numbers("bytes_per_cycle_per_sm")[row];
        const double pins = levels[row] == "dram" ? table.numbers("limit_gb_per_s")[row] : missing;
        // Even one time that beats the limit is wrong, whatever the others were.
        limits.push_back({row, std::fmin(pins, sm_limit), rates[row]});
        runtimes.push_back(against(table.numbers("runtime_gb_per_s")[row]));
        for (const std::size_t other : all_rows(table)) {
            if (levels[other] == "dram" && levels[row] != "dram" && ops[other] == "read" &&
                ops[row] == "read") {
                nearer.push_back(against(rates[other]));
            }
        }
        hold_to_baseline(params, table, row, judge);
        if (levels[row] == "dram" && ops[row] != "read") {
            require_figures(judge, "memory", table, {"runtime_gb_per_s"}, {row});
        }
    }
    require_figures(judge, "memory", table, {"gb_per_s", "bytes_per_cycle_per_sm"},
                    all_rows(table));
    judge.compare({"memory.bandwidth.limit", {0, 0.01}, Timer::events}, CheckKind::law, limits,
                  Bound::at_most);
    judge.compare({"memory.bandwidth.keeps_up", {0, 0.1}, Timer::events}, CheckKind::law, runtimes,
                  Bound::at_least);
    judge.compare({"memory.bandwidth.caches_beat_dram", {0, 0.1}, Timer::events}, CheckKind::law,
                  nearer, Bound::at_least);
}

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    std::vector<Finding> findings = no_model(params, table, source);
    if (source == Source::predicted) {
        return findings;
    }
    for (const RowIndices& rows : group_rows(table, {"level"})) {
        Finding finding{"bandwidth", "", {{"level", table.texts("level")[rows.front()]}}};
        Strings texts;
        for (const std::size_t row : rows) {
            const std::string& op = table.texts("op")[row];
            const double rate = table.numbers("gb_per_s")[row];
            const double share = table.numbers("share_of_limit")[row];
            const double runtime = table.numbers("runtime_gb_per_s")[row];
            if (is_missing(rate)) {
                continue;
            }
            std::string& text = texts.emplace_back(fmt::format("{} {:.0f} GB/s", op, rate));
            text += is_missing(share) ? "" : fmt::format(", {:.1f}% of the limit", 100 * share);
            text += is_missing(runtime)
                        ? ""
                        : fmt::format(", {:+.1f}% on {}", 100 * (rate / runtime - 1),
                                      op == "copy" ? "cudaMemcpy" : "cudaMemset");
            finding.values.emplace_back(op + "_gb_per_s", rate);
        }
        if (!texts.empty()) {
            finding.text = table.texts("level")[rows.front()] + ": " + join(texts, "; ") + ".";
            findings.insert(findings.begin(), std::move(finding));
        }
    }
    return findings;
}

std::vector<Column> columns() {
    std::vector<Column> all{
        {"level", "", Role::axis, "where the data lives", CellType::text},
        {"op", "", Role::axis, "a copy counts both directions", CellType::text}};
    add_rate(all, "", "of the whole GPU", relative_tolerance);
    add_rate(all, "runtime_", "dram: of cudaMemset for write, and of cudaMemcpy for copy",
             relative_tolerance);
    all.insert(all.end(),
               {{"limit_gb_per_s", "GB/s", Role::measured,
                 "DRAM's pin rate, or 128 bytes a cycle from each SM; L2's is not known"},
                {"share_of_limit", "", Role::derived, "gb_per_s over that"},
                {"bytes_per_cycle_per_sm", "bytes", Role::measured, "gb_per_s by the SM's clock"},
                {"buffer_bytes", "bytes", Role::measured, "that the launch goes over"},
                {"shape", "", Role::measured,
                 "the fastest launch: a block's threads, and each one's bytes", CellType::text}});
    return all;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.kind = Chart::Kind::bars, .values = {"gb_per_s"}, .expected = {"limit_gb_per_s"}}};
}

std::vector<Fact> facts(const Result& result) {
    const Table& table = result.table;
    std::vector<Fact> facts;
    for (const std::size_t row : all_rows(table)) {
        const std::string& level = table.texts("level")[row];
        const std::string& op = table.texts("op")[row];
        const std::string text =
            fmt::format("{} {} {:.0f} GB/s", level, op, table.numbers("gb_per_s")[row]);
        facts.push_back(fact_at(Topic::bandwidth, "bandwidth", table, "gb_per_s", row,
                                {"level", "op"},
                                level == "dram" || (op == "read" && level != "l1") ? text : ""));
    }
    std::ranges::reverse(facts);
    return facts;
}

Probe make_probe() {
    return {
        .name = "global_bandwidth",
        .family = "memory",
        .question = "How many bytes a second do shared memory, L1, L2 and DRAM deliver?",
        .reading =
            "Each row is the fastest of several shapes of launch, with 16 bytes a lane and data "
            "that nothing can compress. It is the ceiling for a kernel that is bound by that "
            "level.",
        .parameters = {{"level", Arity::list, WordDomain{{"shared", "l1", "l2", "dram"}},
                        "shared,l1,l2,dram", "where the data lives"},
                       {"op", Arity::list, WordDomain{{"read", "write", "copy"}}, "read,write,copy",
                        "for each level, those that apply"},
                       baseline_parameter()},
        .columns = columns(),
        .plan = plan,
        .measure = measure_bandwidth,
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source) {
                return Plot{.values = {"gb_per_s"},
                            .listed = {"level", "op", "gb_per_s", "limit_gb_per_s",
                                       "runtime_gb_per_s", "shape"},
                            .decimals = 0};
            },
        .charts = charts,
        .facts = facts,
        .joining = {.between_cards =
                        [](const Table& table, std::size_t row) {
                            return table.texts("level")[row] == "l2" ? 0.15 : 0.04;
                        }},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
