#include "cli/digest.hpp"
#include "cli/output.hpp"
#include "cli/summary.hpp"
#include "formats/baseline_file.hpp"
#include "gpuprobe/text.hpp"
#include "profile/profile_output.hpp"

namespace gpuprobe {

Exit profile_command(const Options& options) {
    if (options.out) {
        require_fit(*options.out, options.operands, "profile");
    }
    const std::vector<Baseline> baselines = load_baselines(options.baseline);
    std::vector<Contribution> contributions;
    Found found = visit_each_once(options.operands, [&](Result stored, const Outcome& outcome) {
        contributions.push_back(
            contribution_of(std::move(stored), input_name(outcome.path), baselines));
    });
    report_passed_over(found);
    Exit code = keep_unusable(found, options.operands);
    Profile profile = profile_of(std::move(contributions), options.gpu);
    for (const Omission& one : profile.left_out) {
        print_diagnostic(
            "gpuprobe: " +
            printable("left out: " + one.path + ": " + one.status + ", " + one.reason) + "\n");
    }
    for (const Outcome& outcome : found.outcomes) {
        const Error error = outcome.error.value_or(bad_input(""));
        const char* const status = error.cause() == "predicted" ? "predicted" : "error";
        profile.left_out.push_back({input_name(outcome.path), outcome.probe,
                                    outcome.skipped ? "skipped" : status, error.what()});
    }
    if (profile.entries.empty()) {
        throw Error(worse(code, Exit::inconclusive), "no_source",
                    "no result that passes gives an entry of a profile");
    }
    code = options.strict && !profile.left_out.empty() ? worse(code, Exit::failed) : code;
    const std::string text = profile_text(profile);
    if (options.out) {
        write_digest(*options.out, text);
    }
    if (options.json) {
        print(text);
        return code;
    }
    Lines lines = profile_lines(profile, Screen::of_standard_output());
    const std::string all = count_text(profile.entries.size()) + " entries and rules";
    lines.push_back(options.out
                        ? "Wrote " + all + " to " + printable(*options.out)
                        : "--json or --out FILE gives all " + all + ", with their uncertainties.");
    print(lines);
    return code;
}

}  // namespace gpuprobe
