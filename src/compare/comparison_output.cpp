#include "compare/comparison_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "compare/environment_changes.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

std::string word_for(Change change, Judging judging) {
    return change == Change::worse && judging == Judging::by_shape ? "different" : name_of(change);
}

std::string status_of(const ComparedPair& compared) {
    if (compared.difference) {
        return word_for(compared.difference->change, compared.judging);
    }
    return compared.pair.before != nullptr ? "missing" : "new";
}

const Measurement& newest_of(const Pair& pair) {
    return *(pair.after != nullptr ? pair.after : pair.before);
}

/// Why the pair cannot pass or has no partner, apart from its columns.
Strings reasons_of(const ComparedPair& compared) {
    if (!compared.difference) {
        const Measurement& measurement = newest_of(compared.pair);
        Strings reasons{compared.pair.why_alone};
        if (!measurement.doubt.empty()) {
            reasons.push_back("It is inconclusive: " + measurement.doubt);
        }
        if (!measurement.lack.empty()) {
            reasons.push_back(measurement.lack);
        }
        return reasons;
    }
    Strings reasons = compared.difference->doubts;
    if (const Strings& laws = compared.difference->newly_failed_laws; !laws.empty()) {
        reasons.push_back("NEW fails laws that OLD does not: " + join_and(laws) + ".");
    }
    return reasons;
}

std::string cell_sentence(const CellChange& cell, const Column& column) {
    if (cell.change == Change::inconclusive) {
        const std::string why =
            cell.excuse.empty() ? "the timing was unsteady or disturbed" : cell.excuse;
        return "The first is at " + cell.row + ", " +
               (is_missing(cell.after) ? "which NEW did not measure" : "where " + why) + ".";
    }
    const std::string percent =
        cell.before == 0 ? "" : fmt::format(" ({:+.1f}%)", 100 * (cell.after / cell.before - 1));
    const int decimals = std::abs(cell.before) < 1 ? 5 : 2;
    return fmt::format(
        "The largest change is at {}, from {} to {}{}{}. The tolerance is {}.", cell.row,
        number_text(cell.before, decimals), number_text(cell.after, decimals),
        column.unit.empty() ? "" : " " + column.unit, percent, number_text(cell.allowed, decimals));
}

std::string curve_sentence(const CurveChange& curve) {
    Strings parts;
    if (const CellChange& point = curve.furthest; point.change == Change::worse) {
        parts.push_back(fmt::format("moves from {:.0f}% to {:.0f}% of its range at {}",
                                    100 * point.before, 100 * point.after, point.row));
    }
    if (!curve.peaks_lost.empty()) {
        parts.push_back("loses its peaks at " + ranges_text(curve.peaks_lost));
    }
    if (!curve.peaks_gained.empty()) {
        parts.push_back("has new peaks at " + ranges_text(curve.peaks_gained));
    }
    return "The first curve, " + curve.curve + ", " +
           (parts.empty() ? "has unsteady points" : join_and(parts)) + ".";
}

std::string column_sentence(const ColumnChange& column, Judging judging) {
    Strings parts;
    for (const Change change : {Change::worse, Change::inconclusive, Change::better}) {
        const bool behaviour = change == Change::worse && judging == Judging::by_figure &&
                               column.column.better == Better::neither;
        if (const std::size_t count = column.counts.at(static_cast<std::size_t>(change))) {
            parts.push_back((behaviour ? "changed" : word_for(change, judging)) + " in " +
                            count_text(count));
        }
    }
    const auto curve = std::ranges::find(column.curves, column.change, &CurveChange::change);
    const bool of_curves = curve != column.curves.end();
    return fmt::format(
        "{} is {} of {}. {}", column.column.name, join_and(parts),
        counted(column.total(), of_curves ? "curve" : "row"),
        of_curves ? curve_sentence(*curve) : cell_sentence(column.cells.front(), column.column));
}

std::string agreement_sentence(const Difference& difference) {
    std::size_t curves = 0;
    std::size_t peaks = 0;
    double furthest = 0;
    for (const ColumnChange& column : difference.columns) {
        for (const CurveChange& curve : column.curves) {
            ++curves;
            peaks += curve.peaks_before.size();
            furthest = std::fmax(furthest, std::abs(curve.furthest.after - curve.furthest.before));
        }
    }
    return fmt::format("The shapes agree to within {:.1f}% of their range, over {} with {}.",
                       100 * furthest, counted(curves, "curve"), counted(peaks, "peak"));
}

void add_unmatched(const Strings& rows, const std::string& side, ReportSection& section) {
    constexpr std::size_t shown = 3;
    if (!rows.empty()) {
        section.details.push_back("Only " + side + " has " + counted(rows.size(), "row") + ": " +
                                  join(std::span(rows).first(std::min(rows.size(), shown)), "; ") +
                                  (rows.size() > shown ? "; ..." : "."));
        section.cases.push_back(
            {"only_in_" + canonical(side), Exit::ok, section.details.back(), true});
    }
}

/// What changes no verdict, and should be known of either side.
Strings remarks_of(const ComparedPair& compared) {
    Strings remarks;
    for (const auto& [side, one] :
         {std::pair("OLD", compared.pair.before), {"NEW", compared.pair.after}}) {
        if (one == nullptr) {
            continue;
        }
        if (!one->caveat.empty() && one->doubt.empty()) {
            remarks.push_back(
                fmt::format("{} does not pass gpuprobe check: {}", side, one->caveat));
        }
        for (const std::string& warning : one->warnings) {
            remarks.push_back(fmt::format("Warning on {}: {}.", side, warning));
        }
    }
    return remarks;
}

