#include <algorithm>

#include "cli/digest.hpp"
#include "cli/output.hpp"
#include "cli/summary.hpp"
#include "core/selected_columns.hpp"
#include "formats/json_text.hpp"
#include "formats/result_reader.hpp"
#include "gpuprobe/text.hpp"
#include "render/svg/charts.hpp"
#include "render/terminal/tables.hpp"
#include "render/terminal/view.hpp"
#include "trace/summary.hpp"
#include "trace/trace_result.hpp"
#include "trace/trace_view.hpp"

namespace gpuprobe {
namespace {

struct Shown {
    std::string path;
    Result result;
};

/// Choosing columns asks for the rows.
std::string format_of(const Options& options) {
    return options.format.empty() && !options.columns.empty() ? "table" : options.format;
}

std::string rows_text(const Table& rows, const std::string& format) {
    if (format == "csv") {
        return csv_text(rows);
    }
    return format == "table" ? aligned_text(rows) : markdown_text(rows);
}

std::string shown_text(const Result& result, const Options& options) {
    const std::string format = format_of(options);
    if (format == "svg") {
        return svg::svg_document(is_trace(result) ? kernel_summary(trace_from(result)) : result);
    }
    if (!format.empty()) {
        if (result.source == Source::predicted) {
            print_diagnostic("gpuprobe: these rows are predicted, not measured\n");
        }
        return options.columns.empty()
                   ? rows_text(result.table, format)
                   : rows_text(with_columns(result.table, options.columns), format);
    }
    const Screen screen = Screen::of_standard_output();
    if (is_trace(result)) {
        return text_of(trace_lines(trace_from(result), screen, Fitting::whole));
    }
    const Lines as_stored{"This is the stored verdict. gpuprobe check judges the rows again."};
    return text_of(view_lines(result, screen, Fitting::whole,
                              result.source == Source::measured ? as_stored : Lines{}));
}

Exit show_file(const std::string& path, const Options& options) {
    try {
        std::string text = read_text(path);
        const Result result = parse_result(text);
        print(options.json ? strict_json(std::move(text)) : shown_text(result, options));
    } catch (const Error& error) {
        throw error.within(input_name(path));
    }
    return Exit::ok;
}

/// Leaves out the results that lack one of the columns, unless all do.
void keep_with_columns(std::vector<Shown>& all, const Strings& columns) {
    const auto lacks = [&](const Shown& one) { return !has_columns(one.result.table, columns); };
    if (std::ranges::all_of(all, lacks)) {
        throw bad_input("no result has all of the columns " + in_quotes(join(columns, ",")) +
                        "; gpuprobe describe PROBE lists a probe's");
    }
    if (const std::size_t dropped = std::erase_if(all, lacks)) {
        print_diagnostic("gpuprobe: left out " + counted(dropped, "result") +
                         " without all of these columns\n");
    }
}

void print_several(std::vector<Shown> all, const Options& options) {
    keep_with_columns(all, options.columns);
    const std::string format = format_of(options);
    if (format == "csv") {
        print(csv_text(stacked(each(all, [&](const Shown& one) {
            return NamedTable{one.path, with_columns(one.result.table, options.columns)};
        }))));
        return;
    }
    for (const auto& [path, result] : all) {
        print(std::string(&result == &all.front().result ? "" : "\n") +
              (format == "markdown" ? "## " + markdown_cell(path) + "\n\n"
                                    : "==> " + printable(path) + " <==\n") +
              shown_text(result, options));
    }
}

Exit show_several(const Options& options) {
    if (options.format == "svg") {
        throw bad_input("--format svg draws one result; gpuprobe report draws several");
    }
    std::vector<Shown> all;
    Found found = visit_each_once(options.operands, [&](Result stored, const Outcome& outcome) {
        all.push_back({input_name(outcome.path), std::move(stored)});
    });
    report_passed_over(found);
    const Exit code = keep_unusable(found, options.operands);
    if (all.empty()) {
        throw Error(worse(code, Exit::inconclusive), "no_source",
                    "there is no measured result to show");
    }
    if (!options.json) {
        print_several(std::move(all), options);
        return code;
    }
    const auto shown_json = [](const Shown& one) {
        return Json::object(
            {{"path", one.path},
             {"result", Json::verbatim(std::string(trim(result_text(one.result))))}},
            line_each);
    };
    print(Json::document({{"schema", "gpuprobe.results/1"},
                          {"exit_code", static_cast<int>(code)},
                          {"exit_reason", digest_reason(all.size(), found.outcomes, code)},
                          {"results", Json::array_of(all, shown_json, line_each)}}));
    return code;
}

}  // namespace

Exit show_command(const Options& options) {
    if (!options.columns.empty() && (options.json || options.format == "svg")) {
        throw bad_input("--columns goes with --format table, csv or markdown");
    }
    std::error_code unknown;
    const std::string& first = options.operands.front();
    return options.operands.size() == 1 && !fs::is_directory(first, unknown)
               ? show_file(first, options)
               : show_several(options);
}

}  // namespace gpuprobe
