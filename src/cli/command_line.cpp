#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "core/build_info.hpp"
#include "core/text.hpp"
#include "core/values.hpp"

namespace gpuprobe {
namespace {

constexpr const char* footer = R"(Start with:
  gpuprobe run shared_padding_phase_sweep       measure, on a GPU
  gpuprobe predict shared_padding_phase_sweep   ask the model, on any machine

Exit codes: 0 passed, 1 a check failed or a regression, 2 bad input,
3 no usable GPU, 4 CUDA error, time-out or failed write, 5 inconclusive.)";

/// An option whose text `read` takes in. An empty text, as from an unset variable, is refused.
template <class Read>
CLI::Option* add_text(CLI::App& command, const std::string& name, const std::string& value_name,
                      const std::string& help, const Read& read) {
    const auto checked = [name, read](const std::string& text) {
        try {
            if (text.empty()) {
                throw bad_input("no value is given");
            }
            read(text);
        } catch (const Error& error) {
            throw error.within(name);
        }
    };
    return command.add_option_function<std::string>(name, checked, help)->type_name(value_name);
}

double parse_timeout(const std::string& text) {
    double seconds = 0;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data(), end, seconds).ptr != end || std::isnan(seconds) ||
        seconds <= 0 || seconds > 1e8) {
        throw bad_input(in_quotes(text) + " is not a number of seconds above 0");
    }
    return seconds;
}

/// Nothing, unless the text is a whole number from 0.
std::optional<int> parse_count(std::string_view text) {
    int count = -1;
    const bool whole = std::from_chars(text.begin(), text.end(), count).ptr == text.end();
    return whole && count >= 0 ? std::optional(count) : std::nullopt;
}

void read_device(const std::string& text, Options& options) {
    options.all_devices = canonical(text) == "all";
    if (const auto index = parse_count(text)) {
        options.device = *index;
    } else if (!options.all_devices) {
        throw bad_input(in_quotes(text) +
                        " is not a GPU's index, or all; gpuprobe devices lists them");
    }
}

std::size_t parse_gpu_count(const std::string& text) {
    const int count = parse_count(trim(text)).value_or(0);
    if (count == 0) {
        throw bad_input(in_quotes(text) + " is not a number of GPUs above 0");
    }
    return static_cast<std::size_t>(count);
}

Shard parse_shard(const std::string& text) {
    const std::vector<std::string_view> parts = split(text, '/');
    const auto index = parse_count(trim(parts.front()));
    const auto count = parse_count(trim(parts.back()));
    if (parts.size() != 2 || !index || !count || *index >= *count) {
        throw bad_input(in_quotes(text) + " is not I/N with I from 0 to N - 1, such as 0/4");
    }
    return {static_cast<std::size_t>(*index), static_cast<std::size_t>(*count)};
}

void add_reporting(CLI::App& command, Options& options) {
    add_text(command, "--junit", "FILE", "Write the verdicts as JUnit XML too",
             [&](const std::string& text) { options.junit = text; });
    add_text(command, "--markdown", "FILE", "Write a summary in Markdown too",
             [&](const std::string& text) { options.markdown = text; });
}

void add_planning(CLI::App& command, Options& options) {
    // As plain text: CLI11 would take the brackets of a JSON list for a list of its own.
    add_text(command, "--set", "NAME=VALUES",
             "Set a parameter: 8 | 1,2,4 | 1..64 | 0..256:8 | 1..64:x2",
             [&](const std::string& text) { options.sets.push_back(text); })
        ->trigger_on_parse();
    add_text(command, "--out", "PATH", "A .json file, or a folder that gets NAME.json",
             [&](const std::string& text) { options.out = text; });
    add_text(command, "--name", "NAME", "The result's name; for a suite, a prefix",
             [&](const std::string& text) { options.name = text; });
}

void add_judging(CLI::App& command, Options& options) {
    add_text(command, "--baseline", "FILE", "Use these baselines, not the built-in ones",
             [&](const std::string& text) { options.baseline = text; });
    command.add_flag("--strict", options.strict, "Exit 1 for any skip or missing baseline");
    add_reporting(command, options);
}

void add_timeout(CLI::App& command, Options& options) {
    add_text(command, "--timeout", "SECONDS", "The most that one probe may take (default 1800)",
             [&](const std::string& text) { options.timeout_s = parse_timeout(text); });
}

