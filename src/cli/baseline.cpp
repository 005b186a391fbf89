#include "checks/baseline_maker.hpp"
#include "cli/digest.hpp"
#include "cli/output.hpp"
#include "cli/summary.hpp"
#include "formats/baseline_file.hpp"
#include "gpuprobe/text.hpp"
#include "trace/trace_result.hpp"

namespace gpuprobe {

Exit baseline_command(const Options& options) {
    const std::string out = options.out.value_or("");
    require_safe_digest(options, Output::baseline);
    BaselineMaker maker;
    Strings used;
    Strings without_figures;
    Found found =
        visit_measurements(options.operands, false, [&](Result stored, const Outcome& outcome) {
            (!is_trace(stored) && maker.add(std::move(stored), outcome.path) ? used
                                                                             : without_figures)
                .push_back(outcome.path);
        });
    for (const std::string& path : without_figures) {
        found.passed_over.emplace_back(path, "it has no steady figure");
    }
    const Json passed_over = report_passed_over(found);
    std::erase_if(found.outcomes, [](const Outcome& outcome) { return !outcome.error; });
    Exit code = Exit::ok;
    for (const Outcome& outcome : found.outcomes) {
        const Error error = outcome.error.value_or(bad_input(""));
        if (outcome.code == Exit::bad_input) {
            throw error.within(input_name(outcome.path));
        }
        report_error(error.within("left out " + input_name(outcome.path)));
        const bool failed = outcome.code == Exit::failed;
        code = outcome.skipped ? code : worse(code, failed ? Exit::failed : Exit::inconclusive);
    }

    const auto [baselines, remarks] = maker.make(options.name);
    Lines lines;
    for (const std::string& remark : remarks) {
        append(lines, wrapped(remark, Screen::of_standard_output().columns, "- "));
    }
    if (baselines.empty()) {
        print_diagnostic(text_of(lines));
        throw Error(worse(code, Exit::inconclusive), "no_source",
                    "no trusted measurement gives a figure, so " + out + " is not written");
    }
    write_digest(out, baselines_text(baselines));
    for (const Baseline& baseline : baselines) {
        lines.push_back(
            printable(baseline.name + ": " + counted(baseline.figures.size(), "figure") +
                      (baseline.gpu_name ? " for this model"
                                         : " for any GPU of compute capability " +
                                               baseline.compute_capability.value_or(""))));
    }
    lines.push_back("Wrote " + printable(out) + " from " + counted(used.size(), "result"));
    print(options.json ? verdict_document(
                             "gpuprobe.baseline_summary/1",
                             exit_members(code, digest_reason(used.size(), found.outcomes, code)),
                             {{"path", out},
                              {"used", Json::array_of(used)},
                              {"remarks", Json::array_of(remarks)},
                              {"unusable", outcomes_json(found.outcomes)},
                              {"passed_over", passed_over}})
                       : text_of(lines));
    return code;
}

}  // namespace gpuprobe
