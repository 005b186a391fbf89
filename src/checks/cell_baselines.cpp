#include "checks/cell_baselines.hpp"

#include <algorithm>
#include <unordered_map>

#include "checks/metrics.hpp"
#include "core/description.hpp"
#include "gpuprobe/analysis.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

std::string figure_id(const Result& result, const MetricColumn& metric) {
    return result.probe + "." + metric.column.name;
}

/// "heat_ms=50 m=4096 n=4096 k=4096 variant=cublas".
Strings cell_rows(const Result& result, std::span<const MetricColumn> metrics) {
    Strings rows = row_keys(keys_of(result), metrics);
    if (const Strings settings = experiment_settings(result); !settings.empty()) {
        std::ranges::for_each(
            rows, [lead = join(settings, " ") + " "](std::string& row) { row.insert(0, lead); });
    }
    return rows;
}

void check_column(const Result& result, const MetricColumn& metric, const Strings& rows,
                  Judge& judge) {
    const std::string id = figure_id(result, metric);
    std::unordered_map<std::string_view, std::pair<const Baseline*, const BaselineEntry*>> figures;
    for (const Baseline* baseline : judge.baselines()) {
        for (const BaselineEntry& figure : baseline->figures) {
            if (figure.id == id) {
                figures.try_emplace(figure.row, baseline, &figure);
            }
        }
    }
    const Baseline* used = nullptr;
    std::vector<Comparison> comparisons;
    for (std::size_t row = 0; row < metric.values.size(); ++row) {
        const auto found = figures.find(rows[row]);
        if (const double value = metric.values[row]; found != figures.end() && !is_missing(value)) {
            used = found->second.first;
            const BaselineEntry& figure = *found->second.second;
            const double expected = figure.law.front().second;
            const double allowed =
                std::max(figure.tolerance.at(expected), metric.leeway(row, expected, value, true));
            const bool is_steady = metric.is_steady(row);
            comparisons.push_back({row, expected, value, is_steady ? 0 : HUGE_VAL,
                                   allowed + (is_steady ? metric.spreads[row] : 0)});
        }
    }
    if (used != nullptr) {
        judge.compare_with(
            *used,
            {id + ".baseline", {}, metric.column.by_events ? TimedBy::events : TimedBy::cycles},
            comparisons);
    }
    const auto measured = metric.values.size() - std::ranges::count_if(metric.values, is_missing);
    if (!figures.empty() && comparisons.size() < measured) {
        judge.not_applicable(
            id + ".baseline.range",
            "the baseline has no figure for " + counted(measured - comparisons.size(), "row"));
    }
}

}  // namespace

void check_cells(const Result& result, Judge& judge) {
    const auto has_cells = [lead = result.probe + "."](const Baseline& baseline) {
        return std::ranges::any_of(baseline.figures, [&](const BaselineEntry& figure) {
            return !figure.row.empty() && figure.id.starts_with(lead);
        });
    };
    if (std::ranges::none_of(judge.baselines_of_any_gpu(), has_cells)) {
        return;
    }
    const std::vector<MetricColumn> metrics = metrics_of(result);
    const Strings rows = cell_rows(result, metrics);
    for (const MetricColumn& metric : metrics) {
        check_column(result, metric, rows, judge);
    }
    if (!judge.has_used_a_baseline() && baseline_is_required(result.params)) {
        judge.skip(result.probe + ".baseline",
                   "the baseline has this probe, but none of these rows for this GPU");
    }
}

bool CellPool::add(const Result& result, std::span<const Curve> laws, std::size_t source) {
    const std::vector<MetricColumn> metrics = metrics_of(result);
    const Strings rows = cell_rows(result, metrics);
    bool has_any = false;
    for (const MetricColumn& metric : metrics) {
        const ColumnKey key = column_key(metric.column.name);
        std::vector<bool> is_on_law(rows.size());
        for (const Curve& law : laws) {
            for (const Point& point : law.points) {
                is_on_law[point.row] = is_on_law[point.row] || point.metric == key;
            }
        }
        for (std::size_t row = 0; row < metric.values.size(); ++row) {
            const double value = metric.values[row];
            if (!is_missing(value) && !is_on_law[row] && metric.is_steady(row) &&
                !result.distrusted_rows.contains(row)) {
                cells_[figure_id(result, metric)][rows[row]].push_back(
                    {value, metric.spreads[row], metric.allowed(row, value, value, false), source});
                has_any = true;
            }
        }
    }
    return has_any;
}

void CellPool::append_to(Baseline& baseline, const Strings& sources, Strings& remarks) const {
    for (const auto& [id, rows] : cells_) {
        std::size_t widened = 0;
        double most_factor = 0;
        std::size_t furthest_source = 0;
        for (const auto& [row, all] : rows) {
            const double centre = median(each(all, &Seen::value));
            const auto need = [&](const Seen& one) {
                return baseline_margin * (std::abs(one.value - centre) + one.spread);
            };
            const Seen furthest = std::ranges::max(all, {}, need);
            const double usual = std::ranges::max(all, {}, &Seen::allowed).allowed;
            baseline.figures.push_back(
                {id, {{"constant", centre}}, {std::max(usual, need(furthest))}, {}, row});
            widened += need(furthest) > usual ? 1 : 0;
            if (need(furthest) / usual > most_factor) {
                most_factor = need(furthest) / usual;
                furthest_source = furthest.source;
            }
        }
        if (widened > 0) {
            remarks.push_back(id + ": the spread of the runs widens its tolerance in " +
                              counted(widened, "row") + "; furthest out is " +
                              sources[furthest_source]);
        }
    }
}

}  // namespace gpuprobe
