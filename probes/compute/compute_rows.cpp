#include "probes/compute/compute_rows.hpp"

#include <algorithm>

#include "gpuprobe/model/peaks.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {

Parameter heat_parameter() {
    return {"heat_ms", Arity::one, IntegerDomain{0, 1000}, "0",
            "each timed launch follows this much of itself, which shows the sustained clock"};
}

void add_per_cycle(std::vector<Column>& columns, const std::string& stem, std::string help,
                   double relative_tolerance, bool by_events) {
    add_measured(columns,
                 {.name = stem + "_per_cycle_per_sm",
                  .unit = stem + "/cycle",
                  .help = std::move(help),
                  .spread = "spread_" + stem + "_per_cycle_per_sm",
                  .by_events = by_events},
                 Better::higher, {0, relative_tolerance});
}

void add_tflops(std::vector<Column>& columns, std::string help, bool by_events) {
    add_measured(columns,
                 {.name = "tflops",
                  .unit = "TFLOP/s",
                  .help = std::move(help),
                  .spread = "spread_tflops",
                  .by_events = by_events},
                 Better::higher, {0, 0.1});
}

Column clock_column() {
    return {"clock_mhz", "MHz", Role::measured, "that this row really ran at"};
}

void store_figure(Table& table, const std::string& column, std::size_t row, double figure,
                  double spread_share) {
    table.numbers(column)[row] = figure;
    table.numbers(table.column(column).spread)[row] = figure * spread_share;
}

std::string needs_sm(const Device& device, int least_sm) {
    return sm_version(device) >= least_sm
               ? ""
               : "needs compute capability " + std::to_string(least_sm / 10) + "." +
                     std::to_string(least_sm % 10) + ", and this GPU has " +
                     device.compute_capability;
}

std::string needs_wgmma(const Device& device) {
    return sm_version(device) == 90 ? ""
                                    : "only compute capability 9.0 has wgmma, and this GPU has " +
                                          device.compute_capability;
}

std::string needs_shared(const Device& device, std::int64_t bytes) {
    return bytes <= device.shared_bytes_per_block
               ? ""
               : "needs more than the " + count_text(device.shared_bytes_per_block) +
                     " bytes of shared memory that a block can have";
}

std::optional<std::size_t> best_row(const Table& table, const RowIndices& rows,
                                    const std::string& column) {
    const RowIndices rising = along(table, rows, column, column);
    return rising.empty() ? std::nullopt : std::optional(rising.back());
}

void note_clocks(std::vector<Finding>& findings, const Table& table) {
    const RowIndices rows = along(table, all_rows(table), "clock_mhz", "clock_mhz");
    if (rows.empty()) {
        return;
    }
    const double least = table.numbers("clock_mhz")[rows.front()];
    const double most = table.numbers("clock_mhz")[rows.back()];
    findings.push_back(
        {"clock",
         least > 0.99 * most
             ? "The clock was " + number_text(median_at(table, "clock_mhz", rows), 0) +
                   " MHz throughout."
             : "The clock ran from " + number_text(most, 0) + " down to " + number_text(least, 0) +
                   " MHz, at " + row_text(table, axis_names(table), rows.front()) + ".",
         {{"least_mhz", least}, {"most_mhz", most}}});
}

Table table_of(const std::vector<Column>& columns, const std::vector<Record>& rows) {
    Table table(columns, rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
        for (const auto& [name, value] : rows[row]) {
            if (const auto* text = std::get_if<std::string>(&value)) {
                table.texts(name)[row] = *text;
            } else {
                table.numbers(name)[row] = std::get<double>(value);
            }
        }
    }
    return table;
}

}  // namespace gpuprobe
