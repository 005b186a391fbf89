#pragma once

#include <optional>
#include <string>

#include "gpuprobe/error.hpp"
#include "gpuprobe/params.hpp"

namespace gpuprobe {

/// The command line. Each command reads the part that it takes.
struct Options {
    bool json = false;
    Words operands;
    Words sets;
    std::optional<std::string> out;
    std::string name;
    std::string baseline;
    std::string format;
    int device = 0;
    double timeout_s = 1800;
    bool strict = false;
    bool dry_run = false;
};

using Command = Exit (*)(const Options&);

Exit list_command(const Options& options);
Exit describe_command(const Options& options);
Exit devices_command(const Options& options);
Exit run_command(const Options& options);
Exit calibrate_command(const Options& options);
Exit predict_command(const Options& options);
Exit check_command(const Options& options);
Exit show_command(const Options& options);

/// Fills `options`. Returns null after printing help or the version. Throws `bad_input`.
Command parse_command_line(const Words& arguments, Options& options);

}  // namespace gpuprobe
