#include "calibration/assess.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/summary.hpp"
#include "io/baseline_file.hpp"
#include "io/result_writer.hpp"
#include "runner/recheck.hpp"

namespace gpuprobe {
namespace {

Exit check_one(const std::string& path, const std::vector<Baseline>& baselines,
               const Options& options) {
    const Result result = recheck_file(path, baselines);
    const Outcome outcome{.name = input_name(path),
                          .code = exit_code_of(result.calibration, options.strict),
                          .calibration = result.calibration};
    print(options.json ? result_text(result)
                       : text_of(outcome_lines(outcome, Screen::of_standard_output())));
    return conclude({outcome}, options);
}

}  // namespace

Exit check_command(const Options& options) {
    const std::vector<Baseline> baselines = load_baselines(options.baseline);
    std::error_code error;
    if (options.operands.size() == 1 && !fs::is_directory(options.operands.front(), error)) {
        return check_one(options.operands.front(), baselines, options);
    }
    const Rechecked found = recheck_paths(options.operands, baselines, options.strict);
    std::vector<Json> passed_over;
    for (const auto& [path, reason] : found.passed_over) {
        print_diagnostic("gpuprobe: passed over " + printable(path) + ": " + reason + "\n");
        passed_over.push_back(Json::object({{"path", path}, {"reason", reason}}));
    }
    if (!options.json) {
        for (const Outcome& outcome : found.outcomes) {
            print(outcome_lines(outcome, Screen::of_standard_output()));
        }
    }
    const Exit code = conclude(found.outcomes, options);
    print_summary(found.outcomes, code, options,
                  {{"passed_over", Json::array(passed_over, Json::Layout::line_each)}});
    return code;
}

}  // namespace gpuprobe
