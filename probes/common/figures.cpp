#include "probes/common/figures.hpp"

#include <algorithm>

#include "gpuprobe/statistics.hpp"

namespace gpuprobe {

Parameter sized_parameter(std::string name, IntegerDomain domain, std::string default_text,
                          std::string help) {
    return {std::move(name),         Arity::list,     std::move(domain),
            std::move(default_text), std::move(help), [](const Params&) { return std::string(); }};
}

Parameter repeats_parameter(int repeats) {
    return {.name = "repeats",
            .domain = IntegerDomain{3, 101},
            .default_text = std::to_string(repeats),
            .help = "undisturbed samples of each figure",
            .sampling_only = true};
}

Params or_else(Params params, const std::string& name, Integers values) {
    if (params.find(name) == nullptr) {
        params.settings.push_back({name, Arity::list, std::move(values)});
    }
    return params;
}

void add_measured(std::vector<Column>& columns, Column column, Better better, Tolerance tolerance) {
    column.role = Role::measured;
    column.better = better;
    column.tolerance = tolerance.absolute;
    column.relative_tolerance = tolerance.relative;
    columns.push_back(column);
    columns.push_back({column.spread, column.unit, Role::measured, "between its repeats"});
}

void add_latency(std::vector<Column>& columns, const std::string& stem, std::string help) {
    add_measured(columns,
                 {.name = stem + "_cycles",
                  .unit = "cycles",
                  .help = std::move(help),
                  .spread = stem + "_spread_cycles"},
                 Better::lower, latency_tolerance);
}

void add_rate(std::vector<Column>& columns, const std::string& prefix, std::string help,
              double relative_tolerance) {
    add_measured(columns,
                 {.name = prefix + "gb_per_s",
                  .unit = "GB/s",
                  .help = std::move(help),
                  .spread = prefix + "spread_gb_per_s",
                  .by_events = true},
                 Better::higher, {0, relative_tolerance});
}

std::int64_t integer_at(const Table& table, const std::string& column, std::size_t row) {
    return static_cast<std::int64_t>(table.numbers(column)[row]);
}

RowIndices measuring_order(const Table& table, const Params& params) {
    return shuffled(all_rows(table), params.integer("seed"));
}

RowIndices along(const Table& table, RowIndices rows, const std::string& axis,
                 const std::string& column) {
    const auto figures = table.numbers(column);
    std::erase_if(rows,
                  [&](std::size_t row) { return is_missing(figures[row]) || figures[row] <= 0; });
    std::ranges::stable_sort(
        rows, {}, [places = table.numbers(axis)](std::size_t row) { return places[row]; });
    return rows;
}

double median_at(const Table& table, const std::string& column, const RowIndices& rows) {
    std::vector<double> values;
    for (const std::size_t row : rows) {
        if (const double value = table.numbers(column)[row]; !is_missing(value)) {
            values.push_back(value);
        }
    }
    return median(values);
}

Comparison observed_at(const Table& table, const std::string& column, std::size_t row,
                       double expected) {
    const Column& own = table.column(column);
    const double figure = table.numbers(column)[row];
    const double spread = table.numbers(own.spread)[row];
    const bool unsteady = spread > Tolerance{own.tolerance, own.relative_tolerance}.at(figure);
    return {row, expected, figure, unsteady ? spread : 0};
}

void hold_rows(Judge& judge, const Standard& standard, const Table& table,
               const std::string& column, const RowIndices& rows, bool required) {
    Curve curve{standard, {"constant"}};
    for (const std::size_t row : rows) {
        curve.points.push_back({row,
                                {{1, 0, 0}, table.numbers(column)[row]},
                                table.numbers(table.column(column).spread)[row]});
    }
    judge.hold_to_baseline(curve, required);
}

void hold_inferred(Judge& judge, const Standard& standard, std::size_t row, double figure,
                   bool required) {
    if (is_missing(figure)) {
        judge.skip(standard.id + ".baseline", "these rows do not show it");
    } else {
        judge.hold_to_baseline({standard, {"constant"}, {{row, {{1, 0, 0}, figure}}}}, required);
    }
}

void require_figures(Judge& judge, const std::string& family, const Table& table,
                     const Strings& columns, const RowIndices& rows) {
    const auto lacks = [&](std::size_t row) {
        return table.texts(reason_column)[row].empty() &&
               !std::ranges::all_of(
                   columns, [&](const std::string& name) { return table.numbers(name)[row] > 0; });
    };
    judge.lacks(family + ".complete", static_cast<std::size_t>(std::ranges::count_if(rows, lacks)),
                "rows with no reason that lack a figure above 0");
}

void require_uninterrupted(Judge& judge, const std::string& family, const Table& table,
                           const Strings& columns, RowIndices rows) {
    const RowIndices whole = rows_with(table, columns);
    const std::size_t interrupted = std::erase_if(rows, [&](std::size_t row) {
        return table.texts(reason_column)[row].empty() && !std::ranges::binary_search(whole, row);
    });
    judge.lacks("health.interrupted", interrupted,
                "another process kept interrupting; rows left null");
    require_figures(judge, family, table, columns, rows);
}

std::vector<Finding> no_model(const Params& /*params*/, Table& /*table*/, Source source) {
    if (source == Source::measured) {
        return {};
    }
    return {
        {"no_model", "Only a measurement can answer this. The rows are those of a typical GPU."}};
}

}  // namespace gpuprobe
