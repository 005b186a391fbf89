#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/summary.hpp"
#include "core/text.hpp"
#include "io/baseline_file.hpp"
#include "io/result_writer.hpp"
#include "io/view.hpp"
#include "runner/runner.hpp"

namespace gpuprobe {
namespace {

Exit list_work(const Work& work, const Options& options) {
    if (options.json) {
        const auto job_json = [](const Job& job) {
            return Json::object({{"name", job.name},
                                 {"probe", job.probe->name},
                                 {"params", params_json(job.params)},
                                 {"rows", job.rows}},
                                Json::Layout::line_each);
        };
        print(Json::document(
            {{"schema", "gpuprobe.plan/1"},
             {"runs", Json::array_of(work.jobs, job_json, Json::Layout::line_each)}}));
        return Exit::ok;
    }
    for (const Job& job : work.jobs) {
        print(Lines{job.name + ": " + counted(job.rows, "row") + " of " + job.probe->name,
                    "  " + params_text(job.params)});
    }
    return Exit::ok;
}

bool lacks_gpu(const Error& error) {
    return error.code() == Exit::no_gpu && error.cause() != unsupported_cause;
}

Error pointing_to_predict(const Error& error, const Options& options) {
    std::string target = options.operands.size() == 1 ? options.operands.front() : "TARGET";
    for (const std::string& set : options.sets) {
        target += " --set " + in_quotes(set);
    }
    return {error.code(), error.cause(),
            std::string(error.what()) + ". The model needs none: gpuprobe predict " + target};
}

Finished run_with_progress(Runner& runner, const Job& job) {
    const Progress progress("measuring " + job.name + " ...");
    return runner.run(job);
}

Exit run_single(Runner& runner, const Job& job, const Options& options) {
    const auto [outcome, result] = run_with_progress(runner, job);
    if (outcome.error && !result) {
        throw lacks_gpu(*outcome.error) ? pointing_to_predict(*outcome.error, options)
                                        : *outcome.error;
    }
    const Lines written =
        outcome.path.empty() ? Lines{} : Lines{"Wrote " + printable(outcome.path)};
    if (result && options.json) {
        print(result_text(*result));
        print_diagnostic(text_of(written));
    } else if (result) {
        print(view_lines(*result, Screen::of_standard_output(), Fitting::one_screen, written));
    }
    if (outcome.error) {
        report_error(*outcome.error);
    }
    return conclude({outcome}, options);
}

Exit run_several(Runner& runner, const Work& work, const Options& options) {
    const Screen screen = Screen::of_standard_output();
    std::vector<Outcome> outcomes;
    std::optional<Error> no_gpu;
    bool device_shown = options.json;
    for (const Job& job : work.jobs) {
        const auto [outcome, result] = run_with_progress(runner, job);
        // With no GPU from the start there is one thing to say. The folder still notes every job.
        if (outcomes.empty() && outcome.error && lacks_gpu(*outcome.error)) {
            no_gpu = outcome.error;
            continue;
        }
        const auto device = result ? result->environment.device : std::nullopt;
        if (device && !device_shown) {
            print(Lines{printable(device_text(*device))});
            device_shown = true;
        }
        if (!options.json) {
            print(outcome_lines(outcome, screen));
        } else if (outcome.error) {
            report_error(outcome.error->within(job.name));
        }
        outcomes.push_back(outcome);
    }
    if (no_gpu) {
        throw pointing_to_predict(*no_gpu, options);
    }
    const Exit code = conclude(outcomes, options);
    print_summary(outcomes, code, options);
    return code;
}

}  // namespace

Exit run_command(const Options& options) {
    const Work work = plan_work(options.operands, options.sets, options.name);
    Words inputs = options.operands;
    inputs.push_back(options.baseline);
    const Destination destination(options.out, work, inputs);
    Runner runner(
        work, destination,
        {options.device, options.timeout_s, options.strict, load_baselines(options.baseline)});
    if (options.dry_run) {
        return list_work(work, options);
    }
    runner.announce();
    return work.single ? run_single(runner, work.jobs.front(), options)
                       : run_several(runner, work, options);
}

Exit calibrate_command(const Options& options) {
    Options suite = options;
    suite.operands = {"calibration"};
    return run_command(suite);
}

}  // namespace gpuprobe
