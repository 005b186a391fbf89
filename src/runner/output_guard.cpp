#include "runner/output_guard.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "formats/files.hpp"
#include "formats/result_reader.hpp"
#include "gpuprobe/text.hpp"
#include "render/html/page.hpp"
#include "render/sheet/sheet_text.hpp"
#include "runner/unfinished.hpp"

namespace gpuprobe {
namespace {

/// Where its links lead, even if nothing is there yet.
fs::path end_of_links(fs::path path) {
    constexpr int most_links = 40;
    std::error_code error;
    for (int links = 0; links < most_links && fs::is_symlink(path, error); ++links) {
        path = path.parent_path() / fs::read_symlink(path, error);
    }
    const fs::path end = fs::weakly_canonical(fs::absolute(path), error);
    return end.has_filename() ? end : end.parent_path();
}

void require_plain_file(const fs::path& file) {
    std::error_code error;
    const fs::file_status status = fs::status(file, error);
    if (error == std::errc::filename_too_long ||
        error == std::errc::too_many_symbolic_link_levels) {
        throw bad_input(error.message());
    }
    if (file == "-" || !file.has_filename() ||
        (fs::exists(status) && !fs::is_regular_file(status))) {
        throw bad_input("it is not a plain file");
    }
    if (fs::exists(status) && access(file.c_str(), W_OK) != 0) {
        throw bad_input("it cannot be written: " + system_error_text());
    }
    require_writable(
        (fs::is_symlink(file, error) ? fs::weakly_canonical(file, error) : file).parent_path());
}

bool has_schema(std::string text, const std::string& kind) {
    try {
        return JsonNode::parse(std::move(text))
            .text("schema")
            .starts_with("gpuprobe." + kind + "/");
    } catch (const Error&) {
        return false;
    }
}

/// Or kept as a reference: no run would make it again.
bool is_written_by_hand(std::string text) {
    try {
        const JsonNode document = JsonNode::parse(std::move(text));
        const std::string schema = document.text("schema");
        if (schema.empty()) {
            return (document.find("probe") && !document.find("rows")) || document.find("runs") ||
                   document.find("tile");
        }
        return std::ranges::any_of(
            std::array{"spec", "suite", "tile", "baseline", "profile"},
            [&](const std::string& kind) { return schema.starts_with("gpuprobe." + kind + "/"); });
    } catch (const Error&) {
        return false;
    }
}

/// Of a file that is there and not empty: what it holds that should stay, or nothing.
std::string treasure_in(const fs::path& file, Output kind) {
    switch (kind) {
        case Output::result:
        case Output::prediction:
            if (const std::optional<Result> stored = read_result_head(file)) {
                return kind == Output::prediction && stored->source == Source::measured
                           ? "a measurement"
                           : "";
            }
            return is_written_by_hand(read_text(file)) ? "a spec, suite, tile, baseline or profile"
                                                       : "";
        case Output::ci_report: {
            const std::string text = read_text(file);
            return trim(text).starts_with('{') || is_written_by_hand(text)
                       ? "JSON that may be an input"
                       : "";
        }
        case Output::sheet:
            return is_sheet(read_text(file)) ? "" : "something other than a data sheet";
        case Output::report:
            return page::is_report(read_text(file)) ? "" : "something other than a report";
        default:
            const std::string name = kind == Output::baseline ? "baseline" : "profile";
            return has_schema(read_text(file), name) ? "" : "something other than a " + name;
    }
}

}  // namespace

void require_safe_output(const std::string& path, Output kind, const Strings& inputs,
                         const Strings& other_outputs) {
    const fs::path end = end_of_links(path);
    for (const fs::path& name : {fs::path(path), end}) {
        if ((kind == Output::ci_report || kind == Output::sheet) &&
            (canonical(name.extension().string()) == ".json" ||
             name.extension() == unfinished_extension)) {
            throw bad_input(
                (name == path ? "" : "it leads to " + end.string() + "; ") +
                "give a file that cannot be taken for a result, such as report.xml or report.md");
        }
    }
    for (const std::string& other : other_outputs) {
        if (!other.empty() && other != "-" && end_of_links(other) == end) {
            throw bad_input("this is also the place of another output, " + other);
        }
    }
    require_plain_file(path);
    std::error_code error;
    const bool is_input = std::ranges::any_of(inputs, [&](const std::string& input) {
        return fs::equivalent(input == "-" ? "/dev/stdin" : input, path, error);
    });
    // A result may be repeated into its own file.
    if (is_input && (kind > Output::prediction || !read_result_head(path))) {
        throw bad_input("this is also an input, which would be lost");
    }
    if (fs::exists(path, error) && !fs::is_empty(path, error)) {
        // A spec or an #include may name it, which is not known yet.
        if (contains(Strings{".cu", ".cuh", ".h", ".hpp"}, end.extension().string())) {
            throw bad_input("it holds source code, which would be lost");
        }
        if (const std::string treasure = treasure_in(path, kind); !treasure.empty()) {
            throw bad_input("it holds " + treasure + ", which would be lost");
        }
    }
}

}  // namespace gpuprobe