Json column_change_json(const ColumnChange& column, Judging judging) {
    Json::Members counts;
    for (std::size_t i = 0; i < column.counts.size(); ++i) {
        counts.emplace_back(word_for(static_cast<Change>(i), judging), column.counts.at(i));
    }
    const auto cell_json = [&](const CellChange& cell) {
        return Json::object({{"row", cell.row},
                             {"status", word_for(cell.change, judging)},
                             {"old", cell.before},
                             {"new", cell.after},
                             {"allowed", cell.allowed}});
    };
    const auto curve_json = [&](const CurveChange& curve) {
        return Json::object({{"curve", curve.curve},
                             {"status", word_for(curve.change, judging)},
                             {"furthest", cell_json(curve.furthest)},
                             {"old_peaks", Json::array_of(curve.peaks_before)},
                             {"new_peaks", Json::array_of(curve.peaks_after)},
                             {"lost_peaks", Json::array_of(curve.peaks_lost)},
                             {"gained_peaks", Json::array_of(curve.peaks_gained)}});
    };
    return Json::object({{"name", column.column.name},
                         {"better", name_of(column.column.better)},
                         {"status", word_for(column.change, judging)},
                         {"counts", Json::object(counts)},
                         {"cells", Json::array_of(column.cells, cell_json, line_each)},
                         {"curves", Json::array_of(column.curves, curve_json, line_each)}},
                        line_each);
}

std::vector<EnvironmentChange> changes_of(const ComparedPair& compared) {
    return compared.difference ? environment_changes(*compared.pair.before, *compared.pair.after)
                               : std::vector<EnvironmentChange>{};
}

}  // namespace

ReportSection pair_section(const ComparedPair& compared) {
    ReportSection section{newest_of(compared.pair).path, status_of(compared), compared.code(),
                          reasons_of(compared)};
    const std::string reasons = join(section.details, " ");
    if (!compared.difference) {
        section.cases.push_back({"partner", section.code, reasons, true});
        append(section.details, remarks_of(compared));
        return section;
    }
    const Difference& difference = *compared.difference;
    if (!reasons.empty()) {
        const bool failed = !difference.newly_failed_laws.empty();
        section.cases.push_back(
            {"calibration", failed ? Exit::failed : Exit::inconclusive, reasons});
    }
    for (const ColumnChange& column : difference.columns) {
        section.cases.push_back({column.column.name, code_of(column.change)});
        if (column.change != Change::same) {
            section.cases.back().message =
                section.details.emplace_back(column_sentence(column, compared.judging));
        }
    }
    if (compared.judging == Judging::by_shape && difference.change == Change::same) {
        section.details.push_back(agreement_sentence(difference));
    }
    add_unmatched(difference.only_before, "OLD", section);
    add_unmatched(difference.only_after, "NEW", section);
    append(section.details, remarks_of(compared));
    if (difference.change != Change::same ||
        compared.pair.before->name != compared.pair.after->name) {
        section.details.push_back("It is compared with " + compared.pair.before->path + ".");
    }
    return section;
}

Json pair_json(const ComparedPair& compared) {
    const auto path_of = [](const Measurement* measurement) {
        return measurement != nullptr ? measurement->path : "";
    };
    const auto change_json = [](const EnvironmentChange& change) {
        return Json::object(
            {{"field", change.field}, {"old", change.before}, {"new", change.after}});
    };
    const auto column_json = [&](const ColumnChange& column) {
        return column_change_json(column, compared.judging);
    };
    const Difference none;
    const Difference& difference = compared.difference ? *compared.difference : none;
    return Json::object(
        {{"name", newest_of(compared.pair).name},
         {"probe", newest_of(compared.pair).probe},
         {"old", path_of(compared.pair.before)},
         {"new", path_of(compared.pair.after)},
         {"status", status_of(compared)},
         {"exit_code", static_cast<int>(compared.code())},
         {"reasons", Json::array_of(reasons_of(compared))},
         {"remarks", Json::array_of(remarks_of(compared))},
         {"matched_rows", difference.matched_rows},
         {"only_in_old", Json::array_of(difference.only_before)},
         {"only_in_new", Json::array_of(difference.only_after)},
         {"environment", Json::array_of(changes_of(compared), change_json, line_each)},
         {"columns", Json::array_of(difference.columns, column_json, line_each)}},
        line_each);
}

Strings environment_notes(std::span<const ComparedPair> pairs) {
    std::map<std::string, std::set<std::string>> by_field;
    for (const ComparedPair& compared : pairs) {
        for (const EnvironmentChange& change : changes_of(compared)) {
            by_field[change.field].insert(change.text());
        }
    }
    Strings notes;
    for (const auto& [field, texts] : by_field) {
        notes.push_back("The runs differ in " + *texts.begin() +
                        (texts.size() > 1 ? ", and likewise in other results." : "."));
    }
    if (by_field.contains("gpu_name") && pairs.front().judging == Judging::by_figure) {
        notes.emplace_back(
            "These are different models of GPU. --shape compares their curves, and gpuprobe "
            "profile OLD NEW sets their figures side by side.");
    }
    return notes;
}

}  // namespace gpuprobe
