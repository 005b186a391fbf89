#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>

#include "core/rows.hpp"
#include "gpuprobe/text.hpp"
#include "probes/shared/phase_sweep.hpp"

namespace gpuprobe::phase_sweep {
namespace {

/// A cell with this many wavefronts on average is on a ridge.
constexpr double ridge_wavefronts = 8;
/// Many cells have exactly that many, and noise must not decide for them.
constexpr double ridge_slack = 0.3;
constexpr std::size_t most_listed_cells = 100;

struct Family {
    const char* id;
    const char* text;
};
constexpr Family period_minus_1{"period_minus_1", "at stride period - 1"};
constexpr Family period_multiple{"period_multiple", "at multiples of the period"};
constexpr Family near_32{"effective_stride_32", "with an effective stride near a multiple of 32"};
constexpr Family near_16{"effective_stride_16", "near a multiple of 16"};
constexpr Family near_third{"effective_stride_32_over_3", "near a multiple of 32/3"};
constexpr Family near_8{"effective_stride_8", "near a multiple of 8"};
constexpr Family other{"other", "elsewhere"};

/// The cells whose cost is known, and that cost in wavefronts.
struct Sweep {
    const Table* table;
    std::vector<PhaseCell> cells;
    std::span<const double> wavefronts;
    RowIndices rows;

