#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"
#include "probes/warp/warp_rows.hpp"

namespace gpuprobe {
namespace {

/// In the second, warps w and w + 4 share a scheduler and never a role.
constexpr const char* default_roles =
    "independent_alu+dependent_alu+shared_load+global_load,"
    "independent_alu+dependent_alu+shared_load+global_load+"
    "dependent_alu+shared_load+global_load+independent_alu";

/// Rates that all lie this close together do not differ.
constexpr double alike = 0.02;

/// Each rotation moves every role on by one warp.
Mix mix_at(const Table& table, std::size_t row) {
    Mix mix = parse_mix(table.texts("roles")[row]);
    const auto rotation = static_cast<std::ptrdiff_t>(table.numbers("rotation")[row]);
    if (rotation >= std::ssize(mix)) {
        throw bad_input(fmt::format("rows[{}]: there is no rotation {} of {}", row, rotation,
                                    counted(mix.size(), "warp")));
    }
    std::ranges::rotate(mix, mix.end() - rotation);
    return mix;
}

/// Rotation by rotation, so that the first rows show every mix as it was written.
Table plan(const Params& params, const std::vector<Column>& columns) {
    const Strings& mixes = params.words("roles");
    std::vector<std::size_t> sizes;
    std::size_t rows = 0;
    for (const std::string& text : mixes) {
        const std::size_t size = sizes.emplace_back(parse_mix(text).size());
        rows += size * size;
    }
    if (rows > most_rows) {
        throw bad_input("these mixes and their rotations are past the limit of " +
                        counted(most_rows, "row") + "; split them");
    }
    Table table(columns, rows);
    std::size_t row = 0;
    for (std::size_t rotation = 0; row < rows; ++rotation) {
        for (std::size_t mix = 0; mix < mixes.size(); ++mix) {
            for (std::size_t warp = 0; rotation < sizes[mix] && warp < sizes[mix]; ++warp, ++row) {
                table.texts("roles")[row] = mixes[mix];
                table.numbers("rotation")[row] = static_cast<double>(rotation);
                table.numbers("warp")[row] = static_cast<double>(warp);
            }
        }
    }
    return table;
}

void predict(const Params& params, Table& table) {
    predict_warps(mix_at, table);
    const Strings& mixes = params.words("roles");
    for (const RowIndices& rows : group_rows(table, {"roles"})) {
        const auto place = std::ranges::find(mixes, table.texts("roles")[rows.front()]);
        for (const std::size_t row : rows) {
            table.numbers("mix")[row] =
                place == mixes.end() ? missing : static_cast<double>(place - mixes.begin());
        }
    }
}

void calibrate(const Params& params, Table& table, Judge& judge) {
    calibrate_warps(params, table, {"roles"}, judge);
    std::vector<Comparison> ends;
    for (const std::size_t row : rows_with(table, {"progress"})) {
        const Series& curve = table.series("progress_curve")[row];
        const bool rises = !curve.empty() && std::ranges::is_sorted(curve);
        ends.push_back({row, table.numbers("progress")[row], rises ? curve.back() : -1});
        table.numbers("alone_progress")[row] =
            std::round(table.numbers("alone_ops_per_cycle")[row] *
                       static_cast<double>(params.integer("budget")));
    }
    if (!ends.empty()) {
        judge.compare({"warp.curve_rises_to_progress", {}}, CheckKind::law, ends);
    }
}

/// The share of the variance of the rates that lies between the groups of rows alike in `column`.
double variance_explained(const Table& table, const RowIndices& rows, const std::string& column) {
    const auto rates = table.numbers("ops_per_cycle");
    std::map<std::string, std::pair<double, double>> sums_and_counts;
    double mean = 0;
    for (const std::size_t row : rows) {
        auto& [sum, count] = sums_and_counts[cell_text(table, column, row)];
        sum += rates[row];
        ++count;
        mean += rates[row] / static_cast<double>(rows.size());
    }
    double between = 0;
    for (const auto& [name, group] : sums_and_counts) {
        between += group.second * std::pow(group.first / group.second - mean, 2);
    }
    double total = 0;
    for (const std::size_t row : rows) {
        total += std::pow(rates[row] - mean, 2);
    }
    return total > 0 ? between / total : 0;
}

/// Over all rotations each warp plays every role equally often, so the two do not confound.
Finding role_or_position(const Table& table, const RowIndices& rows) {
    const std::vector<double> rates = distinct_values(table.numbers("ops_per_cycle"), rows);
    double noise = alike * rates.back();
    for (const std::size_t row : rows) {
        noise = std::fmax(noise, 2 * table.numbers("ops_per_cycle_spread")[row]);
    }
    const bool differ = rates.back() - rates.front() > noise;
    const double role = differ ? variance_explained(table, rows, "role") : missing;
    const double position = differ ? variance_explained(table, rows, "warp") : missing;
    std::string follows = "nothing";
    std::string text =
        "no effect found; the working warps progress alike, within 2% or twice the spread of their "
        "repeats";
    if (differ) {
        follows = std::max(role, position) < 0.5 ? "neither" : "position";
        follows = role >= 0.5 ? "role" : follows;
        text = fmt::format(
            "progress follows {}; the role explains {:.0f}% of its variance, the position {:.0f}%",
            follows == "neither" ? "neither role nor position" : "the " + follows, 100 * role,
            100 * position);
    }
    return {"role_or_position",
            fmt::format("Mix {}: {}.", cell_text(table, "mix", rows.front()), text),
            {{"roles", table.texts("roles")[rows.front()]},
             {"follows", follows},
             {"role_share", role},
             {"position_share", position}}};
}

std::vector<Finding> explain(const Params& /*params*/, Table& table, Source source) {
    if (source == Source::predicted) {
        return {sharing_prediction(table)};
    }
    std::map<std::string, std::vector<RowIndices>> rotations;
    const std::vector<RowIndices> races = working_warps(table);
    for (const RowIndices& race : races) {
        rotations[table.texts("roles")[race.front()]].push_back(race);
    }
    std::vector<Finding> findings = role_findings(table, races);
    for (const RowIndices& all : group_rows(table, {"roles"})) {
        const std::string& roles = table.texts("roles")[all.front()];
        RowIndices rows;
        for (const RowIndices& race : rotations[roles]) {
            rows.insert(rows.end(), race.begin(), race.end());
        }
        if (rotations[roles].size() == parse_mix(roles).size() && rows.size() > 1) {
            findings.insert(findings.end() - 1, role_or_position(table, rows));
        }
    }
    add_varying_rows(table, findings);
    return findings;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.kind = Chart::Kind::timelines,
             .values = {"progress_curve"},
             .y = "alone_progress",
             .panels = {"roles"},
             .marks = "role",
             .only = "rotation=0",
             .title = "Progress in the first rotation"}};
}

