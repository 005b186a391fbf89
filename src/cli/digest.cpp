#include "cli/digest.hpp"

#include "cli/output.hpp"
#include "runner/signals.hpp"

namespace gpuprobe {

void require_fit(const std::string& path, const Words& inputs, std::string_view signature,
                 const std::string& kind) {
    try {
        if (path == "-") {
            throw bad_input("give a file");
        }
        require_replaceable(path, inputs);
        std::error_code error;
        if (fs::exists(path, error) && !fs::is_empty(path, error) &&
            read_text(path).find(signature) == std::string::npos) {
            throw bad_input("it holds something other than " + kind + ", which would be lost");
        }
    } catch (const Error& error) {
        throw error.within("--out " + path);
    }
}

Exit keep_unusable(Found& found, const Words& paths) {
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
