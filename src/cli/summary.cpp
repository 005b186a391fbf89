#include "cli/summary.hpp"

#include <algorithm>

#include "checks/baseline.hpp"
#include "cli/ci_files.hpp"
#include "cli/output.hpp"
#include "formats/result_writer.hpp"
#include "gpuprobe/names.hpp"
#include "render/terminal/view.hpp"

namespace gpuprobe {
namespace {

/// "pass", "fail", "inconclusive", "skipped", "not_applicable" or "error".
std::string status_of(const Outcome& outcome) {
    if (outcome.skipped) {
        return outcome.is_not_applicable() ? "not_applicable" : "skipped";
    }
    if (outcome.error) {
        return verdict_of(outcome.code);
    }
    return outcome.calibration ? name_of(outcome.calibration->verdict) : "error";
}

Json outcome_json(const Outcome& outcome) {
    return Json::object(
        {{"name", outcome.name},
         {"probe", outcome.probe},
         {"path", outcome.path},
         {"gpu_uuid", outcome.gpu_uuid},
         {"status", status_of(outcome)},
         {"exit_code", static_cast<int>(outcome.code)},
         {"kept", outcome.kept},
         {"seconds", outcome.seconds},
         {"error", outcome.error ? error_json(*outcome.error) : Json()},
         {"calibration", outcome.calibration ? calibration_json(*outcome.calibration) : Json()}},
        line_each);
}

std::vector<ReportCase> cases_of(const Calibration& calibration, bool strict) {
    constexpr std::array codes{Exit::ok, Exit::failed, Exit::inconclusive};
    std::vector<ReportCase> cases;
    cases.reserve(calibration.checks.size());
    for (const Check& check : calibration.checks) {
        cases.push_back(
            {check.id, codes.at(static_cast<std::size_t>(check.verdict)), check_text(check)});
    }
    for (const CheckNote& check : calibration.skipped_checks) {
        cases.push_back({check.id, strict ? Exit::failed : Exit::ok, check.reason, true});
    }
    for (const CheckNote& check : calibration.not_applicable) {
        cases.push_back({check.id, Exit::ok, "not applicable: " + check.reason, true, false});
    }
    if (calibration.verdict == Verdict::inconclusive &&
        std::ranges::count(cases, Exit::inconclusive, &ReportCase::code) == 0) {
        cases.push_back({"calibration", Exit::inconclusive, "No check could be judged."});
    }
    return cases;
}

std::vector<ReportCase> passed_over_cases(const Found& found) {
    std::vector<ReportCase> cases;
    for (const auto& [path, reason] : found.passed_over) {
        if (reason != not_json_reason) {
            cases.push_back({path, Exit::ok, reason, true});
        }
    }
    return cases;
}

/// Whether some curve found no baseline for its GPU. A shard may hold only probes that have no
/// figure in a file that suits the other shards.
bool wants_baseline(const std::vector<Outcome>& outcomes) {
    return std::ranges::any_of(outcomes, [](const Outcome& outcome) {
        return outcome.calibration &&
               std::ranges::count(outcome.calibration->skipped_checks, no_baseline_reason,
                                  &CheckNote::reason) > 0;
    });
}

}  // namespace

ReportSection outcome_section(const Outcome& outcome, const Options& options) {
    ReportSection section{outcome.path, status_of(outcome), outcome.code};
    if (section.name.empty()) {
        const bool which_gpu = options.gpus.is_several() && !outcome.gpu_uuid.empty();
        section.name = outcome.name + (which_gpu ? " on " + outcome.gpu_uuid : "");
    }
    section.name += outcome.kept ? " (kept)" : "";
    section.seconds = outcome.seconds;
    if (outcome.calibration) {
        section.cases = cases_of(*outcome.calibration, options.strict);
    }
    if (outcome.error) {
        section.details.emplace_back(outcome.error->what());
        section.cases.push_back({outcome.error->cause(), outcome.code, outcome.error->what(),
                                 outcome.skipped, !outcome.is_not_applicable()});
    } else if (outcome.calibration) {
        section.status = verdict_text(*outcome.calibration);
        section.details = trouble_texts(*outcome.calibration);
    }
    return section;
}

Json outcomes_json(const std::vector<Outcome>& outcomes) {
    return Json::array_of(outcomes, outcome_json, line_each);
}

Json report_passed_over(const Found& found) {
    std::vector<Json> entries;
    for (const auto& [path, reason] : found.passed_over) {
        print_diagnostic("gpuprobe: passed over " + printable(path) + ": " + reason + "\n");
        entries.push_back(Json::object({{"path", path}, {"reason", reason}}));
    }
    return Json::array(entries, line_each);
}

Report conclude(const Found& found, const Options& options, bool is_part) {
    const std::vector<Outcome>& outcomes = found.outcomes;
    Report report{.title = "",
                  .code = overall_code(outcomes, is_part),
                  .passed_over = passed_over_cases(found)};
    if (report.code == Exit::no_gpu && std::ranges::all_of(outcomes, &Outcome::skipped)) {
        report.cause = "this GPU could measure none of the runs";
    }
    bool judged = false;
    bool baseline_used = false;
    bool skips = false;
    for (const Outcome& outcome : outcomes) {
        report.sections.push_back(outcome_section(outcome, options));
        skips = skips || (outcome.skipped && !outcome.is_not_applicable());
        if (outcome.calibration) {
            judged = true;
            baseline_used = baseline_used || !outcome.calibration->baseline.empty();
            skips = skips || !outcome.calibration->skipped_checks.empty();
        }
    }
    if (options.strict && skips) {
        report.notes.emplace_back("something was skipped, which --strict counts as a failure");
    }
    if (!options.baseline.empty() && judged && !baseline_used &&
        (!is_part || wants_baseline(outcomes))) {
        report.cause =
            report.notes.emplace_back("--baseline " + options.baseline +
                                      " matches nothing: it has no figure for this GPU and probe");
        report.code = Exit::bad_input;
    }
    for (const std::string& note : report.notes) {
        print_diagnostic("gpuprobe: " + printable(note) + "\n");
    }
    return published(std::move(report), options);
}

Json::Members exit_members(Exit code, const std::string& reason) {
    return {{"verdict", verdict_of(code)},
            {"exit_code", static_cast<int>(code)},
            {"exit_reason", reason}};
}

Json::Members exit_members(const Report& report) {
    return exit_members(report.code, exit_reason(report));
}

std::string verdict_document(const std::string& schema, Json::Members members,
                             const Json::Members& rest) {
    members.emplace(members.begin(), "schema", schema);
    members.insert(members.end(), rest.begin(), rest.end());
    return Json::document(members);
}

void print_summary(const std::vector<Outcome>& outcomes, const Report& report,
                   const Options& options, const Json::Members& more) {
    if (!options.json) {
        print("Overall: " + overall_text(report) + "\n");
        return;
    }
    Json::Members members{{"results", outcomes_json(outcomes)}};
    members.insert(members.end(), more.begin(), more.end());
    print(verdict_document("gpuprobe.summary/1", exit_members(report), members));
}

Exit conclude_comparison(Report report, const Found& unused, const Options& options,
                         const std::string& schema, const Json::Members& members) {
    const Json passed_over = report_passed_over(unused);
    for (const Outcome& outcome : unused.outcomes) {
        report.sections.push_back(outcome_section(outcome, options));
    }
    bool skips = false;
    for (ReportSection& section : report.sections) {
        for (ReportCase& one : section.cases) {
            if (options.strict && one.skipped && one.applies) {
                skips = true;
                one.code = Exit::failed;
                section.code = worse(section.code, one.code);
            }
        }
        report.code = worse(report.code, section.code);
    }
    report.passed_over = passed_over_cases(unused);
    if (skips) {
        report.notes.emplace_back(
            "Something was not compared, which --strict counts as a failure.");
    }
    report = published(std::move(report), options);
    Json::Members all = members;
    all.insert(all.end(), {{"unusable", outcomes_json(unused.outcomes)},
                           {"passed_over", passed_over},
                           {"notes", Json::array_of(report.notes)}});
    print(options.json ? verdict_document(schema, exit_members(report), all)
                       : text_of(report_lines(report, Screen::of_standard_output())));
    return report.code;
}

}  // namespace gpuprobe
