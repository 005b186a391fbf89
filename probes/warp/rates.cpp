#include "probes/warp/rates.hpp"

#include <algorithm>
#include <cmath>

#include "gpuprobe/text.hpp"

namespace gpuprobe {

std::vector<Column> rate_columns(const std::string& name, const std::string& help, Better better) {
    const std::string unit = "operations a cycle";
    return {
        {.name = name,
         .unit = unit,
         .role = Role::measured,
         .help = help,
         .better = better,
         .relative_tolerance = 0.05,
         .spread = name + "_spread"},
        {name + "_spread", unit, Role::measured, "the range of the middle half of the repeats"}};
}

std::vector<Column> sample_columns() {
    return {{"samples", "", Role::measured, "undisturbed repeats; under 3, the row has no figures"},
            {"interrupted", "", Role::measured, "repeats that another process spoiled"}};
}

std::vector<Column> joined(const std::vector<std::vector<Column>>& lists) {
    std::vector<Column> columns;
    for (const std::vector<Column>& list : lists) {
        columns.insert(columns.end(), list.begin(), list.end());
    }
    return columns;
}

void store_samples(Table& table, std::size_t row, const std::vector<const RaceOutcome*>& races) {
    const RaceOutcome* fewest = std::ranges::min(races, {}, &RaceOutcome::samples);
    table.numbers("samples")[row] = fewest->samples;
    table.numbers("interrupted")[row] = fewest->interrupted;
}

void name_gaps(const Table& table, const RowIndices& measured, Judge& judge) {
    const auto samples = table.numbers("samples");
    std::size_t interrupted = 0;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        interrupted += samples[row] < least_repeats ? 1 : 0;
    }
    const auto sampled = static_cast<std::size_t>(std::ranges::count_if(
        measured, [&](std::size_t row) { return samples[row] >= least_repeats; }));
    judge.lacks("health.interrupted", interrupted,
                "another process kept interrupting, and a smaller budget may fit between its "
                "turns; rows left null");
    judge.lacks("warp.complete", table.rows() - interrupted - sampled);
}

void add_varying_rows(const Table& table, std::vector<Finding>& findings) {
    const Column& column = table.column("ops_per_cycle");
    const auto rates = table.numbers(column.name);
    const auto spreads = table.numbers(column.spread);
    RowIndices rows = rows_with(table, {column.name, column.spread});
    std::erase_if(rows, [&](std::size_t row) {
        return spreads[row] <= std::fmax(column.tolerance, column.relative_tolerance * rates[row]);
    });
    if (rows.empty()) {
        return;
    }
    const std::size_t worst = std::ranges::max(
        rows, {}, [&](std::size_t r) { return spreads[r] / std::fmax(rates[r], 1e-9); });
    findings.insert(
        findings.begin(),
        {"varying_rows",
         "The rate varies between repeats in " + counted(rows.size(), "row") + ", most by " +
             rate_text(spreads[worst]) + " at " + rate_text(rates[worst]) +
             " a cycle. The figures are those of one typical repeat.",
         {{"rows", std::vector<double>(rows.begin(), rows.end())}}});
}

Curve constant_curve(const std::string& id) {
    Curve curve;
    curve.standard.id = id;
    curve.terms = {"constant"};
    return curve;
}

void hold_cycles_per_op(const Table& table, const std::string& id,
                        const std::vector<std::pair<std::size_t, std::string>>& rates,
                        Judge& judge) {
    Curve curve = constant_curve(id);
    curve.standard.tolerance.relative = 0.02;  // the least that a baseline made of it allows
    for (const auto& [row, column] : rates) {
        const double rate = std::fmax(table.numbers(column)[row], 1e-9);
        const double spread = table.numbers(column + "_spread")[row] / (rate * rate);
        curve.points.push_back({row, {{1, 0, 0}, 1 / rate}, spread});
    }
    if (!curve.points.empty()) {
        judge.hold_to_baseline(curve);
    }
}

std::string rate_text(double value) {
    const double digits = value > 0 ? 2 - std::floor(std::log10(value)) : 0;
    return number_text(value, static_cast<int>(std::clamp(digits, 0.0, 6.0)));
}

}  // namespace gpuprobe
