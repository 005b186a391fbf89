#include "advise/advice_output.hpp"
#include "advise/tile_file.hpp"
#include "advise/traced/cure_output.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "formats/files.hpp"
#include "formats/result_reader.hpp"
#include "gpuprobe/text.hpp"
#include "model/c_words.hpp"
#include "trace/trace_result.hpp"

namespace gpuprobe {
namespace {

/// --header may stand alone before the file, and then the file is not its name.
Options with_header_name(Options options) {
    if (!options.header) {
        return options;
    }
    std::string& word = *options.header;
    std::error_code unknown;
    if (!word.empty() && options.operands.empty() &&
        (fs::is_regular_file(word, unknown) || (!is_c_name(word) && options.accesses.empty()))) {
        options.operands = {std::exchange(word, "")};
    }
    word = word.empty() ? "tile" : word;
    if (!is_c_name(word)) {
        throw bad_input("--header: " + in_quotes(word) +
                        " is not a name as C++ writes them, such as a_tile");
    }
    return options;
}

/// Each flag with whether it was given.
void refuse_flags(const std::vector<std::pair<std::string, bool>>& flags,
                  const std::string& reason) {
    for (const auto& [flag, is_given] : flags) {
        if (is_given) {
            throw bad_input(std::string(flag).append(" ").append(reason));
        }
    }
}

/// Flags override the file. Any --access replaces all of its accesses.
TileText tile_text(TileText text, const Options& options) {
    const auto has = [&](const char* name) { return options.tile_fields.contains(name); };
    if (options.operands.empty() && ((!has("rows") && !has("elements")) || !has("element_bytes") ||
                                     (options.accesses.empty() && !has("constraint")))) {
        throw bad_input(
            "give a tile file, or all of --tile, --element-bytes and --access, such as: "
            "--tile 32x32 --element-bytes 4 --access load,row=lane,col=i,steps=32");
    }
    if (has("rows") || has("elements")) {
        std::erase_if(text.tile.by_name, [](const auto& field) {
            return field.first == "rows" || field.first == "cols" || field.first == "elements";
        });
    }
    for (const auto& [name, field] : options.definitions) {
        text.definitions[name] = field;
    }
    for (const auto& [name, field] : options.tile_fields) {
        text.tile.by_name[name] = field;
    }
    if (!options.accesses.empty()) {
        text.accesses.clear();
    }
    for (const std::string& access : options.accesses) {
        text.accesses.push_back(parse_access(access, "--access " + in_quotes(access)));
    }
    return text;
}

Lines header_lines(const std::string& about, const Strings& texts, const Lines& code) {
    Lines lines =
        wrapped("gpuprobe's prediction for " + about + ". " + join(texts, " "), SIZE_MAX, "// ");
    append(lines, code);
    return lines;
}

Lines header_of_trace(const std::list<KernelAdvice>& kernels, const std::string& name) {
    std::vector<Lines> headers;
    for (const KernelAdvice& kernel : kernels) {
        for (const ArrayAdvice& one : kernel.arrays) {
            if (one.cure() != nullptr) {
                headers.push_back(
                    header_lines(array_title(one) + " of " + kernel_title(*kernel.kernel),
                                 array_texts(one, kernel), cure_code(one, name)));
            }
        }
    }
    if (headers.size() != 1) {
        throw bad_input("--header gives one layout, and " + count_text(headers.size()) +
                        " arrays have a cure" +
                        (headers.empty() ? "" : "; choose with --kernel and --array"));
    }
    return headers.front();
}

Exit advise_on_trace(const Trace& trace, const Options& options) {
    const auto has = [&](const char* name) { return options.tile_fields.contains(name); };
    refuse_flags({{"--access", !options.accesses.empty()},
                  {"--block", has("block")},
                  {"--stages", has("stages")},
                  {"--define", !options.definitions.empty()},
                  {"--constraint", has("constraint")},
                  {"--device", options.device_named}},
                 "goes with a tile, and this is a trace");
    refuse_flags({{"--elements", has("elements") && has("rows")}},
                 "and --tile both give the shape; give one");
    std::error_code unknown;
    refuse_flags({{"--source:", !options.source.empty() && !fs::exists(options.source, unknown)}},
                 "there is no " + in_quotes(options.source));
    const std::list<KernelAdvice> kernels = advise_on(trace, {options.tracing.kernels,
                                                              options.array,
                                                              options.source,
                                                              {"the flags", options.tile_fields}});
    if (options.header) {
        print(header_of_trace(kernels, *options.header));
    } else if (options.patch || options.json) {
        print(options.patch ? patch_text(kernels) : trace_advice_document(kernels));
    } else {
        print(trace_advice_lines(trace, kernels, Screen::of_standard_output()));
    }
    return Exit::ok;
}

Exit advise_on_tile(TileText text, const Options& options) {
    refuse_flags({{"--kernel", !options.tracing.kernels.empty()},
                  {"--array", !options.array.empty()},
                  {"--source", !options.source.empty()},
                  {"--patch", options.patch}},
                 "goes with a trace, which gpuprobe trace makes");
    Advice advice = advise(task_from(tile_text(std::move(text), options)));
    if (options.header) {
        print(header_lines("a tile of " + shape_text(advice.task.tile), verdict_texts(advice),
                           code_lines(advice, advice.choice(), *options.header)));
        return Exit::ok;
    }
    const Verification verification =
        options.no_gpu || advice.task.accesses.empty()
            ? Verification{}
            : verify_on_gpu(advice, index_of_chosen(options.gpus, options.timeout_s),
                            options.timeout_s);
    Exit code = verification.code;
    // Having no GPU is no failure, unless one was asked for.
    if (verification.error &&
        (verification.error->code() != Exit::no_gpu || options.device_named)) {
        report_error(*verification.error);
        code = worse(code, verification.error->code());
    }
    if (options.json) {
        print(advice_document(advice, verification, code));
    } else {
        print(advice_lines(advice, verification, Screen::of_standard_output()));
    }
    return code;
}

/// None, if the text is no result.
std::optional<Trace> trace_in(const std::string& text) {
    const std::optional<Result> result =
        text.find("gpuprobe.result") != std::string::npos ? parse_if_result(text) : std::nullopt;
    if (result && !is_trace(*result)) {
        throw bad_input("it is a result of " + in_quotes(result->probe) +
                        "; advise takes a tile file, or what gpuprobe trace wrote");
    }
    return result ? std::optional(trace_from(*result)) : std::nullopt;
}

Exit advise_on_input(const Options& options) {
    if (options.header && options.json) {
        throw bad_input("--header and --json both ask for all of standard output; give one");
    }
    refuse_flags(
        {{"--header", options.patch && options.header}, {"--json", options.patch && options.json}},
        "and --patch both ask for all of standard output; give one");
    if (options.device_named && (options.no_gpu || options.header)) {
        throw bad_input("--device asks for a measurement, and --no-gpu and --header make none");
    }
    if (options.operands.empty()) {
        return advise_on_tile({{"the tile"}}, options);
    }
    const std::string name = input_name(options.operands.front());
    if (fs::path(name).extension() == ".cu") {
        throw bad_input(name +
                        " is source code, and advise reads a trace or a tile file; compile it with "
                        "-lineinfo, and run: gpuprobe trace -- ./PROGRAM");
    }
    std::string text;
    std::optional<Trace> trace;
    try {
        text = read_text(options.operands.front());
        trace = trace_in(text);
    } catch (const Error& error) {
        throw error.within(name);
    }
    return trace ? advise_on_trace(*trace, options)
                 : advise_on_tile(parse_tile(std::move(text), name), options);
}

}  // namespace

Exit advise_command(const Options& options) {
    return advise_on_input(with_header_name(options));
}

}  // namespace gpuprobe
