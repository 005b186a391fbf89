#pragma once

#include <map>
#include <optional>
#include <string>

#include "advise/tile_text.hpp"
#include "compare/selection.hpp"
#include "gpuprobe/error.hpp"
#include "gpuprobe/params.hpp"
#include "runner/batch.hpp"
#include "runner/jobs.hpp"
#include "trace/collect/spool.hpp"

namespace gpuprobe {

/// The command line. Each command reads the part that it takes.
struct Options {
    std::string command;
    bool json = false;
    Strings operands;
    Strings sets;
    std::optional<std::string> out;
    std::string name;
    std::string baseline;
    std::string format;
    Strings columns;
    std::string gpu;
    std::string junit;
    std::string markdown;
    std::string expected_hosts;
    std::map<std::string, TileField> tile_fields;
    std::map<std::string, TileField> definitions;
    Strings accesses;
    std::string array;
    std::string source;
    TraceSettings tracing;
    /// The flags of `time` that are parameters of its probes, with their values.
    std::map<std::string, Strings> timing;
    std::optional<int> architecture;
    Strings program;
    Selection selection;
    GpuChoice gpus;
    bool device_named = false;
    std::optional<Shard> shard;
    double timeout_s = 1800;
    bool strict = false;
    bool dry_run = false;
    bool resume = false;
    bool shape = false;
    bool fleet = false;
    bool no_gpu = false;
    bool patch = false;
    /// It may be a name, or empty; or the file, which may follow the flag.
    std::optional<std::string> header;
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
Exit compare_command(const Options& options);
Exit fleet_command(const Options& options);
Exit baseline_command(const Options& options);
Exit advise_command(const Options& options);
Exit report_command(const Options& options);
Exit profile_command(const Options& given);
Exit trace_command(const Options& options);
Exit time_command(const Options& options);

/// Takes the program that `trace` is to run, with its own arguments, off the end of ours.
Strings take_program(Strings& arguments);

/// Fills `options`. Returns null after printing help, the version or completions. Throws
/// `bad_input`.
Command parse_command_line(const Strings& arguments, Options& options);

}  // namespace gpuprobe
