#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

#include "gpuprobe/text.hpp"
#include "probes/warp/warp_rows.hpp"

namespace gpuprobe {
namespace {

/// A warp is favoured if it keeps this many times the mean share of those on its scheduler.
constexpr double least_favour = 1.1;

Mix mix_of(double mode, double warps) {
    using enum WarpRole;
    constexpr std::array first_warp{independent_alu, dependent_alu, shared_load, global_load};
    constexpr std::array in_turn{dependent_alu, independent_alu, shared_load, global_load};
    const auto index = static_cast<std::size_t>(mode);
    Mix mix(static_cast<std::size_t>(warps), independent_alu);
    if (index < first_warp.size()) {
        mix.front() = first_warp.at(index);
        return mix;
    }
    for (std::size_t warp = 0; warp < mix.size(); ++warp) {
        mix[warp] = in_turn.at(warp % in_turn.size());
    }
    return mix;
}

Mix mix_at(const Table& table, std::size_t row) {
    return mix_of(table.numbers("mode")[row], table.numbers("warps")[row]);
}

Table plan(const Params& params, const std::vector<Column>& columns) {
    const Integers& counts = params.integers("warps");
    const auto warps_per_mode = std::reduce(counts.begin(), counts.end());
    Table table(columns, params.integers("mode").size() * static_cast<std::size_t>(warps_per_mode));
    std::size_t row = 0;
    for (const std::int64_t mode : params.integers("mode")) {
        for (const std::int64_t warps : counts) {
            for (int warp = 0; warp < warps; ++warp, ++row) {
                table.numbers("mode")[row] = static_cast<double>(mode);
                table.numbers("warps")[row] = static_cast<double>(warps);
                table.numbers("warp")[row] = warp;
            }
        }
    }
    return table;
}

struct Fairness {
    std::size_t row = 0;  ///< the race's first
    /// Jain's, of each warp's share of its speed alone: 1 if all are alike, 1 / n if one has all.
    double index = 0;
    double least_relative = 1;
    RowIndices favoured{};  ///< none, if all are alike
};

Fairness fairness_of(const Table& table, const RowIndices& race) {
    const auto relative = table.numbers("relative_progress");
    Fairness fairness{race.front()};
    double sum = 0;
    double squares = 0;
    for (const std::size_t row : race) {
        sum += relative[row];
        squares += relative[row] * relative[row];
        fairness.least_relative = std::fmin(fairness.least_relative, relative[row]);
    }
    const auto warps = static_cast<double>(race.size());
    fairness.index = sum * sum / (warps * squares);
    for (const RowIndices& rivals : by_scheduler(table, race)) {
        double mean = 0;
        for (const std::size_t row : rivals) {
            mean += relative[row] / static_cast<double>(rivals.size());
        }
        std::ranges::copy_if(rivals, std::back_inserter(fairness.favoured),
                             [&](std::size_t row) { return relative[row] > least_favour * mean; });
    }
    return fairness;
}

std::string favoured_warps(const Table& table, const Fairness& fairness) {
    return ranges_text(distinct_values(table.numbers("warp"), fairness.favoured), SIZE_MAX);
}

std::string favoured_roles(const Table& table, const Fairness& fairness) {
    std::set<std::string> roles;
    for (const std::size_t row : fairness.favoured) {
        roles.insert(table.texts("role")[row]);
    }
    return roles.empty() ? "none" : join(Strings(roles.begin(), roles.end()), ", ");
}

Finding mode_finding(const Table& table, const std::vector<Fairness>& races) {
    Strings indices;
    std::vector<Record> records;
    for (const Fairness& race : races) {
        indices.push_back(
            fmt::format("{:.2f} at {}", race.index, cell_text(table, "warps", race.row)));
        Record& record = records.emplace_back(record_of(table, {"warps"}, race.row));
        record.insert(record.end(), {{"fairness", race.index},
                                     {"least_relative_progress", race.least_relative},
                                     {"favoured_warps", favoured_warps(table, race)},
                                     {"favoured_roles", favoured_roles(table, race)}});
    }
    const Fairness worst = std::ranges::min(races, {}, [](const Fairness& race) {
        return std::pair{race.favoured.empty(), race.index};
    });
    const std::string mode = cell_text(table, "mode", worst.row);
    const std::string who =
        worst.favoured.empty()
            ? "no scheduler favours any of its warps"
            : fmt::format("of {}, the schedulers favour {} ({})",
                          cell_text(table, "warps", worst.row), favoured_warps(table, worst),
                          favoured_roles(table, worst));
    return {"fairness",
            fmt::format("Mode {}: fairness {} warps; {}.", mode, join(indices, ", "), who),
            {{"mode", table.numbers("mode")[worst.row]}, {"races", records}}};
}

std::vector<Finding> explain(const Params& /*params*/, Table& table, Source source) {
    if (source == Source::predicted) {
        return {sharing_prediction(table)};
    }
    std::map<double, std::vector<Fairness>> by_mode;
    const std::vector<RowIndices> races = working_warps(table);
    for (const RowIndices& race : races) {
        by_mode[table.numbers("mode")[race.front()]].push_back(fairness_of(table, race));
    }
    std::vector<Finding> findings;
    std::ranges::transform(by_mode, std::back_inserter(findings),
                           [&](const auto& mode) { return mode_finding(table, mode.second); });
    std::ranges::move(role_findings(table, races), std::back_inserter(findings));
    add_varying_rows(table, findings);
    return findings;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.values = {"relative_progress"}, .x = "warp", .panels = {"mode"}}};
}

Probe make_probe() {
    const std::string modes =
        "0: all independent_alu; 1, 2, 3: warp 0 is dependent_alu, shared_load, global_load; 4: "
        "dependent_alu, independent_alu, shared_load, global_load in turn";
    return {
        .name = "warp_issue_policy_probe",
        .family = "warp",
        .question = "Does an SM share its issue slots fairly among warps, and whom does it favour?",
        .reading =
            "All warps start together and work for the same budget of cycles. Up to four have a "
            "scheduler each and do not meet. Beyond that, level bars mean fair shares. Fairness is "
            "Jain's index of each warp's share of its own speed alone: 1 if all lose alike.",
        .parameters = race_parameters({{"mode", Arity::list, IntegerDomain{0, 4}, "0..4", modes},
                                       {"warps", Arity::list, IntegerDomain{1, kernels::most_warps},
                                        "4,8,16,32", "warps in the block"}},
                                      "1000000"),
        .columns = warp_columns({{"mode", "", Role::axis, "the mix of roles"},
                                 {"warps", "", Role::axis, "in the block"}}),
        .plan = plan,
        .measure = [](const Params& params, Gpu& gpu,
                      Table& table) { measure_warps(mix_at, params, gpu, table); },
        .predict = [](const Params&, Table& table) { predict_warps(mix_at, table); },
        .calibrate = [](const Params& params, Table& table,
                        Judge& judge) { calibrate_warps(params, table, {"mode", "warps"}, judge); },
        .explain = explain,
        .plot =
            [](const Params&, Source source) {
                return Plot{
                    .kind = Plot::Kind::curves,
                    .values = {source == Source::measured ? "relative_progress" : "sharers"},
                    .x = "warp",
                    .listed = {"mode", "warps", "warp", "role", "sharers", "slot", "progress",
                               "ops_per_cycle", "slowdown"},
                    .decimals = 4};
            },
        .charts = charts,
        .joining = joining_by_role({"mode", "warps"}),
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