    [[nodiscard]] bool on_ridge(std::size_t row) const {
        return wavefronts[row] >= ridge_wavefronts - ridge_slack;
    }
    [[nodiscard]] std::vector<double> periods_of(const RowIndices& some) const {
        return distinct_values(table->numbers("period"), some);
    }
    [[nodiscard]] std::string place(std::size_t row) const {
        return fmt::format("({}, {})", cells[row].padding.period, cells[row].stride);
    }
    /// The first of the highest, where noise does not count as higher.
    [[nodiscard]] std::size_t highest(const RowIndices& some) const {
        return std::ranges::max(some, {},
                                [&](std::size_t row) { return std::round(wavefronts[row]); });
    }
};

const Family& family_of(const PhaseCell& cell) {
    const std::int64_t period = cell.padding.period;
    if (cell.padding.pad > 0 && cell.stride == period - 1) {
        return period_minus_1;
    }
    if (cell.padding.pad > 0 && cell.stride % period == 0) {
        return period_multiple;
    }
    // Padding stretches the stride by (period + pad) / period.
    const double effective = static_cast<double>(cell.stride * (period + cell.padding.pad)) /
                             static_cast<double>(period);
    // Near a multiple of 32 / n the lanes fall on n banks. The nearest of these says which.
    constexpr std::array families{&near_32, &near_16, &near_third, &near_8};
    const Family* nearest = &other;
    double least = 0.5;
    double banks = 0;
    for (const Family* family : families) {
        const double distance = std::abs(std::remainder(effective, 32 / ++banks));
        if (distance < least - 1e-9) {
            least = distance;
            nearest = family;
        }
    }
    return *nearest;
}

bool conflicts_unpadded(PhaseCell cell) {
    cell.padding.pad = 0;
    return bank_cost(word_load, cell.pattern(0, 0)).passes >= ridge_wavefronts;
}

Finding removes_or_moves(const Sweep& sweep) {
    std::size_t before = 0;
    std::size_t removed = 0;
    std::size_t created = 0;
    for (const std::size_t row : sweep.rows) {
        const bool was = conflicts_unpadded(sweep.cells[row]);
        before += was ? 1 : 0;
        removed += was && !sweep.on_ridge(row) ? 1 : 0;
        created += !was && sweep.on_ridge(row) ? 1 : 0;
    }
    constexpr std::array answers{"neither removes nor makes", "removes", "only adds", "moves"};
    constexpr std::array words{"no_effect", "removes", "adds", "moves"};
    const std::size_t answer = (removed > 0 ? 1U : 0U) + (created > 0 ? 2U : 0U);
    return {"removes_or_moves",
            fmt::format(
                "Padding {} conflicts of 8 ways or more: it clears {} of the {} whose stride "
                "has one unpadded, and makes {} new.",
                answers[answer], count_text(removed), counted(before, "cell"), count_text(created)),
            {{"answer", words[answer]},
             {"unpadded_ridge_cells", static_cast<double>(before)},
             {"removed_cells", static_cast<double>(removed)},
             {"created_cells", static_cast<double>(created)}}};
}

Finding spike_at_period_minus_1(const Sweep& sweep) {
    RowIndices holding;
    RowIndices failing;
    for (const std::size_t row : sweep.rows) {
        if (sweep.cells[row].stride == sweep.cells[row].padding.period - 1) {
            (sweep.table->texts("ridge")[row] == period_minus_1.id ? holding : failing)
                .push_back(row);
        }
    }
    const std::vector<double> holds = sweep.periods_of(holding);
    const std::vector<double> fails = sweep.periods_of(failing);
    Finding finding{
        "period_minus_1",
        "No cell has the stride period - 1, so this sweep cannot say if a spike is there.",
        {{"holds_for_periods", holds},
         {"does_not_hold_for_periods", fails},
         {"threshold_wavefronts", ridge_wavefronts}}};
    if (!holds.empty() || !fails.empty()) {
        finding.text = fmt::format("The spike follows period - 1 for {} ({}) and not for {} ({}).",
                                   counted(holds.size(), "period"), ranges_text(holds),
                                   fails.size(), ranges_text(fails, 3));
    }
    return finding;
}

Finding ridge_families(const Sweep& sweep) {
    const auto ridges = sweep.table->texts("ridge");
    Strings parts;
    std::vector<Record> records;
    for (const Family& family :
         {period_minus_1, period_multiple, near_32, near_16, near_third, near_8, other}) {
        RowIndices rows;
        std::ranges::copy_if(sweep.rows, std::back_inserter(rows),
                             [&](std::size_t row) { return ridges[row] == family.id; });
        if (rows.empty()) {
            continue;
        }
        const std::size_t top = sweep.highest(rows);
        parts.push_back(fmt::format("{} {}", count_text(rows.size()), family.text));
        records.push_back({{"ridge", family.id},
                           {"cells", static_cast<double>(rows.size())},
                           {"highest_period", static_cast<double>(sweep.cells[top].padding.period)},
                           {"highest_stride", static_cast<double>(sweep.cells[top].stride)},
                           {"highest_wavefronts", sweep.wavefronts[top]}});
    }
    return {"ridge_families",
            parts.empty() ? "No ridge found: no cell has 8 wavefronts or more."
                          : "Ridge cells: " + join(parts, "; ") + ".",
            {{"families", records}}};
}

/// Ranks the periods that were measured at every stride, by their worst stride and then their mean.
Finding safest_periods(const Sweep& sweep, std::size_t strides) {
    std::map<std::int64_t, RowIndices> by_period;
    for (const std::size_t row : sweep.rows) {
        by_period[sweep.cells[row].padding.period].push_back(row);
    }
    struct Ranked {
        double worst;
        double mean;
        std::size_t worst_row;
    };
    std::vector<Ranked> ranking;
    for (const auto& [period, rows] : by_period) {
        if (rows.size() >= strides) {
            Ranked ranked{0, 0, sweep.highest(rows)};
            for (const std::size_t row : rows) {
                ranked.worst = std::max(ranked.worst, sweep.wavefronts[row]);
                ranked.mean += sweep.wavefronts[row] / static_cast<double>(rows.size());
            }
            ranking.push_back(ranked);
        }
    }
    std::ranges::stable_sort(ranking, {}, [](const Ranked& ranked) {
        return std::tuple(std::round(ranked.worst * 10), std::round(ranked.mean * 100));
    });
    ranking.resize(std::min<std::size_t>(ranking.size(), 5));
    Strings parts;
    std::vector<double> periods;
    std::vector<Record> records;
    for (const Ranked& ranked : ranking) {
        const PhaseCell& cell = sweep.cells[ranked.worst_row];
        periods.push_back(static_cast<double>(cell.padding.period));
        parts.push_back(fmt::format("{} ({}, {})", cell.padding.period,
                                    number_text(ranked.worst, 1), number_text(ranked.mean, 1)));
        records.push_back(
            {{"period", periods.back()},
             {"worst_wavefronts", ranked.worst},
             {"worst_stride", static_cast<double>(cell.stride)},
             {"mean_wavefronts", ranked.mean},
             {"extra_memory", static_cast<double>(cell.padding.pad) / periods.back()}});
    }
    return {"safest_periods",
            parts.empty()
                ? "No period was measured at every stride, so none can be called safest."
                : "Safest periods (worst stride's and mean wavefronts): " + join(parts, ", ") + ".",
            {{"periods", periods}, {"ranking", records}}};
}

Finding unexplained_cells(const Sweep& sweep, Quantity quantity) {
    const auto residuals = sweep.table->numbers("residual_cycles");
    const auto cycles = sweep.table->numbers(value_column(quantity));
    RowIndices rows = all_rows(*sweep.table);
    std::erase_if(rows, [&](std::size_t row) { return is_missing(residuals[row]); });
    const std::size_t judged = rows.size();
    std::erase_if(rows, [&](std::size_t row) {
        return std::abs(residuals[row]) <= tolerance_of(quantity).at(cycles[row] - residuals[row]);
    });
    std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return -std::abs(residuals[row]); });
    Strings parts;
    std::vector<Record> records;
    for (const std::size_t row : std::span(rows).first(std::min(rows.size(), most_listed_cells))) {
        records.push_back(record_of(*sweep.table, {"period", "stride", "residual_cycles"}, row));
        if (parts.size() < 3) {
            parts.push_back(fmt::format("{} by {:+.2f}", sweep.place(row), residuals[row]));
        }
    }
    return {"unexplained_cells",
            rows.empty() ? "The model explains every cell that was measured steadily (" +
                               counted(judged, "cell") + ")."
                         : fmt::format("The model does not explain {}; furthest in cycles are "
                                       "(period, stride) {}.",
                                       counted(rows.size(), "cell"), join(parts, ", ")),
            {{"count", static_cast<double>(rows.size())}, {"cells", records}}};
}

}  // namespace

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    const bool measured = source == Source::measured;
    const auto modelled = table.numbers("wavefronts_mean");
    const std::string source_column = measured ? "measured_wavefronts" : "wavefronts_mean";
    Sweep sweep{&table, cells_of(params, table), table.numbers(source_column),
                rows_with(table, {source_column})};
    std::vector<Finding> findings;
    if (measured && sweep.rows.empty()) {
        const RowIndices timed =
            rows_with(table, {"residual_cycles", value_column(quantity_of(params))});
        if (timed.empty()) {
            return {};
        }
        const std::vector<double> levels = distinct_values(modelled, timed);
        if (levels.back() - levels.front() >= ridge_wavefronts) {
            findings.push_back({"no_effect",
                                "No effect found: the timings do not rise with the model's "
                                "conflicts, so they show no ridge."});
        } else {
            findings.push_back({"model_only",
                                "These cells are too alike to turn cycles into wavefronts, so the "
                                "ridges and rankings here are the model's."});
            sweep.wavefronts = modelled;
            sweep.rows = timed;
        }
    }
    const auto ridges = table.texts("ridge");
    for (const std::size_t row : sweep.rows) {
        ridges[row] = sweep.on_ridge(row) ? family_of(sweep.cells[row]).id : "";
    }
    if (!sweep.rows.empty()) {
        findings.push_back(removes_or_moves(sweep));
        findings.push_back(spike_at_period_minus_1(sweep));
        findings.push_back(ridge_families(sweep));
        findings.push_back(safest_periods(sweep, params.integers("stride").size()));
    }
    if (measured) {
        findings.push_back(unexplained_cells(sweep, quantity_of(params)));
    }
    return findings;
}

}  // namespace gpuprobe::phase_sweep
