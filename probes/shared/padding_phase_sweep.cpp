#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/rows.hpp"
#include "gpuprobe/parallel.hpp"
#include "gpuprobe/text.hpp"
#include "probes/common/facts.hpp"
#include "probes/shared/pattern_rows.hpp"
#include "probes/shared/phase_sweep.hpp"

namespace gpuprobe::phase_sweep {

std::vector<PhaseCell> cells_of(const Params& params, const Table& table) {
    constexpr std::int64_t most_patterns = std::int64_t{1} << 30;
    const auto periods = table.numbers("period");
    const auto strides = table.numbers("stride");
    const std::int64_t phases = params.integer("phases");
    PhaseCell cell{.padding = {.pad = params.integer("pad")},
                   .warps = params.integer("warps"),
                   .span = params.integer("span")};
    std::vector<PhaseCell> cells;
    std::int64_t patterns = 0;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        cell.padding.period = std::llround(periods[row]);
        cell.stride = std::llround(strides[row]);
        cell.phases = phases == 0 ? cell.padding.period : phases;
        if (cell.patterns() > most_cell_patterns) {
            throw bad_input(row_text(table, {"period"}, row) + " has " +
                            counted(static_cast<std::size_t>(cell.patterns()), "pattern") +
                            " to a cell (warps x phases), past the limit of " +
                            counted(most_cell_patterns, "pattern"));
        }
        if (cell.end_bytes() > INT32_MAX) {
            throw bad_input(row_text(table, {"period", "stride"}, row) +
                            " reaches past the limit of 2 GiB; wrap it with span");
        }
        patterns += cell.patterns();
        cells.push_back(cell);
    }
    if (patterns > most_patterns) {
        throw bad_input("the sweep has " + counted(static_cast<std::size_t>(patterns), "pattern") +
                        ", past the limit of " + counted(most_patterns, "pattern") +
                        "; split it, or set fewer phases");
    }
    return cells;
}

