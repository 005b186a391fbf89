#include "calibration/sheet.hpp"

#include <algorithm>
#include <set>

#include "calibration/assess.hpp"
#include "calibration/judge.hpp"
#include "core/params.hpp"
#include "core/registry.hpp"
#include "core/rows.hpp"
#include "core/text.hpp"

namespace gpuprobe {
namespace {

enum class Part : std::uint8_t { experiment, sweep, sampling };

Part part_of(const Probe& probe, const Setting& setting) {
    const auto column = std::ranges::find(probe.columns, setting.name, &Column::name);
    const Parameter& parameter = *find_parameter(probe.parameters, setting.name);
    if ((column != probe.columns.end() && column->role == Role::axis) || parameter.chooses_rows) {
        return Part::sweep;
    }
    return parameter.sampling_only ? Part::sampling : Part::experiment;
}

std::string assignment_text(const Setting& setting) {
    return setting.name + "=" + setting_text(setting);
}

Words assignments_of(const Probe& probe, const Params& params, Part part) {
    Words texts;
    for (const Setting& setting : params.settings) {
        if (part_of(probe, setting) == part) {
            texts.push_back(assignment_text(setting));
        }
    }
    return texts;
}

std::string text_of(const Sheet& sheet, Part part) {
    Words texts = assignments_of(*sheet.probe, sheet.params, part);
    texts.insert(texts.begin(), sheet.probe->name);
    return join(texts, " ");
}

Table keys_of(const Probe& probe, const Table& table) {
    std::vector<Column> columns;
    for (const std::string& name :
         probe.joining.columns.empty() ? axis_names(table) : probe.joining.columns) {
        columns.push_back(table.column(name));
    }
    Table keys(columns, table.rows());
    for (const Column& column : columns) {
        keys.copy_column(table, column.name);
    }
    return keys;
}

bool is_compared(const Column& column) {
    return column.role == Role::measured && column.type == CellType::number &&
           !is_missing(std::fmax(column.tolerance, column.relative_tolerance));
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

Track track_of(const Result& result, const Column& column) {
    Track track{column, {}, {}};
    const auto values = result.table.numbers(column.name);
    if (std::ranges::all_of(values, is_missing)) {
        return track;
    }
    track.values.assign(values.begin(), values.end());
    const bool spoiled = column.by_events && events_were_disturbed(result.health);
    for (std::size_t row = 0; row < values.size(); ++row) {
        track.spreads.push_back(spoiled ? HUGE_VAL : spread_at(result.table, column, row));
    }
    return track;
}

std::vector<double> shares_by(double (*share_of)(const Table&, std::size_t), const Table& table) {
    std::vector<double> shares(table.rows());
    for (std::size_t row = 0; share_of != nullptr && row < table.rows(); ++row) {
        shares[row] = share_of(table, row);
    }
    return shares;
}

/// Orders rows by their figures, missing ones first.
std::vector<double> figures_at(const Sheet& sheet, std::size_t row) {
    std::vector<double> figures;
    figures.reserve(sheet.tracks.size());
    for (const Track& track : sheet.tracks) {
        figures.push_back(std::fmax(track.value(row), -HUGE_VAL));
    }
    return figures;
}

}  // namespace

double Track::tolerance_at(double figure) const {
    constexpr double rounding = 1e-9;
    return std::fmax(column.tolerance, column.relative_tolerance * std::abs(figure)) + rounding;
}

bool Sheet::is_measured(std::size_t row) const {
    return std::ranges::any_of(tracks,
                               [&](const Track& track) { return !is_missing(track.value(row)); });
}

std::string Sheet::row_name(std::size_t row) const {
    Words names;
    std::ranges::transform(keys.columns(), std::back_inserter(names), &Column::name);
    return row_text(keys, names, row);
}

std::string doubt_about(const Calibration& recorded, const Calibration& fresh) {
    for (const Calibration* calibration : {&fresh, &recorded}) {
        for (const Check& check : calibration->checks) {
            if (check.kind == CheckKind::health && check.verdict != Verdict::pass &&
                check.id != all_rows_check) {
                return check.id + " is " + number_text(check.observed, 3) + ": " + check.detail;
            }
        }
    }
    if (std::ranges::count(fresh.checks, CheckKind::health, &Check::kind) ==
        std::ssize(fresh.checks)) {
        return "no check could be judged";
    }
    return recorded.verdict == Verdict::inconclusive ? "it was recorded as such" : "";
}

Sheet sheet_of(Result stored, const std::string& path, const std::string& name) {
    const Probe& probe = probe_named(stored.probe);
    const Calibration recorded = stored.calibration;
    const Result fresh = reassess(probe, std::move(stored), {});
    Sheet sheet{path,
                name,
                &probe,
                fresh.params,
                fresh.environment,
                fresh.health,
                keys_of(probe, fresh.table),
                {},
                shares_by(probe.joining.between_cards, fresh.table),

                doubt_about(recorded, fresh.calibration),
                {}};
    const std::vector<double> between_runs = shares_by(probe.joining.between_runs, fresh.table);
    std::ranges::transform(sheet.between_cards, between_runs, sheet.between_cards.begin(),
                           std::ranges::max);
    for (const Column& column : probe.columns) {
        if (is_compared(column)) {
            Track& track = sheet.tracks.emplace_back(track_of(fresh, column));
            if (probe.joining.between_runs != nullptr) {
                track.between_runs = between_runs;
            }
        }
    }
    std::ranges::copy_if(recorded.checks, std::back_inserter(sheet.failed_checks),
                         [](const Check& check) { return check.verdict == Verdict::fail; });
    for (const auto* checks : {&recorded.checks, &fresh.calibration.checks}) {
        for (const Check& check : *checks) {
            if (check.verdict != Verdict::pass && sheet.caveat.empty()) {
                sheet.caveat = check.id + ", " + check.detail;
            }
        }
    }
    return sheet;
}

Words row_keys(const Sheet& sheet) {
    Words keys(sheet.keys.rows());
    for (std::size_t row = 0; row < keys.size(); ++row) {
        keys[row] = sheet.row_name(row);
    }
    Rows order = all_rows(sheet.keys);
    std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
        const int by_key = keys[a].compare(keys[b]);
        return by_key != 0 ? by_key < 0 : figures_at(sheet, a) < figures_at(sheet, b);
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

Words experiment_settings(const Probe& probe, const Params& params) {
    return assignments_of(probe, params, Part::experiment);
}

std::string experiment_of(const Sheet& sheet) {
    return text_of(sheet, Part::experiment);
}

std::string sweep_of(const Sheet& sheet) {
    return text_of(sheet, Part::sweep);
}

bool sweeps_overlap(const Sheet& a, const Sheet& b) {
    return std::ranges::all_of(a.params.settings, [&](const Setting& setting) {
        const auto share_a_value = [&]<class Values>(const Values& ours) {
            const std::set known(ours.begin(), ours.end());
            const Setting* theirs = b.params.find(setting.name);
            return theirs == nullptr ||
                   std::ranges::any_of(std::get<Values>(theirs->values),
                                       [&](const auto& value) { return known.contains(value); });
        };
        return part_of(*a.probe, setting) != Part::sweep ||
               std::visit(share_a_value, setting.values);
    });
}

std::string experiment_difference(const Sheet& before, const Sheet& after) {
    Words now;
    Words then;
    for (const Parameter& parameter : before.probe->parameters) {
        const Setting* ours = before.params.find(parameter.name);
        const Setting* theirs = after.params.find(parameter.name);
        const Setting* given = ours != nullptr ? ours : theirs;
        const auto text = [&](const Setting* setting) {
            return setting != nullptr ? assignment_text(*setting) : "the default " + parameter.name;
        };
        if (given != nullptr && part_of(*before.probe, *given) == Part::experiment &&
            text(ours) != text(theirs)) {
            now.push_back(text(theirs));
            then.push_back(text(ours));
        }
    }
    return join(now, " ") + ", not " + join(then, " ");
}

}  // namespace gpuprobe
