#include "compare/difference.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "compare/shape.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

std::vector<JoinedRow> join_rows(const Strings& old_keys, const Strings& new_keys,
                                 Difference& difference) {
    // Two runs of one sweep agree row by row, and need no lookup.
    std::vector<JoinedRow> rows;
    rows.reserve(old_keys.size());
    const auto alike =
        static_cast<std::size_t>(std::ranges::mismatch(old_keys, new_keys).in1 - old_keys.begin());
    for (std::size_t row = 0; row < alike; ++row) {
        rows.push_back({row, row});
    }
    std::unordered_map<std::string_view, std::size_t> waiting;
    for (std::size_t row = alike; row < new_keys.size(); ++row) {
        waiting.emplace(new_keys[row], row);
    }
    for (std::size_t row = alike; row < old_keys.size(); ++row) {
        if (const auto partner = waiting.extract(old_keys[row])) {
            rows.push_back({row, partner.mapped()});
        } else {
            difference.only_before.push_back(old_keys[row]);
        }
    }
    std::ranges::copy_if(new_keys, std::back_inserter(difference.only_after),
                         [&](const std::string& key) { return waiting.contains(key); });
    return rows;
}

CellChange cell_change(const MetricColumn& before, const MetricColumn& after, JoinedRow row,
                       bool same_card) {
    CellChange cell{Change::inconclusive, "", before.value(row.before), after.value(row.after)};
    if (is_missing(cell.after) || !before.is_steady(row.before) || !after.is_steady(row.after)) {
        return cell;
    }
    cell.allowed = before.allowed(row.before, cell.before, cell.after, same_card) +
                   before.spreads[row.before] + after.spreads[row.after];
    const double rise = cell.after - cell.before;
    if (std::abs(rise) <= cell.allowed) {
        cell.change = Change::same;
    } else {
        const Better good = rise > 0 ? Better::higher : Better::lower;
        cell.change = before.column.better == good ? Change::better : Change::worse;
    }
    return cell;
}

ColumnChange by_figure(const Measurement& before, const Measurement& after, std::size_t metric,
                       std::span<const JoinedRow> rows, const Strings& names) {
    ColumnChange column{before.metrics[metric].column};
    const bool same_card = before.gpu() == after.gpu();
    for (const JoinedRow row : rows) {
        if (is_missing(before.metrics[metric].value(row.before))) {
            continue;
        }
        CellChange cell =
            cell_change(before.metrics[metric], after.metrics[metric], row, same_card);
        for (const auto& [side, place] : {std::pair(&before, row.before), {&after, row.after}}) {
            if (cell.change != Change::same && side->distrusted_rows.contains(place)) {
                cell.change = Change::inconclusive;
                cell.excuse = side->distrusted_rows.at(place);
            }
        }
        column.count(cell.change);
        if (cell.change != Change::same) {
            cell.row = names[row.before];
            column.cells.push_back(std::move(cell));
        }
    }
    std::ranges::stable_sort(column.cells, std::greater(), [](const CellChange& cell) {
        return std::pair(cell.change,
                         std::fmax(std::abs(cell.after - cell.before) / cell.allowed, 0));
    });
    column.cells.resize(std::min(column.cells.size(), most_listed_cells));
    column.cells.shrink_to_fit();
    return column;
}

void judge_laws(const Measurement& before, const Measurement& after, Difference& difference) {
    for (const Check& check : after.failed_laws) {
        if (std::ranges::count(before.failed_laws, check.id, &Check::id) == 0) {
            difference.newly_failed_laws.push_back(check.id);
            difference.change = Change::worse;
        }
    }
    // No gain counts in a result that breaks a law.
    const std::string broken =
        after.failed_laws.empty() ? after.broken_limit : after.failed_laws.front().id;
    for (ColumnChange& column : difference.columns) {
        if (column.change == Change::better && !broken.empty()) {
            column.change = Change::inconclusive;
            difference.change = std::max(difference.change, column.change);
            column.counts[static_cast<std::size_t>(Change::inconclusive)] =
                std::exchange(column.counts[static_cast<std::size_t>(Change::better)], 0);
            for (CellChange& cell : column.cells) {
                cell.change = Change::inconclusive;
                cell.excuse = "NEW seems better, but fails " + broken;
            }
        }
    }
}

}  // namespace

std::size_t ColumnChange::total() const {
    return std::reduce(counts.begin(), counts.end());
}

Difference difference_of(const Measurement& before, const Measurement& after, Judging judging) {
    Difference difference;
    const Strings old_keys = row_keys(before.keys, before.metrics);
    std::vector<JoinedRow> rows =
        join_rows(old_keys, row_keys(after.keys, after.metrics), difference);
    // Another GPU may be too small for a row. The same one should not have lost it.
    std::erase_if(rows, [&](JoinedRow row) {
        const bool in_old = before.is_measured(row.before);
        if (in_old == after.is_measured(row.after) || (in_old && judging == Judging::by_figure)) {
            return false;
        }
        (in_old ? difference.only_before : difference.only_after).push_back(old_keys[row.before]);
        return true;
    });
    difference.matched_rows = rows.size();
    for (std::size_t metric = 0; metric < before.metrics.size(); ++metric) {
        if (!before.metrics[metric].is_judged) {
            continue;
        }
        ColumnChange column = judging == Judging::by_shape
                                  ? by_shape(before, after, metric, rows)
                                  : by_figure(before, after, metric, rows, old_keys);
        if (column.total() > 0) {
            difference.change = std::max(difference.change, column.change);
            difference.columns.push_back(std::move(column));
        }
    }
    for (const Measurement* measurement : {&before, &after}) {
        if (!measurement->doubt.empty()) {
            difference.doubts.push_back(measurement->path +
                                        " is inconclusive: " + measurement->doubt);
        }
    }
    if (!after.lack.empty()) {
        difference.doubts.push_back(after.path + " is incomplete. " + after.lack);
    }
    if (difference.columns.empty()) {
        difference.doubts.emplace_back(judging == Judging::by_shape
                                           ? "No curve has two measured points in both results."
                                           : "No measured row is in both results.");
    }
    judge_laws(before, after, difference);
    if (!difference.doubts.empty()) {
        difference.change = std::max(difference.change, Change::inconclusive);
    }
    return difference;
}

}  // namespace gpuprobe
