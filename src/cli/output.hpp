#pragma once

#include <string>
#include <string_view>

#include "formats/result_writer.hpp"
#include "gpuprobe/error.hpp"
#include "render/terminal/screen.hpp"

namespace gpuprobe {

/// To standard output. A reader that has gone, like `head`, is no failure and stops no run.
void print(std::string_view text);
void print(const Lines& lines);

/// Whether `print` failed in some other way, such as on a full disk.
bool output_was_lost();

/// To standard error.
void print_diagnostic(std::string_view text);
void report_error(const Error& error);

}  // namespace gpuprobe
