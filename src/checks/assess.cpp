#include "checks/assess.hpp"

#include <algorithm>
#include <unordered_set>

#include "checks/claims.hpp"
#include "core/cells.hpp"
#include "core/description.hpp"
#include "core/params.hpp"
#include "core/plan.hpp"
#include "core/registry.hpp"
#include "gpuprobe/analysis.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"

namespace gpuprobe {
namespace {

void name_unmeasured_rows(const Table& table, Judge& judge) {
    const auto reasons = table.texts(reason_column);
    const auto has_reason = [](const std::string& reason) { return !reason.empty(); };
    const auto first = std::ranges::find_if(reasons, has_reason);
    if (first != reasons.end()) {
        const auto count = static_cast<std::size_t>(std::ranges::count_if(reasons, has_reason));
        const auto row = static_cast<std::size_t>(first - reasons.begin());
        judge.skip(unmeasured_rows_check, counted(count, "row") + " could not be measured; " +
                                              row_text(table, axis_names(table), row) + " " +
                                              *first);
    }
}

/// As in every file that gpuprobe wrote, which then needs no look at each row.
bool has_planned_rows(const Table& planned, const Table& stored) {
    return std::ranges::all_of(axis_names(planned), [&](const std::string& name) {
        return planned.column(name).type == CellType::text
                   ? std::ranges::equal(planned.texts(name), stored.texts(name))
                   : std::ranges::equal(planned.numbers(name), stored.numbers(name));
    });
}

std::size_t absent_rows(const Table& planned, const Table& stored) {
    const Strings axes = axis_names(planned);
    std::unordered_set<std::string> present;
    for (std::size_t row = 0; row < stored.rows(); ++row) {
        present.insert(row_text(stored, axes, row));
    }
    std::size_t absent = 0;
    for (std::size_t row = 0; row < planned.rows(); ++row) {
        absent += present.contains(row_text(planned, axes, row)) ? 0 : 1;
    }
    return absent;
}

/// A probe may take its axes for granted, so a file's must be values that a run could have had.
void require_valid_axis(const Probe& probe, const Table& table, const std::string& name) {
    const Parameter* parameter = find_parameter(probe.parameters, name);
    const IntegerDomain counting{0, most_rows};
    for (std::size_t row = 0; row < table.rows(); ++row) {
        try {
            const std::string text = cell_text(table, name, row, 17);
            if (parameter == nullptr) {
                require_in_domain(parse_integer(text), counting);
            } else if (const auto* integers = std::get_if<IntegerDomain>(&parameter->domain)) {
                require_in_domain(parse_integer(text), *integers);
            } else if (const auto* reals = std::get_if<RealDomain>(&parameter->domain)) {
                parse_reals(text, *reals);
            } else if (const auto* syntax = std::get_if<SyntaxDomain>(&parameter->domain)) {
                syntax->normalise(text);
            } else if (const auto& words = std::get<WordDomain>(parameter->domain).choices;
                       std::ranges::find(words, text) == words.end()) {
                throw bad_input(unknown_name("value", text, words));
            }
        } catch (const Error& error) {
            throw error.within("rows[" + std::to_string(row) + "]." + name);
        }
    }
}

Table observations_of(const Probe& probe, const Table& stored) {
    Table table(probe.columns.all, stored.rows());
    const auto take = [&](const std::string& name) {
        const Column* column = stored.find(name);
        if (column != nullptr && column->type != table.column(name).type) {
            throw bad_input("the column " + name + " holds the wrong type of value");
        }
        if (column != nullptr) {
            table.copy_column(stored, name);
        }
        return column != nullptr;
    };
    for (const std::string& name : axis_names(table)) {
        if (!take(name)) {
            throw bad_input("the column " + name + " is missing");
        }
    }
    std::ranges::for_each(measured_names(table), take);
    return table;
}

void assess_with(const Probe& probe, Result& result, Judge& judge) {
    result.table.round_numbers();
    name_unmeasured_rows(result.table, judge);
    if (result.partial) {
        const auto unreached =
            std::ranges::count(result.table.texts(reason_column), unreached_reason);
        judge.lacks(partial_check, std::max<std::size_t>(unreached, 1),
                    "the run timed out; rows that it did not reach");
    }
    result.findings.clear();
    result.facts.clear();
    Claims claims(judge, baseline_is_required(result.params));
    Analysis analysis(result, &claims);
    probe.analyse(analysis);
    claims.judge_the_rest();
    result.calibration = judge.conclude();
    result.description = description_of(probe, result.params);
    describe_rows(probe, result);
}

}  // namespace

void assess(const Probe& probe, Result& result, std::span<const Baseline> baselines) {
    Judge judge(result, baselines);
    assess_with(probe, result, judge);
}

Result reassess(const Probe& probe, Result stored, std::span<const Baseline> baselines,
                std::vector<Curve>* curves) {
    stored.table = observations_of(probe, stored.table);
    std::size_t absent = 0;
    if (const Table planned =
            planned_axes(probe, stored.params, given_device(stored.environment.device));
        !has_planned_rows(planned, stored.table)) {
        for (const std::string& name : axis_names(planned)) {
            require_valid_axis(probe, stored.table, name);
        }
        if (probe.validate) {
            probe.validate(stored.params, Rows(stored.table));
        }
        absent = absent_rows(planned, stored.table);
    }
    predict(probe, stored.params, stored.table);
    Judge judge(stored, baselines, curves);
    judge.lacks(all_rows_check, absent, "rows that the parameters call for and the file lacks");
    assess_with(probe, stored, judge);
    return stored;
}

Result afresh_if_known(Result stored, std::span<const Baseline> baselines) {
    const Probe* probe = find_probe(stored.probe);
    return probe != nullptr ? reassess(*probe, std::move(stored), baselines) : stored;
}

Result prediction(const Probe& probe, const Params& params) {
    Result result;
    result.probe = probe.name;
    result.source = Source::predicted;
    result.params = params;
    result.description = description_of(probe, params);
    result.table = planned_table(probe, params, given_device());
    predict(probe, params, result.table);
    Analysis analysis(result, nullptr);
    if (probe.explain_model) {
        probe.explain_model(analysis);
    } else {
        analysis.note("no_model", {},
                      "Only a measurement can answer this. The rows are those of a typical GPU.");
    }
    result.table.remove_columns_if([](const Column& column) {
        return column.role == Role::measured || column.role == Role::derived;
    });
    return result;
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

Exit exit_code_of(const Calibration& calibration, bool strict) {
    if (calibration.verdict == Verdict::fail || (strict && !calibration.skipped_checks.empty())) {
        return Exit::failed;
    }
    return calibration.verdict == Verdict::pass ? Exit::ok : Exit::inconclusive;
}

}  // namespace gpuprobe
