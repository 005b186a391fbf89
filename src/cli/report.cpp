#include <map>

#include "checks/assess.hpp"
#include "cli/digest.hpp"
#include "cli/output.hpp"
#include "cli/summary.hpp"
#include "formats/baseline_file.hpp"
#include "gpuprobe/names.hpp"
#include "gpuprobe/text.hpp"
#include "profile/data_sheet.hpp"
#include "render/html/page.hpp"
#include "trace/annotated_source.hpp"
#include "trace/summary.hpp"
#include "trace/trace_result.hpp"
#include "trace/trace_view.hpp"
#include "trace/wording.hpp"

namespace gpuprobe {
namespace {

/// Of the first two GPUs that have any entry; `remarks` then says so.
Sheet sheet_for(std::vector<Contribution> contributions, Strings& remarks) {
    std::vector<Profile> profiles = profiles_of(std::move(contributions), "");
    std::erase_if(profiles, [](const Profile& one) { return one.entries.empty(); });
    if (profiles.size() > 2) {
        remarks.push_back("The data sheet is of the first 2 of " + counted(profiles.size(), "GPU") +
                          ".");
        profiles.resize(2);
    }
    return sheet_of(profiles);
}

}  // namespace

Exit report_command(const Options& options) {
    const std::string out = options.out.value_or("");
    require_safe_digest(options, Output::report);
    const std::vector<Baseline> baselines = load_baselines(options.baseline);
    std::vector<page::Entry> entries;
    std::vector<Contribution> contributions;
    std::map<std::string, std::size_t> counts;
    Found found = visit_each_once(options.operands, [&](Result stored, const Outcome& outcome) {
        const Calibration recorded = stored.calibration;
        page::Entry entry{{}, input_name(outcome.path), recorded.verdict};
        if (is_trace(stored)) {
            const Trace trace = trace_from(stored);
            entry.result = kernel_summary(trace);
            entry.listing = trace_lines(trace, {.columns = 100}, Fitting::whole);
            entry.source_html = annotated_source_html(trace);
            entry.command = trace_command_text(trace);
        } else {
            entry.result = afresh_if_known(std::move(stored), baselines);
        }
        if (!entry.result.facts.empty()) {
            contributions.push_back(contribution_of(entry.result, recorded, entry.path));
            entry.result.facts = {};
        }
        entry.is_drawn = ++counts[entry.result.probe] <= page::most_overlaid;
        if (!entry.is_drawn) {
            entry.result.table = {};
        }
        entries.push_back(std::move(entry));
    });
    const Json passed_over = report_passed_over(found);
    const Exit code = keep_unusable(found, options.operands);
    if (entries.empty()) {
        throw Error(worse(code, Exit::inconclusive), "no_source",
                    "there is no measured result to report, so " + out + " is not written");
    }
    Strings omissions;
    for (const Outcome& outcome : found.outcomes) {
        omissions.push_back(input_name(outcome.path) + ": " +
                            outcome.error.value_or(bad_input("")).what());
    }
    Strings remarks;
    const Sheet sheet = sheet_for(std::move(contributions), remarks);
    write_digest(out, page::html_of(entries, omissions, sheet, remarks));

    Strings verdicts;
    for (const Verdict verdict : {Verdict::fail, Verdict::inconclusive, Verdict::pass}) {
        const auto count = std::ranges::count(entries, verdict, [](const page::Entry& one) {
            return one.result.calibration.verdict;
        });
        if (count > 0) {
            verdicts.push_back(count_text(count) + " " + name_of(verdict));
        }
    }
    const auto entry_json = [](const page::Entry& one) {
        return Json::object({{"path", one.path},
                             {"probe", one.result.probe},
                             {"status", name_of(one.result.calibration.verdict)}});
    };
    print(options.json ? Json::document(
                             {{"schema", "gpuprobe.report/1"},
                              {"exit_code", static_cast<int>(code)},
                              {"exit_reason", digest_reason(entries.size(), found.outcomes, code)},
                              {"path", out},
                              {"results", Json::array_of(entries, entry_json, line_each)},
                              {"unusable", outcomes_json(found.outcomes)},
                              {"passed_over", passed_over}})
                       : "Wrote " + printable(out) + " from " + counted(entries.size(), "result") +
                             " (" + join(verdicts, ", ") + ")\n");
    return code;
}

}  // namespace gpuprobe
