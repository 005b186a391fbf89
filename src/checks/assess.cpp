#include "checks/assess.hpp"

#include <algorithm>
#include <unordered_set>

#include "checks/cell_baselines.hpp"
#include "checks/circumstances.hpp"
#include "checks/claims.hpp"
#include "core/cells.hpp"
#include "core/description.hpp"
#include "core/obstacles.hpp"
#include "core/params.hpp"
#include "core/plan.hpp"
#include "core/registry.hpp"
#include "gpuprobe/analysis.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"

namespace gpuprobe {
namespace {

/// As in every file that gpuprobe wrote, which then needs no look at each row.
bool has_planned_rows(const Table& planned, const Table& stored) {
    return std::ranges::all_of(axis_names(planned), [&](const std::string& name) {
        return planned.column(name).type == CellType::text
                   ? std::ranges::equal(planned.texts(name), stored.texts(name))
                   : std::ranges::equal(planned.numbers(name), stored.numbers(name));
    });
}

void check_rows(const Table& planned, const Table& stored, Judge& judge) {
    const Strings axes = axis_names(planned);
    std::unordered_set<std::string> present;
    for (std::size_t row = 0; row < stored.rows(); ++row) {
        present.insert(row_text(stored, axes, row));
    }
    std::size_t absent = 0;
    for (std::size_t row = 0; row < planned.rows(); ++row) {
        absent += present.contains(row_text(planned, axes, row)) ? 0 : 1;
    }
    judge.lacks(all_rows_check, absent, "The file lacks ROWS that its parameters call for.");
    judge.lacks("rows.distinct", stored.rows() - present.size(),
                "The file has ROWS with the same axes as another.");
}

void check_units(const Probe& probe, const Table& stored, Judge& judge) {
    Strings changed;
    for (const Column& column : probe.columns.all) {
        if (const Column* own = stored.find(column.name);
            own != nullptr && own->unit != column.unit) {
            changed.push_back(column.name + " is in " + in_quotes(own->unit) + ", not " +
                              in_quotes(column.unit));
        }
    }
    judge.lacks("columns.units", changed.size(), "A unit was changed: " + join_and(changed) + ".");
}

/// However it was sampled and judged, but with no row lost to a disturbance.
bool is_default_sweep(const Probe& probe, const Result& result) {
    const auto is_lost =
        [device = result.environment.device.value_or(Device{})](const std::string& reason) {
            return !reason.empty() && obstacle_in(reason, device) != Obstacle::not_applicable;
        };
    const auto rows_of = [](Params all) {
        std::erase_if(all.settings, [](const Setting& one) {
            return one.name == seed_parameter().name || one.name == baseline_parameter().name ||
                   one.name == "repeats";
        });
        return all;
    };
    return std::ranges::none_of(result.table.texts(reason_column), is_lost) &&
           rows_of(result.params) == rows_of(resolve_params(probe.parameters, {}));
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

Table observations_of(const std::vector<Column>& columns, const Table& stored) {
    Table table(columns, stored.rows());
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
    for (const Column& column : table.columns()) {
        if (column.is_restated) {
            take(column.name);
        }
    }
    return table;
}

void assess_with(const Probe& probe, Result& result, Judge& judge) {
    result.table.round_numbers();
    check_circumstances(result, judge);
    result.findings.clear();
    result.facts.clear();
    result.distrusted_rows.clear();
    Claims claims(judge, baseline_is_required(result.params), is_default_sweep(probe, result));
    Analysis analysis(result, &claims);
    probe.analyse(analysis);
    claims.judge_the_rest();
    result.description = description_of(probe, result.params);
    describe_rows(probe, result);
    check_cells(result, judge);
    result.calibration = judge.conclude();
}

}  // namespace

void assess(const Probe& probe, Result& result, std::span<const Baseline> baselines) {
    Judge judge(result, baselines);
    assess_with(probe, result, judge);
}

Result reassess(const Probe& probe, Result stored, std::span<const Baseline> baselines,
                std::vector<Curve>* curves) {
    Judge judge(stored, baselines, curves);
    check_units(probe, stored.table, judge);
    stored.table = observations_of(columns_of(probe, stored.params), stored.table);
    if (const Table planned =
            planned_axes(probe, stored.params, given_device(stored.environment.device));
        !has_planned_rows(planned, stored.table)) {
        // Any text may be code.
        for (const std::string& name : probe.takes_code ? Strings{} : axis_names(planned)) {
            require_valid_axis(probe, stored.table, name);
        }
        if (probe.validate) {
            probe.validate(stored.params, Rows(stored.table));
        }
        check_rows(planned, stored.table, judge);
    }
    predict(probe, stored.params, stored.table);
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
                return check.id + ": " + check.detail;
            }
        }
    }
    if (std::ranges::count(fresh.checks, CheckKind::health, &Check::kind) ==
        std::ssize(fresh.checks)) {
        return "No check could be judged.";
    }
    return recorded.verdict == Verdict::inconclusive ? "It was recorded as such." : "";
}

Exit exit_code_of(const Calibration& calibration, bool strict) {
    if (calibration.verdict == Verdict::fail || (strict && !calibration.skipped_checks.empty())) {
        return Exit::failed;
    }
    return calibration.verdict == Verdict::pass ? Exit::ok : Exit::inconclusive;
}

}  // namespace gpuprobe
