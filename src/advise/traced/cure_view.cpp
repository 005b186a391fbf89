#include <fmt/format.h>

#include "advise/traced/cure_output.hpp"
#include "core/warnings.hpp"
#include "formats/files.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "render/terminal/tables.hpp"
#include "trace/wording.hpp"

namespace gpuprobe {
namespace {

bool is_clean(const ArrayAdvice& advice) {
    return advice.status == ArrayStatus::clean;
}

Lines array_lines(const ArrayAdvice& advice, const KernelAdvice& owner, const Screen& screen) {
    const Strings texts = array_texts(advice, owner);
    if (is_clean(advice)) {
        return wrapped(array_title(advice) + ": " + join(texts, " "), screen.columns, "  ");
    }
    std::vector<Strings> rows{{"  " + printable(array_title(advice)), "", "wavefronts", "cured"}};
    for (const AccessLine& line : access_lines_of(advice)) {
        rows.push_back({"    " + clipped(place_text(*line.first), 32) +
                            (line.first->place.file.empty() && line.instructions > 1
                                 ? fmt::format(", and {} more", line.instructions - 1)
                                 : ""),
                        access_name(line.first->access), count_text(line.wavefronts),
                        count_text(line.predicted_wavefronts)});
    }
    for (Strings& row : rows) {
        row.resize(advice.cure() != nullptr ? 4 : 3);
    }
    Lines lines = table_lines(rows, 2);
    lines.front() = screen.paint(lines.front(), Style::cyan);
    append(lines, wrapped(join(texts, " "), screen.columns, "    "));
    // Code is never wrapped or cut, so that it can be pasted.
    for (const std::string& line :
         advice.rewrite.replacements.empty() ? cure_code(advice) : Lines{}) {
        lines.push_back(screen.paint("      " + printable(line), Style::green));
    }
    return lines;
}

/// With a space for a tab, and no line end.
std::string shown(std::string text) {
    std::ranges::replace(text, '\t', ' ');
    return printable(text.substr(0, text.find_last_not_of(" \r") + 1));
}

Lines edit_lines(const KernelAdvice& advice, const Screen& screen) {
    Lines lines;
    for (const auto& [line, after] : advice.edits()) {
        lines.push_back(printable(
            fmt::format("  {}:{}", fs::path(line->path).filename().string(), line->place.line)));
        const bool stays = after.front() == line->text;
        lines.push_back(stays ? "   " + shown(line->text)
                              : screen.paint("  -" + shown(line->text), Style::red));
        for (const std::string& text : std::span(after).subspan(stays ? 1 : 0)) {
            lines.push_back(screen.paint("  +" + shown(text), Style::green));
        }
    }
    if (!lines.empty() && kernel_title(*advice.kernel).find('<') != std::string::npos) {
        append(lines,
               wrapped("The kernel is a template, so these lines also change its other instances.",
                       screen.columns, "  "));
    }
    return lines;
}

/// Whoever applies a patch may not have read the advice.
void warn_of_patch(const ArrayAdvice& advice, const TracedKernel& kernel) {
    const Cure* cure = advice.cure();
    if (cure == nullptr || !advice.shape) {
        return;
    }
    const std::string title = array_title(advice) + " of " + clipped(kernel_title(kernel), 80);
    if (!advice.is_in_patch()) {
        warn("the patch leaves out " + title + ", since " + advice.left_out);
    } else if (advice.drops_unsure_columns) {
        warn(title + ": " + dropped_columns_text(*advice.shape));
    } else if (!advice.is_static()) {
        warn(title + " must now have " + length_text(*advice.shape, *cure) + ", in every launch");
    }
}

}  // namespace

Lines trace_advice_lines(const Trace& trace, const std::list<KernelAdvice>& kernels,
                         const Screen& screen) {
    Lines lines{screen.paint(clipped("advice for the trace of " + trace.command, screen.columns),
                             Style::bold)};
    Strings clean;
    bool has_cure = false;
    bool has_patch = false;
    for (const KernelAdvice& one : kernels) {
        const std::string title = clipped(kernel_title(*one.kernel), screen.columns);
        if (kernels.size() > 1 && std::ranges::all_of(one.arrays, is_clean)) {
            clean.push_back(title);
            continue;
        }
        lines.emplace_back();
        for (const std::string& line :
             wrapped(title + " (" + coverage_text(*one.kernel) + ")", screen.columns)) {
            lines.push_back(screen.paint(line, Style::bold));
        }
        for (const ArrayAdvice& array : one.arrays) {
            append(lines, array_lines(array, one, screen));
            has_cure = has_cure || array.cure() != nullptr;
            has_patch = has_patch || array.is_in_patch();
        }
        append(lines, edit_lines(one, screen));
    }
    Strings ending;
    if (kernels.empty()) {
        ending.emplace_back(
            "No shared-memory access was traced in these kernels, so there is no layout to advise "
            "on.");
    }
    if (!clean.empty()) {
        ending.push_back(
            "Nothing can be gained where no bank conflict was seen: " + join(clean, ", ") + ".");
    }
    if (has_cure) {
        ending.push_back(std::string("The cured figures are PREDICTED for the traced blocks. ") +
                         (has_patch ? "--patch prints the changes for patch -p0. " : "") +
                         "Then check the kernel's output, and trace it again.");
    }
    for (const std::string& text : ending) {
        lines.emplace_back();
        append(lines, wrapped(text, screen.columns));
    }
    return lines;
}

std::string patch_text(const std::list<KernelAdvice>& kernels) {
    std::map<std::string, std::map<std::int64_t, Edit>> files;
    for (const KernelAdvice& one : kernels) {
        for (const ArrayAdvice& array : one.arrays) {
            warn_of_patch(array, *one.kernel);
        }
        for (const Edit& edit : one.edits(true)) {
            files[edit.line->path][edit.line->place.line] = edit;
        }
    }
    if (files.empty()) {
        warn("the patch is empty");
    }
    std::string text;
    for (const auto& [path, edits] : files) {
        // patch refuses a path that is absolute, and takes one with spaces only before a tab.
        const std::string name = fs::proximate(path).string();
        if (name.starts_with("../")) {
            warn("patch -p0 refuses " + name +
                 ", which is outside this folder; run advise in a folder "
                 "above that file, or name it, as in: patch " +
                 shell_word(name));
        }
        text += fmt::format("--- {0}\t\n+++ {0}\t\n", name);
        std::int64_t added = 0;
        for (const auto& [number, edit] : edits) {
            text += fmt::format("@@ -{} +{},{} @@\n-{}\n+{}\n", number, number + added,
                                edit.after.size(), edit.line->text, join(edit.after, "\n+"));
            added += std::ssize(edit.after) - 1;
        }
    }
    return text;
}

}  // namespace gpuprobe
