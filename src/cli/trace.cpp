#include "trace/trace.hpp"

#include <unistd.h>

#include "checks/assess.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/summary.hpp"
#include "gpuprobe/text.hpp"
#include "runner/destination.hpp"
#include "runner/tracing.hpp"
#include "runner/user_program.hpp"
#include "trace/trace_result.hpp"
#include "trace/trace_view.hpp"

namespace gpuprobe {
namespace {

/// A program that failed gives its own status, whatever became of the trace.
Exit status_or(const ProgramEnd& end, Exit own) {
    return end.exit_code != 0 ? static_cast<Exit>(end.exit_code) : own;
}

Exit keep_trace(const Trace& trace, const Destination& destination, const Options& options) {
    const Result result = trace_result(trace);
    const auto show = [&](const Lines& ending) {
        print_diagnostic("\n" + text_of(trace_lines(trace, Screen::of_descriptor(STDERR_FILENO),
                                                    Fitting::one_screen, ending)));
    };
    try {
        const std::string path = destination.save("trace", result).string();
        Lines ending{"Wrote " + printable(path) + "; gpuprobe show gives all of it."};
        if (std::ranges::any_of(trace.kernels, [](const TracedKernel& one) {
                return cost_in(one, Space::shared).excess() > 0;
            })) {
            ending.push_back("For a cure of the bank conflicts: gpuprobe advise " +
                             printable(shell_word(path)));
        }
        show(ending);
    } catch (const Error&) {
        show({});
        throw;
    }
    const Exit own = exit_code_of(result.calibration, false);
    if (options.json) {
        const Strings troubles = trouble_texts(result.calibration);
        Json::Members outcome = exit_members(
            own, troubles.empty() ? "the program was traced to its end" : troubles.front());
        std::ranges::find(outcome, "exit_code", &Json::Members::value_type::first)->second =
            static_cast<int>(status_or(trace.end, own));
        print(result_text(result, outcome));
    }
    return status_or(trace.end, own);
}

}  // namespace

Exit trace_command(const Options& options) {
    if (options.program.empty()) {
        throw bad_input("give the program to trace, as in: gpuprobe trace -- ./my_program args");
    }
    const Destination destination(options.out, {.jobs = {}, .single = true}, options.program);
    const TracedRun run = run_traced(options.program, options.tracing, options.json);
    const ProgramEnd& end = run.trace.end;
    if (end.signal != 0) {
        exit_by_signal(end.signal);
    }
    try {
        if (run.emptiness) {
            throw Error(*run.emptiness);
        }
        return keep_trace(run.trace, destination, options);
    } catch (const Error& error) {
        throw Error(status_or(end, error.code()), error.cause(),
                    (end.exit_code == 0 ? "" : "the program " + end.text() + "; ") + error.what());
    }
}

}  // namespace gpuprobe
