#include <algorithm>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "runner/signals.hpp"
#include "runner/worker.hpp"

namespace gpuprobe {
namespace {

int run_program(const Words& arguments) {
    if (arguments == Words{worker_argument}) {
        return serve_as_worker();
    }
    install_signal_handlers();
    Options options;
    // Known before parsing, so that an error in the command line is JSON too.
    options.json = std::ranges::find(arguments, "--json") != arguments.end();
    Exit code = Exit::ok;
    try {
        if (const Command command = parse_command_line(arguments, options)) {
            code = command(options);
        }
    } catch (const std::exception& exception) {
        const Error error = as_error(exception);
        code = error.code();
        report_error(error);
        if (options.json) {
            print(Json::document({{"schema", "gpuprobe.error/1"},
                                  {"exit_code", static_cast<int>(code)},
                                  {"error", error_json(error)}}));
        }
    }
    return static_cast<int>(output_was_lost() ? worse(code, Exit::broken) : code);
}

}  // namespace
}  // namespace gpuprobe

int main(int argc, char** argv) {
    return gpuprobe::run_program({argv + std::min(argc, 1), argv + argc});
}
