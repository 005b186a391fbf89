#include <fmt/format.h>

#include "gpuprobe/text.hpp"
#include "kernels/compute/staging.hpp"
#include "probes/common/facts.hpp"
#include "probes/compute/compute_rows.hpp"
#include "probes/compute/staging_measure.hpp"

namespace gpuprobe {
namespace {

constexpr double rate_tolerance = 0.04;
/// Of a method's best, for a row to count as filling DRAM.
constexpr double near_best = 0.95;
/// With that much in flight from each SM, the rate no longer hangs on the latency.
constexpr double ample_bytes = 64 << 10;

double in_flight(const Table& table, std::size_t row) {
    return table.numbers("tile_bytes")[row] * table.numbers("stages")[row];
}

/// A plain load holds its warp, so it has one stage whatever is asked.
Table plan_for(const Device& device, const Params& params, const std::vector<Column>& columns) {
    const Params filled = or_else(params, "stages", {1, 2, 4});
    Table all = every_combination(filled, columns);
    std::vector<Record> rows;
    for (const std::size_t row : all_rows(all)) {
        const bool is_plain = all.texts("method")[row] == "plain";
        const bool is_first = integer_at(all, "stages", row) == filled.integer("stages");
        const bool is_wanted =
            params.find("stages") != nullptr ||
            in_flight(all, row) < static_cast<double>(device.shared_bytes_per_block);
        all.numbers("stages")[row] = is_plain ? 1 : all.numbers("stages")[row];
        if (is_plain ? is_first : is_wanted) {
            rows.push_back(record_of(all, axis_names(all), row));
        }
    }
    return table_of(columns, rows);
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    const auto rates = table.numbers("gb_per_s");
    const auto latencies = table.numbers("latency_cycles");
    std::vector<Comparison> pins;
    std::vector<Comparison> lone;
    std::vector<Comparison> nearer;
    std::vector<Comparison> deeper;
    for (const std::size_t row : all_rows(table)) {
        table.numbers("share_of_read")[row] = rates[row] / table.numbers("read_gb_per_s")[row];
        pins.push_back({row, table.numbers("limit_gb_per_s")[row], rates[row]});
        nearer.push_back(observed_at(table, "l2_latency_cycles", row, 0.8 * latencies[row]));
        if (table.numbers("stages")[row] == 1) {
            const double tiles_per_ns = 1e-3 * table.numbers("clock_mhz")[row] / latencies[row];
            lone.push_back(observed_at(
                table, "gb_per_s", row,
                judge.device().value_or(Device{}).sms * in_flight(table, row) * tiles_per_ns));
        }
    }
    for (const RowIndices& group : group_rows(table, {"method", "tile_bytes"})) {
        const RowIndices rows = along(table, group, "stages", "gb_per_s");
        for (std::size_t i = 1; i < rows.size(); ++i) {
            deeper.push_back(observed_at(table, "gb_per_s", rows[i], rates[rows[i - 1]]));
        }
    }
    for (RowIndices& rows : group_rows(table, {"method"})) {
        const std::string& method = table.texts("method")[rows.front()];
        const std::string id = "compute.copy." + method + ".gb_per_s";
        const double least = method == "plain" ? kernels::most_tile_bytes : ample_bytes;
        std::erase_if(rows, [&](std::size_t row) { return in_flight(table, row) < least; });
        if (const auto best = best_row(table, rows, "gb_per_s")) {
            hold_rows(judge, {id, {0, rate_tolerance}, Timer::events, true}, table, "gb_per_s",
                      {*best});
        }
    }
    require_figures(judge, "compute", table,
                    {"gb_per_s", "latency_cycles", "l2_latency_cycles", "read_gb_per_s"},
                    all_rows(table));
    judge.compare({"compute.copy.limit", {0, 0.01}, Timer::events}, CheckKind::law, pins,
                  Bound::at_most);
    judge.compare({"compute.copy.l2_is_nearer", {0, 0.15}}, CheckKind::law, nearer, Bound::at_most);
    judge.compare({"compute.copy.little_bound", {0, 0.2}, Timer::events}, CheckKind::law, lone,
                  Bound::at_most);
    judge.compare({"compute.copy.more_stages_no_slower", {0, 0.15}, Timer::events}, CheckKind::law,
                  deeper, Bound::at_least);
}

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    std::vector<Finding> findings = no_model(params, table, source);
    if (source == Source::predicted) {
        return findings;
    }
    const auto rates = table.numbers("gb_per_s");
    for (const RowIndices& group : group_rows(table, {"method"})) {
        RowIndices rows = along(table, group, "tile_bytes", "gb_per_s");
        if (rows.empty()) {
            continue;
        }
        const std::size_t smallest = rows.front();
        const std::size_t best = best_row(table, rows, "gb_per_s").value_or(smallest);
        const auto flight = [&](std::size_t row) { return in_flight(table, row); };
        const double most = flight(std::ranges::max(rows, {}, flight));
        std::erase_if(rows, [&](std::size_t row) { return rates[row] < near_best * rates[best]; });
        const double enough = flight(std::ranges::min(rows, {}, flight));
        const std::string& method = table.texts("method")[best];
        const double share = table.numbers("share_of_read")[best];
        const double dram = table.numbers("latency_cycles")[smallest];
        const double l2 = table.numbers("l2_latency_cycles")[smallest];
        findings.push_back(
            {"method",
             fmt::format("{}: up to {:.0f} GB/s, {:.1f}% of a read into registers, {} {} in "
                         "flight. A tile of {} "
                         "takes {:.0f} cycles from DRAM and {:.0f} from L2.",
                         method, rates[best], 100 * share,
                         enough < most ? "and near that from" : "with the most tried,",
                         size_text(enough), size_text(table.numbers("tile_bytes")[smallest]), dram,
                         l2),
             {{"method", method},
              {"gb_per_s", rates[best]},
              {"share_of_read", share},
              {"in_flight_bytes", enough < most ? enough : missing},
              {"latency_cycles", dram},
              {"l2_latency_cycles", l2}}});
    }
    std::ranges::stable_sort(findings, std::greater(),
                             [](const Finding& one) { return Values(one).number("gb_per_s"); });
    note_clocks(findings, table);
    return findings;
}

std::vector<Column> columns() {
    std::vector<Column> all{
        {"method", "", Role::axis, "how a tile gets into shared memory", CellType::text},
        {"tile_bytes", "bytes", Role::axis, "of one stage"},
        {"stages", "tiles", Role::axis, "in flight from each SM"}};
    add_rate(all, "", "from DRAM, with one block on each SM", rate_tolerance);
    add_latency(all, "latency", "of a lone tile from DRAM: a whole turn, with its barrier");
    add_latency(all, "l2_latency", "the same from L2");
    all.insert(all.end(), {{"read_gb_per_s", "GB/s", Role::measured,
                            "of a plain read into registers by many blocks, in the same run"},
                           {"share_of_read", "", Role::derived, "gb_per_s over that"},
                           {"limit_gb_per_s", "GB/s", Role::measured, "DRAM's pin rate"},
                           clock_column()});
    return all;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {
        {.values = {"gb_per_s"},
         .x = "tile_bytes",
         .panels = {"stages"},
         .expected = {"read_gb_per_s"},
         .log_x = true},
        {.values = {"latency_cycles"}, .x = "tile_bytes", .log_x = true, .only = "stages=1"},
        {.values = {"l2_latency_cycles"}, .x = "tile_bytes", .log_x = true, .only = "stages=1"}};
}

std::vector<Fact> facts(const Result& result) {
    const Table& table = result.table;
    std::vector<Fact> facts;
    for (const std::size_t row : all_rows(table)) {
        facts.push_back(
            fact_at(Topic::bandwidth, "copy.bandwidth", table, "gb_per_s", row, axis_names(table)));
    }
    for (const RowIndices& rows : group_rows(table, {"method", "tile_bytes"})) {
        facts.push_back(fact_at(Topic::hiding, "copy.latency", table, "latency_cycles",
                                rows.front(), {"method", "tile_bytes"}));
    }
    return facts;
}

Probe make_probe() {
    const Integers tiles{1 << 10, 2 << 10, 4 << 10, 8 << 10, 16 << 10, kernels::most_tile_bytes};
    return {
        .name = "async_copy",
        .family = "compute",
        .question = "How fast do plain loads, cp.async and TMA bring tiles into shared memory?",
        .reading =
            "Each SM keeps tile_bytes times stages in flight. The rate grows with that product "
            "until "
            "DRAM is full, so the first row that reaches the top says how much shared memory a "
            "pipeline needs.",
        .parameters =
            {{"method", Arity::list, WordDomain{method_names()}, join(method_names(), ","),
              "from rows of 8 KiB, tma_2d takes boxes 512 bytes wide, or 128 if swizzled"},
             {"tile_bytes", Arity::list, IntegerDomain{tiles.front(), tiles.back(), tiles},
              "1KiB..32KiB:x2", "of one stage"},
             sized_parameter("stages", {1, kernels::most_stages}, "1,2,4 as far as they fit",
                             "plain has only 1")},
        .columns = columns(),
        .plan_for = plan_for,
        .measure = measure_staging,
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source) {
                return Plot{.kind = Plot::Kind::curves,
                            .values = {"gb_per_s"},
                            .x = "tile_bytes",
                            .listed = {"method", "tile_bytes", "stages", "gb_per_s",
                                       "latency_cycles", "l2_latency_cycles"},
                            .decimals = 0};
            },
        .charts = charts,
        .facts = facts,
        .joining = {.between_cards = [](const Table&, std::size_t) { return 0.12; }},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
