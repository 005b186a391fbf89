#include "probes/memory/memory_rows.hpp"

#include <algorithm>
#include <cmath>

#include "core/statistics.hpp"
#include "model/coalescing.hpp"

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

Parameter baseline_parameter() {
    return {.name = "baseline",
            .domain = WordDomain{{"required", "if_known"}},
            .default_text = "required",
            .help = "with if_known, a figure that no baseline has is not a skipped check",
            .sampling_only = true};
}

bool baseline_is_required(const Params& params) {
    return params.word("baseline") == "required";
}

Params or_else(Params params, const std::string& name, Integers values) {
    if (params.find(name) == nullptr) {
        params.settings.push_back({name, Arity::list, std::move(values)});
    }
    return params;
}

Integers sizes_between(std::int64_t least_bytes, std::int64_t most_bytes, std::int64_t per_octave) {
    const auto least_lines = static_cast<double>(least_bytes) / cache_line_bytes;
    Integers sizes{least_bytes};
    for (double step = 1; sizes.back() < most_bytes; ++step) {
        const double lines = least_lines * std::exp2(step / static_cast<double>(per_octave));
        const std::int64_t bytes =
            std::min<std::int64_t>(std::llround(lines) * cache_line_bytes, most_bytes);
        if (bytes > sizes.back()) {
            sizes.push_back(bytes);
        }
    }
    return sizes;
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

Rows measuring_order(const Table& table, const Params& params) {
    return shuffled(all_rows(table), params.integer("seed"));
}

Rows along(const Table& table, Rows rows, const std::string& axis, const std::string& column) {
    const auto figures = table.numbers(column);
    std::erase_if(rows,
                  [&](std::size_t row) { return is_missing(figures[row]) || figures[row] <= 0; });
    std::ranges::stable_sort(
        rows, {}, [places = table.numbers(axis)](std::size_t row) { return places[row]; });
    return rows;
}

double median_at(const Table& table, const std::string& column, const Rows& rows) {
    std::vector<double> values;
    for (const std::size_t row : rows) {
        if (const double value = table.numbers(column)[row]; !is_missing(value)) {
            values.push_back(value);
        }
    }
    return median(values);
}

Levels levels_of(const Table& table, const Rows& rows, double least_step) {
    std::vector<CurvePoint> points;
    for (const std::size_t row : rows) {
        points.push_back({table.numbers("bytes")[row], table.numbers("latency_cycles")[row]});
    }
    return find_levels(points, least_step);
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
               const std::string& column, const Rows& rows, bool required) {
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

Standard latency_standard(const std::string& level) {
    return {"memory." + level + ".latency_cycles", latency_tolerance, Timer::cycles, level != "l1"};
}

void require_figures(Judge& judge, const Table& table, const Words& columns, const Rows& rows) {
    const auto lacks = [&](std::size_t row) {
        return table.texts(reason_column)[row].empty() &&
               !std::ranges::all_of(
                   columns, [&](const std::string& name) { return table.numbers(name)[row] > 0; });
    };
    judge.lacks("memory.complete", static_cast<std::size_t>(std::ranges::count_if(rows, lacks)),
                "rows with no reason that lack a figure above 0");
}

void require_chased(Judge& judge, const Table& table, const Words& columns,
                    const std::optional<Rows>& rows) {
    const Rows whole = rows_with(table, columns);
    Rows chased = rows.value_or(all_rows(table));
    const std::size_t interrupted = std::erase_if(chased, [&](std::size_t row) {
        return table.texts(reason_column)[row].empty() && !std::ranges::binary_search(whole, row);
    });
    judge.lacks("health.interrupted", interrupted,
                "another process kept interrupting, which empties the caches; rows left null");
    require_figures(judge, table, columns, chased);
}

std::vector<Finding> no_model(const Params& /*params*/, Table& /*table*/, Source source) {
    if (source == Source::measured) {
        return {};
    }
    return {
        {"no_model", "Only a measurement can answer this. The rows are those of a typical GPU."}};
}

double latency_between_cards(const Table& /*table*/, std::size_t /*row*/) {
    return 0.12;
}

}  // namespace gpuprobe
