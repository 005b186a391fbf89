#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "gpuprobe/model/padding.hpp"
#include "gpuprobe/text.hpp"
#include "probes/common/facts.hpp"
#include "probes/shared/laws.hpp"
#include "probes/shared/pattern_rows.hpp"

namespace gpuprobe {
namespace {

constexpr const char* plain = "_plain";
constexpr const char* padded = "_padded";

Lanes padded_lanes(const Table& table, std::size_t row, Access access) {
    const std::int64_t stride = std::llround(table.numbers("stride")[row]);
    const Padding padding{std::llround(table.numbers("period")[row]),
                          std::llround(table.numbers("pad")[row])};
    if ((padding.physical((warp_lanes - 1) * stride) + 1) * access.width_bytes > INT32_MAX) {
        throw bad_input(row_text(table, {"period", "pad", "stride"}, row) +
                        " reaches past the limit of 2 GiB");
    }
    return strided_lanes(stride, access.width_bytes, padding);
}

std::vector<RowPattern> patterns_of(const Table& table) {
    return {{plain,
             [strides = table.numbers("stride")](std::size_t row, Access access) {
                 return strided_lanes(std::llround(strides[row]), access.width_bytes);
             }},
            {padded, [&table](std::size_t row, Access access) {
                 return padded_lanes(table, row, access);
             }}};
}

Table plan(const Params& params, const std::vector<Column>& columns) {
    Table table = every_combination(params, columns);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        padded_lanes(table, row, access_at(table, row));
    }
    return table;
}

std::string speedup_column(Source source) {
    return source == Source::measured ? "speedup" : "predicted_speedup";
}

void fill_speedup(Table& table, Source source) {
    std::ranges::transform(costs_of(table, source, plain), costs_of(table, source, padded),
                           table.numbers(speedup_column(source)).begin(), std::divides{});
}

void label_effects(Table& table, Source source) {
    const auto before = costs_of(table, source, plain);
    const auto after = costs_of(table, source, padded);
    const auto passes = table.numbers("bank_passes_padded");
    const auto groups = table.numbers("groups_padded");
    const auto effects = table.texts("effect");
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const double saved = before[row] - after[row];
        if (saved > issue_tolerance_cycles) {
            effects[row] = passes[row] <= groups[row] ? "cured" : "improved";
        } else if (!is_missing(saved)) {
            effects[row] = saved < -issue_tolerance_cycles ? "harmed" : "unchanged";
        }
    }
}

Finding finding_of(const Table& table, const RowIndices& group, Source source,
                   const std::string& effect, const std::string& verb) {
    const auto effects = table.texts("effect");
    const auto speedups = table.numbers(speedup_column(source));
    const auto strides = table.numbers("stride");
    RowIndices rows;
    std::ranges::copy_if(group, std::back_inserter(rows),
                         [&](std::size_t row) { return effects[row] == effect; });
    const std::vector<double> affected = distinct_values(strides, rows);
    Finding finding{
        effect,
        fmt::format("{}: {} after every {} {} ", access_text(access_at(table, group[0])),
                    "pad " + cell_text(table, "pad", group[0]),
                    cell_text(table, "period", group[0]), verb),
        {{"strides", affected}}};
    for (const auto& [name, value] : record_of(table, {"op", "width", "period", "pad"}, group[0])) {
        finding.values.emplace_back(name,
                                    std::visit([](const auto& v) { return Datum(v); }, value));
    }
    if (rows.empty()) {
        finding.text += "no stride.";
        return finding;
    }
    const bool harmed = effect == "harmed";
    const auto factor = [&](std::size_t row) { return harmed ? 1 / speedups[row] : speedups[row]; };
    // Factors that differ by noise alone are equal here, so that the first stride is the one named.
    const std::size_t most = std::ranges::max(
        rows, {}, [&](std::size_t row) { return std::round(4 * std::log2(factor(row))); });
    finding.text +=
        fmt::format("{} ({}), most of all stride {}: {}x {}.", counted(affected.size(), "stride"),
                    ranges_text(affected, 12), number_text(strides[most]),
                    number_text(factor(most), 1), harmed ? "slower" : "faster");
    finding.values.emplace_back("most_affected_stride", strides[most]);
    finding.values.emplace_back("its_speedup", speedups[most]);
    return finding;
}

std::vector<Finding> explain(const Params& /*params*/, Table& table, Source source) {
    label_effects(table, source);
    const auto effects = table.texts("effect");
    std::vector<Finding> findings;
    for (const RowIndices& rows : group_rows(table, {"op", "width", "period", "pad"})) {
        const auto has = [&](const char* effect) {
            return std::ranges::any_of(rows,
                                       [&](std::size_t row) { return effects[row] == effect; });
        };
        if (has("cured") || has("improved") || has("harmed") || has("unchanged")) {
            findings.push_back(finding_of(table, rows, source, "cured", "cures"));
            if (has("improved")) {
                findings.push_back(finding_of(table, rows, source, "improved", "only eases"));
            }
            findings.push_back(finding_of(table, rows, source, "harmed", "harms"));
        }
    }
    return findings;
}