namespace {

Table plan(const Params& params, const std::vector<Column>& columns) {
    Table table = every_combination(params, columns);
    cells_of(params, table);
    return table;
}

void predict(const Params& params, Table& table) {
    const std::vector<PhaseCell> cells = cells_of(params, table);
    const auto patterns = table.numbers("patterns");
    const auto least = table.numbers("wavefronts_min");
    const auto mean = table.numbers("wavefronts_mean");
    const auto most = table.numbers("wavefronts_max");
    parallel_for(cells.size(), 16, [&](std::size_t row) {
        int low = warp_lanes;
        int high = 0;
        double sum = 0;
        cells[row].for_each_stretch([&](const Lanes& lanes, int count) {
            const int wavefronts = bank_cost(word_load, lanes).wavefronts();
            low = std::min(low, wavefronts);
            high = std::max(high, wavefronts);
            sum += wavefronts * count;
        });
        patterns[row] = static_cast<double>(cells[row].patterns());
        least[row] = low;
        mean[row] = sum / patterns[row];
        most[row] = high;
    });
}

/// The model's wavefronts for the pattern that each row names as its worst.
std::vector<double> worst_wavefronts(const Params& params, const Table& table) {
    const std::vector<PhaseCell> cells = cells_of(params, table);
    const auto warps = table.numbers("worst_warp");
    const auto phases = table.numbers("worst_phase");
    std::vector<double> wavefronts(cells.size(), missing);
    for (std::size_t row = 0; row < cells.size(); ++row) {
        const PhaseCell& cell = cells[row];
        if (warps[row] >= 0 && warps[row] < static_cast<double>(cell.warps) && phases[row] >= 0 &&
            phases[row] < static_cast<double>(cell.phases)) {
            const Lanes lanes = cell.pattern(std::llround(warps[row]), std::llround(phases[row]));
            wavefronts[row] = bank_cost(word_load, lanes).wavefronts();
        }
    }
    return wavefronts;
}

/// A cell's mean; and with latencies its least, its most and its worst pattern too.
std::vector<Observation> observations_of(const Params& params, const Table& table) {
    const Quantity quantity = quantity_of(params);
    const auto spreads = table.numbers(spread_column(quantity));
    const auto least = table.numbers("wavefronts_min");
    std::vector<Observation> observations;
    const auto add = [&](std::span<const double> wavefronts, const std::string& column) {
        const auto cycles = table.numbers(column);
        for (std::size_t row = 0; row < table.rows(); ++row) {
            const double seen = is_missing(wavefronts[row]) ? missing : cycles[row];
            observations.push_back({row, wavefronts[row], 1, seen, spreads[row], least[row] <= 1});
        }
    };
    add(table.numbers("wavefronts_mean"), value_column(quantity));
    if (quantity == Quantity::latency) {
        add(least, "latency_cycles_min");
        add(table.numbers("wavefronts_max"), "latency_cycles_max");
        add(worst_wavefronts(params, table), "worst_latency_cycles");
    }
    return observations;
}

void calibrate(const Params& params, Table& table, Judge& judge) {
    const Quantity quantity = quantity_of(params);
    const std::vector<Observation> observations = observations_of(params, table);
    BankLaws laws(judge, quantity);
    const std::optional<Law> law = laws.hold(word_load, observations);
    laws.report();
    if (!law) {
        return;
    }
    const auto residuals = table.numbers("residual_cycles");
    for (const Observation& seen : observations) {
        const double residual = seen.cycles - law->fit.at(terms_of(quantity, seen));
        if (!is_unsteady(quantity, seen.cycles, seen.spread_cycles) &&
            (is_missing(residuals[seen.row]) ||
             std::abs(residual) > std::abs(residuals[seen.row]))) {
            residuals[seen.row] = residual;
        }
    }
    if (law->rises.value_or(false)) {
        const Terms& fitted = law->fit.coefficients;  // G is always 1, so it is in the constant
        std::ranges::transform(
            table.numbers(value_column(quantity)), residuals,
            table.numbers("measured_wavefronts").begin(), [&](double cycles, double residual) {
                return is_missing(residual) ? missing : (cycles - fitted[0]) / fitted[1];
            });
    }
}

Plot plot(const Params& params, Source source) {
    const bool measured = source == Source::measured;
    const std::string timing = value_column(quantity_of(params));
    Plot plot{.kind = Plot::Kind::heat_map,
              .values = {measured ? timing : "wavefronts_mean"},
              .x = "stride",
              .y = "period",
              .listed = {"period", "stride", "wavefronts_min", "wavefronts_mean", "wavefronts_max",
                         timing, "ridge"}};
    if (params.integers("stride").size() == 1) {
        std::swap(plot.x, plot.y);
    }
    if (params.integers(plot.y).size() <= 2) {
        plot.kind = Plot::Kind::curves;
    }
    return plot;
}

std::vector<Column> columns() {
    const std::vector<Column> latency = timing_columns(Quantity::latency);
    const std::vector<Column> event = timing_columns(Quantity::event);
    const auto like = [](Column column, const char* name, const char* help) {
        column.name = name;
        column.help = help;
        return column;
    };
    Column event_ms = like(event[0], "event_ms", "for 65,536 warp loads on every SM; timer=event");
    event_ms.unit = "ms";
    event_ms.tolerance = missing;
    event_ms.spread.clear();
    return {
        {"period", "words", Role::axis, "between two paddings"},
        stride_column(),
        {"patterns", "patterns", Role::predicted, "in the cell: warps x phases"},
        {"wavefronts_min", "wavefronts", Role::predicted, "the least of the cell's patterns"},
        {"wavefronts_mean", "wavefronts", Role::predicted, "their mean"},
        {"wavefronts_max", "wavefronts", Role::predicted, "the most"},
        like(latency[0], "latency_cycles", "of a dependent load, mean of the cell's patterns"),
        like(latency[0], "latency_cycles_min", "the least"),
        like(latency[0], "latency_cycles_max", "the most"),
        like(latency[1], "latency_spread_cycles",
             "between the two least repeats; the cell's widest"),
        {"worst_warp", "index", Role::measured, "of the pattern furthest from the fitted law"},
        {"worst_phase", "words", Role::measured, "of that pattern"},
        {"worst_latency_cycles", "cycles", Role::measured, "of that pattern"},
        event_ms,
        like(event[0], "event_cycles", "per warp load on a full grid; timer=event"),
        event[1],
        {"samples", "repeats", Role::measured, "the most that a timing of this cell took"},
        {"residual_cycles", "cycles", Role::derived, "the worst pattern less the fitted law"},
        {"measured_wavefronts", "wavefronts", Role::derived,
         "the mean, read back through that law"},
        {"ridge", "", Role::label, "the family of a cell with 8 wavefronts or more",
         CellType::text},
    };
}

std::vector<Chart> charts(const Params& params) {
    const Plot own = plot(params, Source::measured);
    if (own.kind == Plot::Kind::curves) {
        return {{.values = {"measured_wavefronts"}, .x = own.x, .expected = {"wavefronts_mean"}}};
    }
    const auto map = [](const char* column, const char* title, const char* marks,
                        double reach = 0) {
        return Chart{.kind = Chart::Kind::heat_map,
                     .values = {column},
                     .x = "stride",
                     .y = "period",
                     .marks = marks,
                     .log_y = reach == 0,
                     .least_reach = reach,
                     .title = title};
    };
    return {map("measured_wavefronts", "Measured wavefronts", "ridge"),
            map("wavefronts_mean", "Predicted wavefronts", "ridge"),
            map("residual_cycles", "Residual, in cycles", "",
                4 * tolerance_of(quantity_of(params)).absolute),
            map("ridge", "Ridges", "")};
}

std::vector<Fact> facts(const Result& result) {
    const Table& table = result.table;
    const auto tried = [&](const char* axis) {
        return ranges_text(distinct_values(table.numbers(axis), all_rows(table)), SIZE_MAX);
    };
    const auto setting = [&](const char* name) {
        return static_cast<double>(result.params.integer(name));
    };
    std::vector<Fact> rules;
    if (result.params.integers("period").size() == 1 ||
        !findings_called(result, "model_only").empty()) {
        return rules;
    }
    for (const Values& found : findings_called(result, "safest_periods")) {
        for (const Values& best : found.records("ranking") | std::views::take(1)) {
            Record conditions{{"op", "load"},
                              {"width", 4.0},
                              {"period", best.number("period")},
                              {"periods", tried("period")},
                              {"strides", tried("stride")}};
            for (const char* name : {"pad", "warps", "span", "phases"}) {
                conditions.emplace_back(name, setting(name));
            }
            double furthest = 0;
            for (const std::size_t row : all_rows(table)) {
                if (table.numbers("period")[row] == best.number("period")) {
                    furthest =
                        std::fmax(furthest, std::abs(table.numbers("measured_wavefronts")[row] -
                                                     table.numbers("wavefronts_mean")[row]));
                }
            }
            rules.push_back(
                {Topic::rules, "padding.safest_period", conditions, best.number("worst_wavefronts"),
                 "wavefronts", furthest,
                 fmt::format(
                     "Of periods {} with pad {}, {} is safest for strides {}: the costliest "
                     "takes {} wavefronts, as a mean of its phases",
                     tried("period"), setting("pad"), best.text("period"), tried("stride"),
                     best.text("worst_wavefronts"))});
        }
    }
    return rules;
}

Probe make_probe() {
    return {
        .name = "shared_padding_phase_sweep",
        .family = "shared",
        .question =
            "Does padding remove bank conflicts or move them, and does the spike follow "
            "period - 1?",
        .reading =
            "A lane loads the word logical = (warp x 32 + lane) x stride + phase, wrapped at "
            "`span`, "
            "from physical = logical + pad x floor(logical / period). Every warp and phase of "
            "every "
            "cell is timed. Bright lines in the heat map are ridges, where a period lines the "
            "lanes "
            "up on few banks; a dark row is a period that is safe for every stride swept.",
        .parameters = {{"period", Arity::list, IntegerDomain{1, 65536}, "1..128",
                        "words between two paddings"},
                       stride_parameter("1..128"),
                       {"pad", Arity::one, IntegerDomain{0, 1024}, "1", "words of each padding"},
                       {"warps", Arity::one, IntegerDomain{1, 32}, "1",
                        "warps whose patterns are timed"},
                       {"span", Arity::one, IntegerDomain{0, 1 << 28}, "0",
                        "words at which the logical index wraps; 0 for never"},
                       {"phases", Arity::one, IntegerDomain{0, most_cell_patterns}, "0",
                        "how many phases, from 0; 0 for as many as the period"},
                       {"timer", Arity::one, WordDomain{{"clock", "event"}}, "clock",
                        "clock64 around each pattern, or CUDA events around each cell"}},
        .columns = columns(),
        .plan = plan,
        .measure = measure,
        .predict = predict,
        .calibrate = calibrate,
        .explain = explain,
        .plot = plot,
        .charts = charts,
        .facts = facts,
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe::phase_sweep
