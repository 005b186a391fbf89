#include "compare/measurement.hpp"

#include <algorithm>
#include <set>

#include "checks/assess.hpp"
#include "checks/judge.hpp"
#include "core/experiment.hpp"
#include "core/params.hpp"
#include "core/registry.hpp"
#include "core/rows.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

std::string text_of(const Measurement& measurement, Part part) {
    Strings texts = assignments_of(*measurement.probe, measurement.params, part);
    texts.insert(texts.begin(), measurement.probe->name);
    return join(texts, " ");
}

Table keys_of(const Probe& probe, const Table& table) {
    std::vector<Column> columns;
    for (const std::string& name :
         probe.joining.columns.empty() ? axis_names(table) : probe.joining.columns) {
        columns.push_back(table.column(name));
    }
    Table keys(columns, table.rows());
    for (const Column& column : columns) {
        keys.copy_column(table, column.name);
    }
    return keys;
}

bool is_compared(const Column& column) {
    return column.role == Role::measured && column.type == CellType::number &&
           !is_missing(std::fmax(column.tolerance, column.relative_tolerance));
}

/// A column with no spread of its own takes the widest relative one in its row.
double spread_at(const Table& table, const Column& column, std::size_t row) {
    if (!column.spread.empty()) {
        return std::fmax(table.numbers(column.spread)[row], 0);
    }
    double share = 0;
    for (const Column& other : table.columns()) {
        if (!other.spread.empty() && table.numbers(other.name)[row] > 0) {
            share =
                std::fmax(share, table.numbers(other.spread)[row] / table.numbers(other.name)[row]);
        }
    }
    return share * std::abs(table.numbers(column.name)[row]);
}

MetricColumn metric_of(const Result& result, const Column& column) {
    MetricColumn metric{column, {}, {}};
    const auto values = result.table.numbers(column.name);
    if (std::ranges::all_of(values, is_missing)) {
        return metric;
    }
    metric.values.assign(values.begin(), values.end());
    const bool spoiled = column.by_events && events_were_disturbed(result.health);
    for (std::size_t row = 0; row < values.size(); ++row) {
        metric.spreads.push_back(spoiled ? HUGE_VAL : spread_at(result.table, column, row));
    }
    return metric;
}

std::vector<double> shares_by(double (*share_of)(const Table&, std::size_t), const Table& table) {
    std::vector<double> shares(table.rows());
    for (std::size_t row = 0; share_of != nullptr && row < table.rows(); ++row) {
        shares[row] = share_of(table, row);
    }
    return shares;
}

/// Orders rows by their figures, missing ones first.
std::vector<double> figures_at(const Measurement& measurement, std::size_t row) {
    std::vector<double> figures;
    figures.reserve(measurement.metrics.size());
    for (const MetricColumn& metric : measurement.metrics) {
        figures.push_back(std::fmax(metric.value(row), -HUGE_VAL));
    }
    return figures;
}

}  // namespace

double MetricColumn::tolerance_at(double figure) const {
    constexpr double rounding = 1e-9;
    return std::fmax(column.tolerance, column.relative_tolerance * std::abs(figure)) + rounding;
}

bool Measurement::is_measured(std::size_t row) const {
    return std::ranges::any_of(
        metrics, [&](const MetricColumn& metric) { return !is_missing(metric.value(row)); });
}

std::string Measurement::row_name(std::size_t row) const {
    Strings names;
    std::ranges::transform(keys.columns(), std::back_inserter(names), &Column::name);
    return row_text(keys, names, row);
}

Measurement measurement_of(Result stored, const std::string& path, const std::string& name) {
    const Probe& probe = probe_named(stored.probe);
    const Calibration recorded = stored.calibration;
    const Result fresh = reassess(probe, std::move(stored), {});
    Measurement measurement{path,
                            name,
                            &probe,
                            fresh.params,
                            fresh.environment,
                            fresh.health,
                            keys_of(probe, fresh.table),
                            {},
                            shares_by(probe.joining.between_cards, fresh.table),

                            doubt_about(recorded, fresh.calibration),
                            {}};
    const std::vector<double> between_runs = shares_by(probe.joining.between_runs, fresh.table);
    std::ranges::transform(measurement.between_cards, between_runs,
                           measurement.between_cards.begin(), std::ranges::max);
    for (const Column& column : probe.columns) {
        if (is_compared(column)) {
            MetricColumn& metric = measurement.metrics.emplace_back(metric_of(fresh, column));
            if (probe.joining.between_runs != nullptr) {
                metric.between_runs = between_runs;
            }
        }
    }
    std::ranges::copy_if(recorded.checks, std::back_inserter(measurement.failed_checks),
                         [](const Check& check) { return check.verdict == Verdict::fail; });
    for (const auto* checks : {&recorded.checks, &fresh.calibration.checks}) {
        for (const Check& check : *checks) {
            if (check.verdict != Verdict::pass && measurement.caveat.empty()) {
                measurement.caveat = check.id + ", " + check.detail;
            }
        }
    }
    return measurement;
}

Strings row_keys(const Measurement& measurement) {
    Strings keys(measurement.keys.rows());
    for (std::size_t row = 0; row < keys.size(); ++row) {
        keys[row] = measurement.row_name(row);
    }
    RowIndices order = all_rows(measurement.keys);
    std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
        const int by_key = keys[a].compare(keys[b]);
        return by_key != 0 ? by_key < 0 : figures_at(measurement, a) < figures_at(measurement, b);
    });
    for (std::size_t i = 1, first = 0; i < order.size(); ++i) {
        if (keys[order[i]] == keys[order[first]]) {
            keys[order[i]] += " #" + std::to_string(i - first + 1);
        } else {
            first = i;
        }
    }
    return keys;
}

std::string experiment_of(const Measurement& measurement) {
    return text_of(measurement, Part::experiment);
}

std::string sweep_of(const Measurement& measurement) {
    return text_of(measurement, Part::sweep);
}

bool sweeps_overlap(const Measurement& a, const Measurement& b) {
    return std::ranges::all_of(a.params.settings, [&](const Setting& setting) {
        const auto share_a_value = [&]<class Values>(const Values& ours) {
            const std::set known(ours.begin(), ours.end());
            const Setting* theirs = b.params.find(setting.name);
            return theirs == nullptr ||
                   std::ranges::any_of(std::get<Values>(theirs->values),
                                       [&](const auto& value) { return known.contains(value); });
        };
        return part_of(*a.probe, setting) != Part::sweep ||
               std::visit(share_a_value, setting.values);
    });
}

std::string experiment_difference(const Measurement& before, const Measurement& after) {
    Strings now;
    Strings then;
    for (const Parameter& parameter : before.probe->parameters) {
        const Setting* ours = before.params.find(parameter.name);
        const Setting* theirs = after.params.find(parameter.name);
        const Setting* given = ours != nullptr ? ours : theirs;
        const auto text = [&](const Setting* setting) {
            return setting != nullptr ? assignment_text(*setting) : "the default " + parameter.name;
        };
        if (given != nullptr && part_of(*before.probe, *given) == Part::experiment &&
            text(ours) != text(theirs)) {
            now.push_back(text(theirs));
            then.push_back(text(ours));
        }
    }
    return join(now, " ") + ", not " + join(then, " ");
}

}  // namespace gpuprobe
