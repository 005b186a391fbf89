#pragma once

#include <string>
#include <string_view>

#include "gpuprobe/error.hpp"
#include "io/json_output.hpp"
#include "io/screen.hpp"

namespace gpuprobe {

/// To standard output. A reader that has gone, like `head`, is no failure and stops no run.
void print(std::string_view text);
void print(const Lines& lines);

/// Whether `print` failed in some other way, such as on a full disk.
bool output_was_lost();

/// To standard error.
void print_diagnostic(std::string_view text);
void report_error(const Error& error);

Json error_json(const Error& error);

/// Says on standard error what is being done, while it lives, if that is a terminal.
class Progress {
  public:
    explicit Progress(const std::string& text);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    Progress(Progress&&) = delete;
    Progress& operator=(Progress&&) = delete;
    ~Progress();

  private:
    std::size_t width_ = 0;
};

}  // namespace gpuprobe
