#include "compare/measurement.hpp"

#include <algorithm>
#include <set>

#include "checks/assess.hpp"
#include "checks/judge.hpp"
#include "core/cells.hpp"
#include "core/description.hpp"
#include "core/params.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

std::string text_of(const Measurement& measurement, Part part) {
    Strings texts = assignments_of(measurement.description, measurement.params, part);
    texts.insert(texts.begin(), measurement.probe);
    return join(texts, " ");
}

/// Two builds may mean different things by a probe that this one lacks.
std::string metrics_text(const Measurement& measurement) {
    return "the metrics " +
           join(each(measurement.metrics, [](const MetricColumn& one) { return one.column.name; }),
                ",");
}

Table keys_of(const Strings& row_key, const Table& table) {
    std::vector<Column> columns;
    for (const std::string& name : row_key.empty() ? axis_names(table) : row_key) {
        columns.push_back(table.column(name));
    }
    Table keys(columns, table.rows());
    for (const Column& column : columns) {
        keys.copy_column(table, column.name);
    }
    return keys;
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

Reals for_each_row(Reals shares, const Table& table) {
    shares.resize(table.rows(), shares.empty() ? 0 : shares.front());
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
    const Calibration recorded = stored.calibration;
    const Result fresh = afresh_if_known(std::move(stored), {});
    const Description& description = fresh.description;
    Measurement measurement{path,
                            name,
                            fresh.probe,
                            {.swept = description.swept, .sampling = description.sampling},
                            fresh.params,
                            fresh.environment,
                            fresh.health,
                            keys_of(description.row_key, fresh.table),
                            {},
                            for_each_row(description.between_cards, fresh.table),
                            doubt_about(recorded, fresh.calibration),
                            {}};
    const Reals between_runs = for_each_row(description.between_runs, fresh.table);
    std::ranges::transform(measurement.between_cards, between_runs,
                           measurement.between_cards.begin(), std::ranges::max);
    for (const Column& column : fresh.table.columns()) {
        if (is_metric(column)) {
            MetricColumn& metric = measurement.metrics.emplace_back(metric_of(fresh, column));
            if (description.between_runs != Reals{0}) {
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
    return text_of(measurement, Part::experiment) + " " + metrics_text(measurement);
}

std::string sweep_of(const Measurement& measurement) {
    return text_of(measurement, Part::sweep);
}

bool sweeps_overlap(const Measurement& a, const Measurement& b) {
    return std::ranges::all_of(a.params.settings, [&](const Setting& setting) {
        const auto share_a_value = [&]<class Stored>(const Stored& ours) {
            const std::set known(ours.begin(), ours.end());
            const Setting* theirs = b.params.find(setting.name);
            const Stored* others =
                theirs != nullptr ? std::get_if<Stored>(&theirs->values) : nullptr;
            return others == nullptr || std::ranges::any_of(*others, [&](const auto& value) {
                       return known.contains(value);
                   });
        };
        return part_of(a.description, setting) != Part::sweep ||
               std::visit(share_a_value, setting.values);
    });
}

std::string experiment_difference(const Measurement& before, const Measurement& after) {
    Strings now;
    Strings then;
    Strings names;
    for (const Measurement* one : {&before, &after}) {
        for (const Setting& setting : one->params.settings) {
            if (part_of(one->description, setting) == Part::experiment) {
                place_in(names, setting.name);
            }
        }
    }
    const auto add_if_unlike = [&](const auto& text) {
        if (text(before) != text(after)) {
            now.push_back(text(after));
            then.push_back(text(before));
        }
    };
    for (const std::string& name : names) {
        add_if_unlike([&](const Measurement& one) {
            const Setting* setting = one.params.find(name);
            return setting != nullptr ? assignment_text(*setting) : "the default " + name;
        });
    }
    add_if_unlike(metrics_text);
    return join(now, " ") + ", not " + join(then, " ");
}

}  // namespace gpuprobe
