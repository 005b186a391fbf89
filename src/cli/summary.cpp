#include "cli/summary.hpp"

#include <algorithm>
#include <map>

#include "cli/output.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "io/result_writer.hpp"
#include "io/view.hpp"

namespace gpuprobe {
namespace {

/// "pass", "fail", "inconclusive", "skipped" or "error".
std::string status_of(const Outcome& outcome) {
    if (outcome.skipped) {
        return "skipped";
    }
    if (outcome.error) {
        return outcome.error->code() == Exit::inconclusive ? "inconclusive" : "error";
    }
    return outcome.calibration ? name_of(outcome.calibration->verdict) : "error";
}

Json outcome_json(const Outcome& outcome) {
    return Json::object(
        {{"name", outcome.name},
         {"probe", outcome.probe},
         {"path", outcome.path},
         {"status", status_of(outcome)},
         {"exit_code", static_cast<int>(outcome.code)},
         {"error", outcome.error ? error_json(*outcome.error) : Json()},
         {"calibration", outcome.calibration ? calibration_json(*outcome.calibration) : Json()}},
        Json::Layout::line_each);
}

std::string verdict_of(Exit code) {
    switch (code) {
        case Exit::ok:
            return "pass";
        case Exit::failed:
            return "fail";
        case Exit::inconclusive:
            return "inconclusive";
        default:
            return "error";
    }
}

}  // namespace

Lines outcome_lines(const Outcome& outcome, const Screen& screen) {
    std::string status = status_of(outcome);
    Style style = status == "error" ? Style::red : Style::yellow;
    Words details;
    if (outcome.error) {
        details.emplace_back(outcome.error->what());
    } else if (outcome.calibration) {
        status = verdict_text(*outcome.calibration);
        style = verdict_style(outcome.calibration->verdict);
        details = trouble_texts(*outcome.calibration);
    }
    Lines lines{screen.paint(padded_right(status, 12), style) + " " +
                printable(outcome.path.empty() ? outcome.name : outcome.path)};
    for (const std::string& detail : details) {
        append(lines, wrapped(detail, screen.columns, "  - "));
    }
    return lines;
}

Exit conclude(const std::vector<Outcome>& outcomes, const Options& options) {
    bool judged = false;
    bool baseline_used = false;
    bool skips = false;
    for (const Outcome& outcome : outcomes) {
        skips = skips || outcome.skipped;
        if (outcome.calibration) {
            judged = true;
            baseline_used = baseline_used || !outcome.calibration->baseline.empty();
            skips = skips || !outcome.calibration->skipped_checks.empty();
        }
    }
    if (options.strict && skips) {
        print_diagnostic("gpuprobe: something was skipped, which --strict counts as a failure\n");
    }
    if (!options.baseline.empty() && judged && !baseline_used) {
        report_error(bad_input("--baseline " + options.baseline +
                               " matches nothing: it has no figure for this GPU and probe"));
        return Exit::bad_input;
    }
    return overall_code(outcomes);
}

void print_summary(const std::vector<Outcome>& outcomes, Exit code, const Options& options,
                   const Json::Members& more) {
    if (options.json) {
        Json::Members members{
            {"schema", "gpuprobe.summary/1"},
            {"verdict", verdict_of(code)},
            {"exit_code", static_cast<int>(code)},
            {"results", Json::array_of(outcomes, outcome_json, Json::Layout::line_each)}};
        members.insert(members.end(), more.begin(), more.end());
        print(Json::document(members));
        return;
    }
    std::map<std::string, std::size_t> counts;
    for (const Outcome& outcome : outcomes) {
        ++counts[status_of(outcome)];
    }
    Words parts;
    for (const auto& [status, count] : counts) {
        parts.push_back(std::to_string(count) + " " + status);
    }
    print("Overall: " + verdict_of(code) + " (" +
          (parts.empty() ? "no result was found" : join(parts, ", ")) + ")\n");
}

}  // namespace gpuprobe