void add_running(CLI::App& command, Options& options) {
    add_planning(command, options);
    add_judging(command, options);
    add_text(command, "--device", "N|all", "The GPU's index (default 0), or every GPU in turn",
             [&](const std::string& text) { read_device(text, options); });
    add_text(command, "--expect-gpus", "N", "Exit 3 if fewer GPUs are visible",
             [&](const std::string& text) { options.expected_gpus = parse_gpu_count(text); });
    add_text(command, "--shard", "I/N", "Run only part I of N, counted from 0",
             [&](const std::string& text) { options.shard = parse_shard(text); });
    command.add_flag("--resume", options.resume, "Keep the results that --out already holds");
    add_timeout(command, options);
    command.add_flag("--dry-run", options.dry_run, "Validate and list the work; needs no GPU");
}

void add_operands(CLI::App& command, Options& options, const std::string& name,
                  const std::string& help, Arity arity) {
    if (arity == Arity::list) {
        command.add_option(name, options.operands, help)->required()->type_name("");
    } else {
        add_text(command, name, "", help, [&](const std::string& text) {
            options.operands = {text};
        })->required();
    }
}

void add_comparing(CLI::App& command, Options& options) {
    add_operands(command, options, "PATH", "OLD and NEW, each a result or a folder", Arity::list);
    command.add_flag("--shape", options.shape, "Compare scaled curves and peaks, for unlike GPUs");
    command.add_flag("--fleet", options.fleet,
                     "Name the GPUs in PATH... that stand out from peers");
    add_text(command, "--expect-hosts", "HOSTS",
             "With --fleet: a,b or gpu[01-16], or a file of them",
             [&](const std::string& text) { options.expected_hosts = text; });
    command.add_flag("--strict", options.strict, "Exit 1 for anything that was not compared");
    add_reporting(command, options);
}

void read_tile_shape(const std::string& text, Options& options) {
    const std::string shape = canonical(text);
    const std::vector<std::string_view> sides = split(shape, 'x');
    if (sides.size() != 2 || !parse_count(trim(sides[0])) || !parse_count(trim(sides[1]))) {
        throw bad_input(in_quotes(text) + " is not ROWSxCOLS, such as 32x32");
    }
    options.tile_fields["rows"] = {std::string(sides[0]), "--tile: rows"};
    options.tile_fields["cols"] = {std::string(sides[1]), "--tile: cols"};
}

void add_advising(CLI::App& command, Options& options) {
    const auto add_field = [&](const std::string& flag, const char* value_name, const char* help) {
        add_text(command, flag, value_name, help, [&options, flag](const std::string& text) {
            options.tile_fields[canonical(flag.substr(2))] = {text, flag};
        });
    };
    add_text(command, "TILE", "", "A tile file (- for stdin); the flags override it",
             [&](const std::string& text) { options.operands = {text}; });
    add_text(command, "--tile", "ROWSxCOLS", "The tile's shape, in elements",
             [&](const std::string& text) { read_tile_shape(text, options); });
    add_field("--element-bytes", "N", "1, 2, 4, 8 or 16");
    add_text(
        command, "--access", "OP,KEY=VALUE,...",
        "Once for each, such as load,row=lane,col=i,steps=32; also width, weight, active, name",
        [&](const std::string& text) { options.accesses.push_back(text); })
        ->trigger_on_parse();
    add_field("--current", "EXPR", "Score your layout too, such as 'row*33+col'");
    add_field("--max-extra-bytes", "N", "The most padding to allow");
    add_field("--constraint", "tma", "Keep to the modes of TMA and wgmma");
    command.add_flag("--header", options.header, "Print only the layout to use, as C++");
    command.add_flag("--no-gpu", options.no_gpu, "Predict only");
    add_text(command, "--device", "N", "The GPU to measure on; exit 3 if it cannot",
             [&](const std::string& text) {
                 read_device(text, options);
                 if (options.all_devices) {
                     throw bad_input("advise measures on one GPU; give its index");
                 }
                 options.device_named = true;
             });
    add_timeout(command, options);
}

/// CLI11 would only say that it did not expect these.
void refuse_unknown(const CLI::App& app, const Words& arguments) {
    const auto any = [](const auto*) { return true; };
    Words commands;
    for (const CLI::App* command : app.get_subcommands(any)) {
        commands.push_back(command->get_name());
    }
    const auto word =
        std::ranges::find_if(arguments, [](const std::string& a) { return !a.starts_with('-'); });
    const bool has_command = word != arguments.end();
    if (has_command && std::ranges::find(commands, *word) == commands.end()) {
        throw bad_input(unknown_name("command", *word, commands));
    }
    Words known;
    for (const CLI::Option* option :
         (has_command ? app.get_subcommand(*word) : &app)->get_options(any)) {
        std::ranges::copy(option->get_lnames(), std::back_inserter(known));
    }
    for (const std::string& argument : arguments) {
        if (argument.size() > 2 && argument.starts_with("--")) {
            const std::string name = argument.substr(2, argument.find('=') - 2);
            if (std::ranges::find(known, name) == known.end()) {
                const bool sets = std::ranges::find(known, "set") != known.end();
                throw bad_input(unknown_name("option", name, known) +
                                (sets ? " (a probe's parameters go in --set NAME=VALUES)" : ""));
            }
        }
    }
}

