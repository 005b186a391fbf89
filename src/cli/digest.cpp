#include "cli/digest.hpp"

#include <set>

#include "cli/output.hpp"
#include "formats/json_input.hpp"
#include "render/html/page.hpp"
#include "runner/signals.hpp"

namespace gpuprobe {
namespace {

bool is_of_kind(std::string text, const std::string& kind) {
    if (kind == "report") {
        return page::is_report(text);
    }
    try {
        return JsonNode::parse(std::move(text))
            .text("schema")
            .starts_with("gpuprobe." + kind + "/");
    } catch (const Error&) {
        return false;
    }
}

fs::path real_path(const std::string& path) {
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    return error ? fs::path(path) : real;
}

}  // namespace

void require_fit(const std::string& path, const Strings& inputs, const std::string& kind) {
    try {
        if (path == "-") {
            throw bad_input("give a file");
        }
        require_replaceable(path, inputs);
        std::error_code error;
        if (fs::exists(path, error) && !fs::is_empty(path, error) &&
            !is_of_kind(read_text(path), kind)) {
            throw bad_input("it holds something other than a " + kind + ", which would be lost");
        }
    } catch (const Error& error) {
        throw error.within("--out " + path);
    }
}

Found visit_each_once(const Strings& paths, const UseMeasurement& use) {
    std::set<fs::path> used;
    return visit_measurements(paths, false, [&](Result stored, Outcome& outcome) {
        if (used.insert(real_path(outcome.path)).second) {
            use(std::move(stored), outcome);
        }
    });
}

Exit keep_unusable(Found& found, const Strings& paths) {
    std::erase_if(found.outcomes, [](const Outcome& outcome) { return !outcome.error; });
    Exit code = Exit::ok;
    for (const Outcome& outcome : found.outcomes) {
        const Error error = outcome.error.value_or(bad_input("")).within(input_name(outcome.path));
        if (outcome.code == Exit::bad_input && std::ranges::count(paths, outcome.path) > 0) {
            throw Error(error);
        }
        report_error(error.within("left out"));
        code = outcome.code == Exit::bad_input ? Exit::bad_input : code;
    }
    return code;
}

void write_digest(const std::string& path, const std::string& text) {
    const SignalsHeld held;
    write_whole(path, text);
}

}  // namespace gpuprobe
