#include "compare/measurement.hpp"

#include <algorithm>
#include <set>

#include "checks/assess.hpp"
#include "core/cells.hpp"
#include "core/description.hpp"
#include "core/params.hpp"

#include "gpuprobe/text.hpp"
#include "trace/summary.hpp"
#include "trace/trace_result.hpp"

namespace gpuprobe {
namespace {

std::string text_of(const Measurement& measurement, Part part) {
    Strings texts = assignments_of(measurement.description, measurement.params, part);
    texts.insert(texts.begin(), measurement.probe);
    return join(texts, " ");
}

/// Two builds may mean different things by a probe that this one lacks.
std::string metrics_text(const Measurement& measurement) {
    return "the metrics " +
           join(each(measurement.metrics,
                     [](const MetricColumn& one) {
                         return one.column.name +
                                (one.column.unit.empty() ? "" : " (" + one.column.unit + ")");
                     }),
                ",");
}

}  // namespace

bool Measurement::is_measured(std::size_t row) const {
    return std::ranges::any_of(metrics, [&](const MetricColumn& metric) {
        return metric.is_judged && !is_missing(metric.value(row));
    });
}

std::string Measurement::row_name(std::size_t row) const {
    Strings names;
    std::ranges::transform(keys.columns(), std::back_inserter(names), &Column::name);
    return row_text(keys, names, row);
}

Measurement measurement_of(Result stored, const std::string& path, const std::string& name) {
    const Calibration recorded = stored.calibration;
    const Result fresh = is_trace(stored) ? access_summary(trace_from(stored))
                                          : afresh_if_known(std::move(stored), {});
    const Description& description = fresh.description;
    Measurement measurement{path,
                            name,
                            fresh.probe,
                            {.swept = description.swept, .sampling = description.sampling},
                            fresh.params,
                            fresh.environment,
                            fresh.health,
                            keys_of(fresh),
                            metrics_of(fresh),
                            doubt_about(recorded, fresh.calibration)};
    std::ranges::copy_if(recorded.checks, std::back_inserter(measurement.recorded_failures),
                         [](const Check& check) { return check.verdict == Verdict::fail; });
    // Only the run itself knew its baselines.
    std::vector<Check> checks = fresh.calibration.checks;
    std::ranges::copy_if(recorded.checks, std::back_inserter(checks),
                         [](const Check& check) { return check.kind == CheckKind::baseline; });
    for (const Check& check : checks) {
        if (check.verdict == Verdict::fail && check.kind == CheckKind::law) {
            measurement.failed_laws.push_back(check);
            if (measurement.broken_limit.empty() && is_limit(check)) {
                measurement.broken_limit = check.id;
            }
        }
        if (check.verdict != Verdict::pass && measurement.caveat.empty()) {
            measurement.caveat = check.id + ": " + check.detail;
        }
        if (check.id == all_rows_check) {
            measurement.lack = "It lacks " + number_text(check.observed) +
                               " of the rows that its parameters call for.";
        }
    }
    measurement.warnings = each(fresh.calibration.warnings, &CheckNote::reason);
    measurement.distrusted_rows = fresh.distrusted_rows;
    return measurement;
}

std::string experiment_of(const Measurement& measurement) {
    return text_of(measurement, Part::experiment) + " " + metrics_text(measurement);
}

std::string sweep_of(const Measurement& measurement) {
    return text_of(measurement, Part::sweep);
}

bool sweeps_overlap(const Measurement& a, const Measurement& b) {
    return std::ranges::all_of(a.params.settings, [&](const Setting& setting) {
        const auto share_a_value = [&]<class Stored>(const Stored& ours) {
            const std::set known(ours.begin(), ours.end());
            const Setting* theirs = b.params.find(setting.name);
            const Stored* others =
                theirs != nullptr ? std::get_if<Stored>(&theirs->values) : nullptr;
            return others == nullptr || std::ranges::any_of(*others, [&](const auto& value) {
                       return known.contains(value);
                   });
        };
        return part_of(a.description, setting) != Part::sweep ||
               std::visit(share_a_value, setting.values);
    });
}

std::string experiment_difference(const Measurement& before, const Measurement& after) {
    Strings now;
    Strings then;
    Strings names;
    for (const Measurement* one : {&before, &after}) {
        for (const Setting& setting : one->params.settings) {
            if (part_of(one->description, setting) == Part::experiment) {
                place_in(names, setting.name);
            }
        }
    }
    const auto add_if_unlike = [&](const auto& text) {
        if (text(before) != text(after)) {
            now.push_back(text(after));
            then.push_back(text(before));
        }
    };
    for (const std::string& name : names) {
        add_if_unlike([&](const Measurement& one) {
            const Setting* setting = one.params.find(name);
            return setting != nullptr ? assignment_text(*setting) : "the default " + name;
        });
    }
    add_if_unlike(metrics_text);
    return join(now, " ") + ", not " + join(then, " ");
}

}  // namespace gpuprobe
