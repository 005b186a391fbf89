#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/commands.hpp"
#include "cli/completion.hpp"
#include "cli/option_values.hpp"
#include "cli/output.hpp"
#include "cli/own_code_options.hpp"
#include "cli/shared_options.hpp"
#include "core/build_info.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"

namespace gpuprobe {
namespace {

constexpr const char* footer = R"(Start with:
  gpuprobe run shared_padding_phase_sweep       measure, on a GPU
  gpuprobe predict shared_padding_phase_sweep   ask the model, on any machine
  gpuprobe run all --out mine                   then: report mine --out mine.html
  gpuprobe trace -- ./my_program                find what its kernels waste
  gpuprobe time --ptx 'add.f32 %0, %0, %1'      time an instruction, or a kernel

Exit codes: 0 passed, 1 a check failed or a regression, 2 bad input,
3 no usable GPU, 4 CUDA error, time-out or failed write, 5 inconclusive.)";

/// For a command that makes one file of many results. Gives its --out.
CLI::Option* add_digesting(CLI::App& command, Options& options, const std::string& file_help) {
    add_operands(command, options, "PATH", "A result, or a folder of them", Arity::list);
    return add_text(command, "--out", "FILE", file_help,
                    [&](const std::string& text) { options.out = text; });
}

void add_format(CLI::App& command, Options& options, const std::string& help,
                const Strings& choices) {
    add_text(command, "--format", "FORMAT", help, [&options, choices](const std::string& text) {
        const Strings formats = parse_words(text, {choices});
        if (formats.size() != 1) {
            throw bad_input("give one format");
        }
        options.format = formats.front();
    });
}

void add_comparing(CLI::App& command, Options& options) {
    add_operands(command, options, "PATH", "OLD and NEW, each a result or a folder", Arity::list);
    command.add_flag("--shape", options.shape, "Compare scaled curves and peaks, for unlike GPUs");
    command.add_flag("--fleet", options.fleet,
                     "Name the GPUs in PATH... that stand out from peers");
    add_text(command, "--expect-hosts", "HOSTS",
             "With --fleet: a,b or gpu[01-16], or a file of them",
             [&](const std::string& text) { options.expected_hosts = text; });
    add_text(command, "--tolerance", "PERCENT", "In place of the built-in ones, such as 10%",
             [&](const std::string& text) { options.selection.tolerance = parse_tolerance(text); });
    add_globs_option(command, "--only", "Judge only PROBE or PROBE/COLUMN, such as '*/latency_*'",
                     options.selection.only);
    add_globs_option(command, "--exclude", "Leave those out", options.selection.excluded);
    command.add_flag("--strict", options.strict, "Exit 1 for anything that was not compared");
    add_reporting(command, options);
}

/// The program's own first.
std::vector<CommandWords> words_of(const CLI::App& app) {
    const auto any = [](const auto*) { return true; };
    std::vector<const CLI::App*> commands = app.get_subcommands(any);
    commands.insert(commands.begin(), &app);
    std::vector<CommandWords> all;
    for (const CLI::App* command : commands) {
        CommandWords& words =
            all.emplace_back(CommandWords{command == &app ? "" : command->get_name()});
        for (const CLI::Option* option : command->get_options(any)) {
            for (const std::string& name : option->get_lnames()) {
                (option->get_items_expected_min() > 0 ? words.options : words.flags)
                    .push_back("--" + name);
            }
            words.operand = option->get_positional() ? option->get_name(true) : words.operand;
        }
    }
    return all;
}

/// CLI11 would only say that it did not expect these.
void refuse_unknown(const std::vector<CommandWords>& commands, const Strings& arguments) {
    const auto word =
        std::ranges::find_if(arguments, [](const std::string& a) { return !a.starts_with('-'); });
    const auto command =
        word == arguments.end()
            ? commands.begin()
            : std::ranges::find(commands.begin() + 1, commands.end(), *word, &CommandWords::name);
    Strings known;
    if (command == commands.end()) {
        std::ranges::transform(commands.begin() + 1, commands.end(), std::back_inserter(known),
                               &CommandWords::name);
        throw bad_input(unknown_name("command", *word, known));
    }
    for (const Strings* names : {&command->flags, &command->options}) {
        std::ranges::transform(*names, std::back_inserter(known),
                               [](const std::string& name) { return name.substr(2); });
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

Strings take_program(Strings& arguments) {
    const auto is_word = [](const std::string& one) { return !one.starts_with('-'); };
    auto at = std::ranges::find_if(arguments, is_word);
    if (at == arguments.end() || *at != "trace") {
        return {};
    }
    // Without a --, the program is the first word that is no option's value.
    const auto mark = std::find(at, arguments.end(), "--");
    for (++at; at < mark && !is_word(*at); ++at) {
        const bool has_value =
            at->find('=') == std::string::npos && !contains(Strings{"--json", "--help", "-h"}, *at);
        at += has_value && at + 1 < mark ? 1 : 0;
    }
    Strings program(at == mark && at != arguments.end() ? at + 1 : at, arguments.end());
    arguments.erase(at, arguments.end());
    return program;
}

Command parse_command_line(const Strings& arguments, Options& options) {
    CLI::App app("Characterises an NVIDIA GPU, diagnoses your kernels and times your code.",
                 "gpuprobe");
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

    CLI::App& check = add("check", check_command, "Judge stored results again; needs no GPU");
    add_operands(check, options, "PATH", "A result, or a folder of them", Arity::list);
    add_judging(check, options);

    add_comparing(
        add("compare", compare_command, "Judge NEW against OLD, or a fleet; needs no GPU"),
        options);

    CLI::App& baseline =
        add("baseline", baseline_command, "Make a baseline file of trusted results");
    add_digesting(baseline, options, "The baseline file")->required();
    add_text(baseline, "--name", "NAME", "The baseline's name (default: the GPU's)",
             [&](const std::string& text) { options.name = text; });

    CLI::App& report = add("report", report_command, "Make one HTML page of results");
    add_digesting(report, options, "The page")->required();
    add_baseline(report, options);

    CLI::App& profile =
        add("profile", profile_command, "Print the data sheet of a GPU, or of two side by side");
    add_digesting(profile, options, "Write every entry as JSON, or the sheet in --format");
    add_format(profile, options, "markdown or csv", {"markdown", "csv"});
    add_text(profile, "--gpu", "TEXT", "Of several GPUs, the one whose name or UUID holds this",
             [&](const std::string& text) { options.gpu = text; });
    add_baseline(profile, options);
    profile.add_flag("--strict", options.strict, "Exit 1 if any result is left out");

    add_advising(add("advise", advise_command,
                     "Find the shared-memory layout for a tile, or for a trace's arrays"),
                 options);

    add_tracing(add("trace", trace_command,
                    "Find the bank conflicts and uncoalesced accesses of a program"),
                options);

    add_timing(add("time", time_command, "Time a snippet of PTX or CUDA C++, or a whole kernel"),
               options);

    CLI::App& show = add("show", show_command, "Draw stored results, or print their rows");
    add_operands(show, options, "PATH", "A result (- for stdin), or a folder of them", Arity::list);
    add_format(show, options, "table, csv or markdown for every row; svg for the plot",
               {"table", "csv", "markdown", "svg"});
    add_globs_option(show, "--columns", "Print only these, such as bytes,'latency_*'",
                     options.columns);

    if (arguments.size() == 2 && arguments[0] == completion_argument) {
        print(completions(words_of(app), arguments[1]));
        return nullptr;
    }
    try {
        Strings reversed(arguments.rbegin(), arguments.rend());
        app.parse(reversed);
    } catch (const CLI::CallForHelp&) {
        print(options.json ? Json::document({{"schema", "gpuprobe.help/1"}, {"help", app.help()}})
                           : app.help());
        return nullptr;
    } catch (const CLI::ParseError& error) {
        refuse_unknown(words_of(app), arguments);
        throw bad_input(std::string(error.what()) + "; see --help");
    }
    if (version) {
        print_version(options);
        return nullptr;
    }
    if (options.json && !options.format.empty()) {
        throw bad_input("give --json or --format, not both");
    }
    if (chosen == nullptr) {
        print_diagnostic(app.help());
        throw bad_input("give a command");
    }
    return chosen;
}

}  // namespace gpuprobe
