#include "gpuprobe/columns.hpp"

namespace gpuprobe {

Field::Field(Column described) : column(std::move(described)), key(column_key(column.name)) {}

Metric::Metric(std::string name, std::string unit, std::string help, const std::string& spread_name,
               Better better, Tolerance within, TimedBy timer)
    : Measured(std::move(name), std::move(unit), std::move(help)),
      spread(spread_name, column.unit, "how far the figure might move if it were measured again"),
      tolerance{std::fmax(within.absolute, 0), std::fmax(within.relative, 0)} {
    column.better = better;
    column.tolerance = within.absolute;
    column.relative_tolerance = within.relative;
    column.spread = spread_name;
    column.by_events = timer == TimedBy::events;
}

Metric latency_metric(const std::string& stem, std::string help, Tolerance tolerance,
                      const std::string& suffix) {
    return {stem + "_cycles" + suffix,        "cycles",      std::move(help),
            stem + "_spread_cycles" + suffix, Better::lower, tolerance};
}

Metric bandwidth_metric(const std::string& prefix, std::string help, double relative_tolerance) {
    return {prefix + "gb_per_s", "GB/s",
            std::move(help),     prefix + "spread_gb_per_s",
            Better::higher,      {0, relative_tolerance},
            TimedBy::events};
}

void Columns::add(const Field& field) {
    all.push_back(field.column);
}

void Columns::add(const Metric& metric) {
    // Metrics that share a spread stand together before it.
    std::erase_if(all, [&](const Column& column) { return column.name == metric.column.spread; });
    all.push_back(metric.column);
    if (!metric.column.spread.empty()) {
        all.push_back(metric.spread.column);
    }
}

void Columns::add(const Columns& more) {
    all.insert(all.end(), more.all.begin(), more.all.end());
    parameters.insert(parameters.end(), more.parameters.begin(), more.parameters.end());
}

}  // namespace gpuprobe