void print_version(const Options& options) {
    const BuildInfo& build = build_info();
    if (options.json) {
        print(Json::document({{"schema", "gpuprobe.version/1"},
                              {"version", build.version},
                              {"commit", build.commit},
                              {"nvcc", build.nvcc},
                              {"architectures", build.architectures}}));
        return;
    }
    const std::string commit = *build.commit == '\0' ? "" : build.commit + std::string("; ");
    print(std::string("gpuprobe ") + build.version + " (" + commit + "nvcc " + build.nvcc + "; " +
          build.architectures + ")\n");
}

}  // namespace

Command parse_command_line(const Words& arguments, Options& options) {
    CLI::App app("Learns how an NVIDIA GPU behaves by probing it.", "gpuprobe");
    app.footer(footer)->require_subcommand(0, 1);
    const std::string json_help = "Print one JSON document and nothing else";
    bool version = false;
    app.add_flag("--version", version, "Print the version");
    app.add_flag("--json", options.json, json_help);
    Command chosen = nullptr;
    const auto add = [&](const char* name, Command command, const char* help) -> CLI::App& {
        CLI::App& added = *app.add_subcommand(name, help)->footer("");
        added.add_flag("--json", options.json, json_help);
        return *added.callback([&chosen, &options, name, command] {
            chosen = command;
            options.command = name;
        });
    };
    const std::string target_help =
        "A probe, a built-in suite, or a spec or suite file (- for stdin)";

    add("list", list_command, "List the probes and the built-in suites");
    add_operands(
        add("describe", describe_command, "Show a probe's question, parameters and columns"),
        options, "PROBE", "The probe's name", Arity::one);
    add("devices", devices_command, "List the GPUs");

    CLI::App& run = add("run", run_command, "Measure on the GPU, calibrate and write the result");
    add_operands(run, options, "TARGET", target_help, Arity::list);
    add_running(run, options);
    add_running(add("calibrate", calibrate_command, "Run the built-in suite 'calibration'"),
                options);

    CLI::App& predict = add("predict", predict_command, "Ask the model alone; needs no GPU");
    add_operands(predict, options, "TARGET", target_help, Arity::one);
    add_planning(predict, options);

    CLI::App& check = add("check", check_command, "Judge stored results afresh; needs no GPU");
    add_operands(check, options, "PATH", "A result, or a folder of them", Arity::list);
    add_judging(check, options);

    add_comparing(
        add("compare", compare_command, "Judge NEW against OLD, or a fleet; needs no GPU"),
        options);

    CLI::App& baseline =
        add("baseline", baseline_command, "Make a baseline file of trusted results");
    add_operands(baseline, options, "PATH", "A result, or a folder of them", Arity::list);
    add_text(baseline, "--out", "FILE", "The baseline file", [&](const std::string& text) {
        options.out = text;
    })->required();
    add_text(baseline, "--name", "NAME", "The baseline's name (default: the GPU's)",
             [&](const std::string& text) { options.name = text; });

    add_advising(add("advise", advise_command, "Find the shared-memory layout for a tile"),
                 options);

    CLI::App& show = add("show", show_command, "Draw a stored result, or print its rows");
    add_operands(show, options, "RESULT", "A result file (- for stdin)", Arity::one);
    add_text(show, "--format", "FORMAT", "Print every row as table, csv or markdown",
             [&](const std::string& text) {
                 const Words formats = parse_words(text, {{"table", "csv", "markdown"}});
                 if (formats.size() != 1) {
                     throw bad_input("give one format");
                 }
                 options.format = formats.front();
             });

    try {
        Words reversed(arguments.rbegin(), arguments.rend());
        app.parse(reversed);
    } catch (const CLI::CallForHelp&) {
        print(options.json ? Json::document({{"schema", "gpuprobe.help/1"}, {"help", app.help()}})
                           : app.help());
        return nullptr;
    } catch (const CLI::ParseError& error) {
        refuse_unknown(app, arguments);
        throw bad_input(std::string(error.what()) + "; see --help");
    }
    if (version) {
        print_version(options);
        return nullptr;
    }
    if (chosen == nullptr) {
        print_diagnostic(app.help());
        throw bad_input("give a command");
    }
    return chosen;
}

}  // namespace gpuprobe
