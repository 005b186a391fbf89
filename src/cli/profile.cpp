#include "checks/assess.hpp"
#include "cli/digest.hpp"
#include "cli/output.hpp"
#include "cli/summary.hpp"
#include "core/registry.hpp"
#include "core/warnings.hpp"
#include "formats/baseline_file.hpp"
#include "gpuprobe/text.hpp"
#include "profile/data_sheet.hpp"
#include "profile/profile_output.hpp"
#include "render/sheet/sheet_text.hpp"
#include "trace/trace_result.hpp"

namespace gpuprobe {

namespace {

std::string reason_for(const Profile& profile, Exit code) {
    std::string reason = "it leaves out " + counted(profile.left_out.size(), "result");
    if (code != Exit::ok) {
        const auto damaged = std::ranges::find(profile.left_out, "error", &Omission::status);
        const Omission& first =
            damaged != profile.left_out.end() ? *damaged : profile.left_out.at(0);
        reason += (code == Exit::failed ? ", which --strict counts as a failure; " : "; ") +
                  first.path + ": " + first.reason;
    }
    return reason;
}

Contribution judged_contribution(Result stored, const std::string& path,
                                 std::span<const Baseline> baselines) {
    const Probe& probe = probe_named(stored.probe);
    const Calibration recorded = stored.calibration;
    const Result result = reassess(probe, std::move(stored), baselines);
    for (const CheckNote& warning : result.calibration.warnings) {
        warn(path + ": " + warning.reason);
    }
    return contribution_of(result, recorded, path);
}

/// A cost model must never be handed figures of two GPUs as one's.
void refuse_too_many(const std::vector<Profile>& profiles, const Options& options) {
    const bool is_json = options.json || (options.out && options.format.empty());
    if (profiles.size() > (is_json ? 1 : 2)) {
        throw bad_input(
            std::string(is_json ? "a profile in JSON is of one GPU"
                                : "a data sheet is of one GPU or two") +
            ", and these results are of " + count_text(profiles.size()) + ": " +
            join(each(profiles, [](const Profile& one) { return gpu_text(one.gpu); }), ", ") +
            "; choose one with --gpu and a part of its name or UUID" +
            (profiles.size() == 2 ? ", or set both side by side with --format csv" : ""));
    }
}

/// Of every GPU, and of the runs that gave no result.
std::vector<Omission> all_omissions(const std::vector<Profile>& profiles, const Found& found) {
    std::vector<Omission> all;
    for (const Profile& profile : profiles) {
        for (const Omission& one : profile.left_out) {
            print_diagnostic(
                "gpuprobe: " +
                printable("left out: " + one.path + ": " + one.status + ", " + one.reason) + "\n");
            all.push_back(one);
        }
    }
    for (const Outcome& outcome : found.outcomes) {
        if (!outcome.is_not_applicable()) {
            const Error error = outcome.error.value_or(bad_input(""));
            const char* const status = error.cause() == "predicted" ? "predicted" : "error";
            all.push_back({input_name(outcome.path), outcome.probe,
                           outcome.skipped ? "skipped" : status, error.what()});
        }
    }
    return all;
}

void print_sheet(const std::vector<Profile>& profiles, const Options& options) {
    const Screen screen = Screen::of_standard_output();
    const Profile& first = profiles.front();
    Lines lines = sheet_lines(sheet_of(profiles), screen);
    lines.emplace_back();
    if (!first.left_out.empty()) {
        const Strings names = each(
            first.left_out, [](const Omission& one) { return one.path + " (" + one.status + ")"; });
        append(lines, wrapped("This leaves out " + join_and(names) + ".", screen.columns));
    }
    const std::string all = count_text(first.entries.size()) + " entries";
    if (options.out) {
        lines.push_back("Wrote " + all + " to " + printable(*options.out));
    } else if (profiles.size() == 1) {
        lines.push_back("--json or --out FILE gives all " + all + ", with their uncertainties.");
    } else {
        lines.emplace_back("--format csv gives these figures unrounded, with their uncertainties.");
    }
    print(lines);
}

/// A file named *.md or *.csv asks for that format.
Options with_format_of_out(Options options) {
    const std::string ending = canonical(fs::path(options.out.value_or("")).extension().string());
    if (options.format.empty() && !options.json && (ending == ".md" || ending == ".csv")) {
        options.format = ending == ".md" ? "markdown" : "csv";
    }
    return options;
}

}  // namespace

Exit profile_command(const Options& given) {
    const Options options = with_format_of_out(given);
    if (options.out) {
        require_safe_digest(options, options.format.empty() ? Output::profile : Output::sheet);
    }
    const std::vector<Baseline> baselines = load_baselines(options.baseline);
    std::vector<Contribution> contributions;
    Found found = visit_each_once(options.operands, [&](Result stored, const Outcome& outcome) {
        if (!is_trace(stored)) {  // which tells of a program, and not of the GPU
            contributions.push_back(
                judged_contribution(std::move(stored), input_name(outcome.path), baselines));
        }
    });
    report_passed_over(found);
    Exit code = keep_unusable(found, options.operands);
    std::vector<Profile> profiles = profiles_of(std::move(contributions), options.gpu);
    refuse_too_many(profiles, options);
    const std::vector<Omission> left_out = all_omissions(profiles, found);
    if (std::ranges::all_of(profiles, [](const Profile& one) { return one.entries.empty(); })) {
        throw Error(worse(code, Exit::inconclusive), "no_source",
                    "no result that passes gives an entry of a profile");
    }
    Profile& first = profiles.front();
    first.left_out = left_out;
    code = options.strict && !left_out.empty() ? worse(code, Exit::failed) : code;
    std::string text;
    if (options.format.empty()) {
        text = profile_text(first, code, reason_for(first, code));
    } else {
        text = (options.format == "csv" ? sheet_csv : sheet_markdown)(sheet_of(profiles));
    }
    if (options.out) {
        write_digest(*options.out, text);
    }
    if (options.json || (!options.format.empty() && !options.out)) {
        print(text);
    } else if (options.format.empty()) {
        print_sheet(profiles, options);
    } else {
        print("Wrote " + printable(options.out.value_or("")) + "\n");
    }
    return code;
}

}  // namespace gpuprobe