/// The one with the most values.
std::string swept_axis(const Params& params) {
    return std::ranges::max(Strings{"stride", "pad", "period"}, {},
                            [&](const std::string& axis) { return params.integers(axis).size(); });
}

std::vector<Chart> charts(const Params& params) {
    const std::string x = swept_axis(params);
    Strings panels{"op", "width", "period", "pad", "stride"};
    std::erase(panels, x);
    return {{.values = {"issue_cycles_plain", "issue_cycles_padded"},
             .x = x,
             .panels = panels,
             .residuals = {"issue_residual_cycles_plain", "issue_residual_cycles_padded"},
             .title = "issue_cycles"},
            {.values = {"speedup"}, .x = x, .expected = {"predicted_speedup"}, .log_y = true}};
}

std::vector<Fact> facts(const Result& result) {
    const Table& table = result.table;
    std::vector<Fact> rules;
    for (const auto& [effect, verb] : {std::pair("cured", "cures"), {"harmed", "harms"}}) {
        for (const Values& found : findings_called(result, effect)) {
            const double speedup = found.number("its_speedup");
            const bool gains = speedup > 1;
            double share = 0;
            for (const std::size_t row : all_rows(table)) {
                if (table.texts("effect")[row] == effect &&
                    table.numbers("speedup")[row] == speedup) {
                    share = spread_share(table, "issue_cycles_plain", row) +
                            spread_share(table, "issue_cycles_padded", row);
                }
            }
            rules.push_back(
                {Topic::rules, std::string("padding.") + verb,
                 found.chosen({"op", "width", "period", "pad", "strides", "most_affected_stride"}),
                 speedup, "speedup", speedup * share,
                 fmt::format(
                     "For a {} of {} B, pad {} at period {} {} strides {}: {} is {:.0f}x {}",
                     found.text("op"), found.text("width"), found.text("pad"), found.text("period"),
                     verb, found.text("strides"), found.text("most_affected_stride"),
                     gains ? speedup : 1 / speedup, gains ? "faster" : "slower")});
        }
    }
    return rules;
}

Probe make_probe() {
    return {
        .name = "shared_pad_effect",
        .family = "shared",
        .question = "Which strides does padding cure, and which does it harm?",
        .reading =
            "Each stride is measured plain, and with `pad` unused elements after every `period`. A "
            "speed-up above 1 is a gain. A stride is cured if it became faster and has no conflict "
            "left, and improved if it has one. Lane 0 starts at element 0; "
            "shared_padding_phase_sweep tries every other start.",
        .parameters = {op_parameter({"load", "store"}, "load"),
                       width_parameter("4"),
                       {"period", Arity::list, IntegerDomain{1, 65536}, "32",
                        "elements between two paddings"},
                       {"pad", Arity::list, IntegerDomain{0, 1024}, "1",
                        "elements of each padding"},
                       stride_parameter("1..64")},
        .columns = pattern_columns(
            {{"period", "elements", Role::axis, "between two paddings"},
             {"pad", "elements", Role::axis, "of each padding"},
             stride_column(),
             {"effect", "", Role::label, "cured, improved, unchanged or harmed", CellType::text},
             {"speedup", "ratio", Role::derived, "issue cycles, plain over padded"},
             {"predicted_speedup", "ratio", Role::predicted, "wavefronts, plain over padded"}},
            {plain, padded}),
        .plan = plan,
        .measure =
            [](const Params& params, Gpu& gpu, Table& table) {
                measure_patterns(table, patterns_of(table), gpu, params.integer("seed"));
            },
        .predict =
            [](const Params&, Table& table) {
                predict_patterns(table, patterns_of(table));
                fill_speedup(table, Source::predicted);
            },
        .calibrate =
            [](const Params&, Table& table, Judge& judge) {
                calibrate_patterns(table, {plain, padded}, judge);
                fill_speedup(table, Source::measured);
            },
        .explain = explain,
        .plot =
            [](const Params& params, Source source) {
                const Strings costs{cost_column(source, plain), cost_column(source, padded)};
                return Plot{.kind = Plot::Kind::curves,
                            .values = costs,
                            .x = swept_axis(params),
                            .listed = {"op", "width", "period", "pad", "stride", costs[0], costs[1],
                                       "effect"}};
            },
        .charts = charts,
        .facts = facts,
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
