#include "cli/ci_files.hpp"

#include <algorithm>

#include "cli/output.hpp"
#include "formats/files.hpp"
#include "gpuprobe/text.hpp"
#include "render/ci/junit.hpp"
#include "runner/signals.hpp"
#include "runner/unfinished.hpp"

namespace gpuprobe {
namespace {

void require_fit(const std::string& option, const std::string& path, const Options& options) {
    Strings inputs = options.operands;
    inputs.insert(inputs.end(), {options.baseline, options.expected_hosts});
    try {
        if (path == "-" || canonical(path).ends_with(".json")) {
            throw bad_input("give a file that cannot be taken for a result, such as report" +
                            std::string(option == "--junit" ? ".xml" : ".md"));
        }
        if (options.out && fs::path(*options.out + "/").lexically_normal() ==
                               fs::path(path + "/").lexically_normal()) {
            throw bad_input("this is also the place of --out");
        }
        require_replaceable(path, inputs);
    } catch (const Error& error) {
        throw error.within(option + " " + path);
    }
}

Report report_of(const Error& error) {
    const std::string message = error.what();
    return {.title = "",
            .code = error.code(),
            .sections = {{"gpuprobe",
                          verdict_of(error.code()),
                          error.code(),
                          {message},
                          {{error.cause(), error.code(), message}}}}};
}

/// The option's value, if that is a report that gpuprobe wrote.
std::string earlier_report(const Strings& arguments, const std::string& option) {
    std::string path;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (arguments[i].starts_with(option + "=")) {
            path = arguments[i].substr(option.size() + 1);
        } else if (i > 0 && arguments[i - 1] == option) {
            path = arguments[i];
        }
    }
    try {
        const std::string text = fs::is_regular_file(path) ? read_text(path) : "";
        const bool ours = text.starts_with("### gpuprobe") ||
                          text.find("?>\n<testsuites name=\"gpuprobe") != std::string::npos;
        return ours ? path : "";
    } catch (const std::runtime_error&) {
        return "";
    }
}

}  // namespace

void retract_reports(const Error& error, const Strings& arguments) {
    Options options;
    options.junit = earlier_report(arguments, "--junit");
    options.markdown = earlier_report(arguments, "--markdown");
    options.dry_run = std::ranges::count(arguments, "--dry-run") > 0;
    publish_error(error, options);
}

void begin_reports(const Options& options) {
    if (!options.junit.empty()) {
        require_fit("--junit", options.junit, options);
        if (fs::path(options.junit).lexically_normal() ==
            fs::path(options.markdown).lexically_normal()) {
            throw bad_input("--junit and --markdown name the same file");
        }
    }
    if (!options.markdown.empty()) {
        require_fit("--markdown", options.markdown, options);
    }
    publish_error(not_finished(), options);
}

Report published(Report report, const Options& options) {
    report.title = "gpuprobe" + (options.command.empty() ? "" : " " + options.command);
    const SignalsHeld held;
    for (const auto& [path, text_of] :
         {std::pair(options.junit, &junit_text), std::pair(options.markdown, &markdown_summary)}) {
        if (path.empty() || options.dry_run) {
            continue;
        }
        try {
            write_whole(path, text_of(report));
        } catch (const Error& error) {
            report_error(error);
            report.code = worse(report.code, error.code());
            std::error_code ignored;
            fs::remove(path, ignored);  // what it says is out of date
        }
    }
    return report;
}

void publish_error(const Error& error, const Options& options) {
    published(report_of(error), options);
}

}  // namespace gpuprobe
