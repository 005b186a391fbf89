#include "trace/annotated_source.hpp"

#include <algorithm>
#include <map>

#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "render/html/elements.hpp"
#include "render/markup.hpp"
#include "render/terminal/screen.hpp"
#include "trace/wording.hpp"

namespace gpuprobe {
namespace {

using page::element;
using page::text_in;

constexpr std::int64_t context_lines = 3;
constexpr std::size_t most_annotated_kernels = 200;
constexpr std::size_t longest_shown_line = 300;

struct TracedLine {
    std::string source;
    std::map<std::string, Cost> costs{};  ///< by the kind of access
    Strings waste{};                      ///< a sentence for each kind that has any
};

using TracedLines = std::map<std::int64_t, TracedLine>;

std::string waste_sentence(const Hotspot& spot) {
    const TracedInstruction& worst = *spot.worst;
    return "The " + access_name(worst.access) + " takes " +
           cost_text(spot.cost, worst.access.space) + ". At worst, " + cause_of(worst) + ".";
}

std::map<std::string, TracedLines> lines_by_file(const TracedKernel& kernel) {
    std::map<std::string, TracedLines> files;
    for (const TracedInstruction& one : kernel.instructions) {
        if (!one.place.file.empty()) {
            files[one.place.file]
                .try_emplace(one.place.line, TracedLine{one.source})
                .first->second.costs[access_name(one.access)] += one.cost;
        }
    }
    for (const Hotspot& spot : hotspots_of(kernel)) {
        if (const SourceLine& place = spot.worst->place; !place.file.empty()) {
            files.at(place.file).at(place.line).waste.push_back(waste_sentence(spot));
        }
    }
    return files;
}

/// Reads each file once.
class SourceFiles {
  public:
    /// Empty unless it has every traced line as the trace does.
    std::span<const std::string> matching(const std::string& path, const TracedLines& traced) {
        const auto [entry, is_new] = files_.try_emplace(path);
        Strings& lines = entry->second;
        if (is_new) {
            lines = each(split(source_file_text(path), '\n'),
                         [](std::string_view line) { return std::string(line); });
        }
        const bool matches = std::ranges::all_of(traced, [&](const auto& one) {
            return one.first >= 1 && one.first <= std::ssize(lines) && !one.second.source.empty() &&
                   source_line_text(lines[one.first - 1]) == one.second.source;
        });
        return matches ? lines : std::span<const std::string>();
    }

  private:
    std::map<std::string, Strings> files_;
};

std::string source_row(std::int64_t number, std::string text, const TracedLine* traced) {
    std::ranges::replace(text, '\t', ' ');
    std::erase(text, '\r');
    std::string html = text_in("code", clipped(text, longest_shown_line));
    std::string look;
    if (traced != nullptr) {
        look = traced->waste.empty() ? "clean" : "waste";
        for (const auto& [name, cost] : traced->costs) {
            html += cost.excess() > 0 ? "" : " " + text_in("small", name + ": no waste");
        }
        for (const std::string& sentence : traced->waste) {
            html += text_in("p", sentence);
        }
    }
    return element("div", text_in("span", std::to_string(number)) + element("div", html), look) +
           "\n";
}

std::string file_html(const std::string& path, const TracedLines& traced, SourceFiles& sources) {
    const std::span<const std::string> whole = sources.matching(path, traced);
    std::map<std::int64_t, std::string> shown;
    for (const auto& [number, line] : traced) {
        if (whole.empty()) {
            shown[number] = line.source;
            continue;
        }
        for (std::int64_t near = std::max<std::int64_t>(number - context_lines, 1);
             near <= std::min<std::int64_t>(number + context_lines, std::ssize(whole)); ++near) {
            shown[near] = whole[near - 1];
        }
    }
    std::string rows = text_in("header", path);
    std::optional<std::int64_t> previous;
    for (const auto& [number, text] : shown) {
        rows += previous && number - 1 > *previous ? "<hr>" : "";
        const auto own = traced.find(number);
        rows += source_row(number, text, own != traced.end() ? &own->second : nullptr);
        previous = number;
    }
    return element("div", rows, "source");
}

std::string kernel_html(const TracedKernel& kernel, SourceFiles& sources) {
    std::string html;
    for (const auto& [path, lines] : lines_by_file(kernel)) {
        html += file_html(path, lines, sources);
    }
    Strings notes;
    for (const Hotspot& spot : hotspots_of(kernel)) {
        if (spot.worst->place.file.empty()) {
            notes.push_back(capitalised(place_text(*spot.worst)) + " has no source line. " +
                            waste_sentence(spot));
        }
    }
    append(notes, gaps_of(kernel));
    const bool is_wasteful = status_of(kernel) == KernelStatus::wasteful;
    const bool is_clean = status_of(kernel) == KernelStatus::clean;
    const char* const state = is_clean ? "clean" : "not fully seen";
    return (is_wasteful ? "<details open>" : "<details>") +
           element("summary", text_in("b", kernel_title(kernel)) + " is " +
                                  (is_wasteful ? "wasteful" : state) + " " +
                                  text_in("span", "(" + coverage_text(kernel) + ")", "faint")) +
           html + page::list_of(notes) + "</details>\n";
}

}  // namespace

std::string annotated_source_html(const Trace& trace) {
    SourceFiles sources;
    const std::size_t count = std::min(trace.kernels.size(), most_annotated_kernels);
    std::string html;
    for (const TracedKernel& kernel : std::span(trace.kernels).first(count)) {
        html += kernel_html(kernel, sources);
    }
    if (count < trace.kernels.size()) {
        html += text_in("p",
                        "The listing below also has the other " +
                            counted(trace.kernels.size() - count, "kernel") + ".",
                        "faint");
    }
    return html;
}

}  // namespace gpuprobe