Probe make_probe() {
    return {
        .name = "warp_progress_divergence",
        .family = "warp",
        .question = "When warps do unlike work, who falls behind, and is it the work or the place?",
        .reading =
            "Each mix is raced in every rotation over its warps, and each role alone as the "
            "reference. A curve is the warp's progress over the budget; it would reach the top at "
            "the role's speed alone. Warps four apart share a scheduler.",
        .parameters = race_parameters(
            {{"roles", Arity::list,
              SyntaxDomain{"a mix of up to 32 warps, such as 'independent_alu*3+global_load'",
                           [](std::string_view text) { return mix_text(parse_mix(text)); }},
              default_roles,
              "independent_alu, dependent_alu, shared_load, shared_conflict, global_load or idle "
              "for each warp"}},
            "1000000"),
        .columns = joined(
            {warp_columns({{"roles", "", Role::axis, "the mix", CellType::text},
                           {"mix", "", Role::label, "its place in the parameter, from 0"},
                           {"rotation", "warps", Role::axis, "how far the roles have moved on"}}),
             {{"alone_progress", "operations", Role::derived, "what the role would finish alone"},
              {"progress_curve", "operations", Role::measured,
               "finished within 1/32, 2/32 ... of the budget", CellType::series}}}),
        .plan = plan,
        .measure = [](const Params& params, Gpu& gpu,
                      Table& table) { measure_warps(mix_at, params, gpu, table); },
        .predict = predict,
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source source) {
                return Plot{.kind = Plot::Kind::listing,
                            .values = {"alone_progress"},
                            .listed = source == Source::measured
                                          ? Strings{"mix", "rotation", "warp", "role",
                                                    "progress_curve", "ops_per_cycle", "slowdown"}
                                          : Strings{"mix", "rotation", "warp", "role", "sharers"},
                            .decimals = 4,
                            .full_height = "alone_progress"};
            },
        .charts = charts,
        .joining = joining_by_role({"roles", "rotation"}),
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
