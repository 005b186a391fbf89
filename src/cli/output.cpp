#include "cli/output.hpp"

#include <unistd.h>

#include <cerrno>

#include "formats/files.hpp"
#include "runner/signals.hpp"

namespace gpuprobe {
namespace {

bool& lost() {
    static bool flag = false;
    return flag;
}

}  // namespace

void print(std::string_view text) {
    set_last_words(nullptr);
    if (!lost() && !write_all(STDOUT_FILENO, text) && errno != EPIPE) {
        lost() = true;
        print_diagnostic("gpuprobe: standard output cannot be written: " + system_error_text() +
                         "\n");
    }
}

void print(const Lines& lines) {
    print(text_of(lines));
}

bool output_was_lost() {
    return lost();
}

void print_diagnostic(std::string_view text) {
    write_all(STDERR_FILENO, text);
}

void report_error(const Error& error) {
    print_diagnostic("gpuprobe: " + printable(error.what()) + "\n");
}

}  // namespace gpuprobe
