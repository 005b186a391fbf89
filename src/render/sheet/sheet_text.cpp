#include "render/sheet/sheet_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpuprobe/columns.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "render/terminal/tables.hpp"

namespace gpuprobe {
namespace {

constexpr const char* markdown_opening = "# Measured data sheet: ";

/// The heading, and then each line.
std::vector<Strings> section_cells(const Sheet& sheet, const SheetSection& section) {
    std::vector<Strings> rows{{section.title}};
    for (const SheetGpu& gpu : sheet.gpus) {
        rows[0].push_back(gpu.name);
    }
    rows[0].emplace_back("Ratio");
    for (const SheetLine& line : section.lines) {
        Strings& cells = rows.emplace_back(Strings{line.name()});
        for (const SheetFigure& figure : line.figures) {
            const std::string share = share_text(figure);
            cells.push_back(sheet_figure_text(figure, line.unit) +
                            (share.empty() ? "" : " (" + share + ")"));
        }
        cells.push_back(ratio_text(line));
    }
    for (Strings& cells : rows) {
        cells.resize(cells.size() - (sheet.has_ratios() ? 0 : 1));
    }
    return rows;
}

Lines section_table(const Sheet& sheet, const SheetSection& section, const Screen& screen) {
    constexpr std::size_t label_width = 34;
    constexpr std::size_t figure_width = 16;
    std::vector<Strings> rows = section_cells(sheet, section);
    for (Strings& cells : std::span(rows).subspan(1)) {
        cells[0].insert(0, "  ");
    }
    for (std::string& name : std::span(rows[0]).subspan(1, sheet.gpus.size())) {
        name = sheet.has_ratios() ? clipped(name, figure_width) : "";
    }
    // The sections line up with each other, where the window has room for that.
    std::vector<Strings> roomy = rows;
    roomy[0][0] = padded_right(roomy[0][0], label_width);
    for (std::string& name : std::span(roomy[0]).subspan(1, sheet.gpus.size())) {
        name = padded_left(name, sheet.has_ratios() ? figure_width : figure_width + 6);
    }
    Lines lines = table_lines(roomy, 1);
    if (width_of(std::ranges::max(lines, {}, width_of)) > screen.columns) {
        lines = table_lines(rows, 1);
    }
    lines[0] = screen.paint(lines[0], Style::bold);
    return lines;
}

void add_faint(Lines& lines, const std::string& text, const Screen& screen,
               const std::string& lead = "") {
    for (const std::string& line : text.empty() ? Lines{} : wrapped(text, screen.columns, lead)) {
        lines.push_back(screen.paint(line, Style::faint));
    }
}

std::string markdown_line(const Strings& cells) {
    return "| " + join(each(cells, markdown_cell), " | ") + " |\n";
}

/// With two GPUs, each one's columns end in its place: value_1 and value_2.
std::string csv_name(const Sheet& sheet, const char* stem, std::size_t gpu) {
    return sheet.has_ratios() ? fmt::format("{}_{}", stem, gpu + 1) : stem;
}

Table empty_csv_table(const Sheet& sheet) {
    std::vector<Column> columns;
    const auto add = [&](std::string name, CellType type) {
        columns.push_back({.name = std::move(name), .unit = "", .type = type});
    };
    for (const char* name : {"section", "figure", "unit"}) {
        add(name, CellType::text);
    }
    for (const char* stem : {"value", "uncertainty", "share_of_limit", "gpu"}) {
        for (std::size_t gpu = 0; gpu < sheet.gpus.size(); ++gpu) {
            add(csv_name(sheet, stem, gpu),
                stem == std::string("gpu") ? CellType::text : CellType::number);
        }
        if (sheet.has_ratios() && stem == std::string("value")) {
            add("ratio", CellType::number);
        }
    }
    for (const char* name : {"entry", "probe"}) {
        add(name, CellType::text);
    }
    return {columns, 0};
}

}  // namespace

Lines sheet_lines(const Sheet& sheet, const Screen& screen) {
    Lines lines;
    for (const SheetGpu& gpu : sheet.gpus) {
        lines.push_back(screen.paint(clipped(gpu.description, screen.columns), Style::bold));
    }
    add_faint(lines, sheet.legend(), screen);
    for (const SheetSection& section : sheet.sections) {
        lines.emplace_back();
        append(lines, section_table(sheet, section, screen));
        add_faint(lines, section.note, screen, "  ");
    }
    for (const SheetGpu& gpu : sheet.gpus) {
        if (!gpu.rules.empty()) {
            append(lines, {"", screen.paint(printable(sheet.rules_title(gpu)), Style::bold)});
        }
        for (std::size_t i = 0; i < gpu.rules.size(); ++i) {
            append(lines, wrapped(gpu.rules[i].advice + " " + gpu.rules[i].evidence, screen.columns,
                                  fmt::format("{:3}. ", i + 1)));
        }
    }
    return lines;
}

std::string sheet_markdown(const Sheet& sheet) {
    std::string text =
        markdown_opening + markdown_cell(join_and(each(sheet.gpus, &SheetGpu::name))) + "\n\n";
    for (const SheetGpu& gpu : sheet.gpus) {
        text += "- " + markdown_cell(gpu.description) + "\n";
    }
    text += "\n" + markdown_cell(sheet.legend()) + "\n";
    for (const SheetSection& section : sheet.sections) {
        std::vector<Strings> rows = section_cells(sheet, section);
        rows[0][0] = "Figure";
        text += "\n## " + section.title + "\n\n" + markdown_line(rows[0]) + "| --- |" +
                repeated(" ---: |", rows[0].size() - 1) + "\n";
        for (const Strings& cells : std::span(rows).subspan(1)) {
            text += markdown_line(cells);
        }
        text += section.note.empty() ? "" : "\n" + markdown_cell(section.note) + "\n";
    }
    for (const SheetGpu& gpu : sheet.gpus) {
        text += gpu.rules.empty() ? "" : "\n## " + markdown_cell(sheet.rules_title(gpu)) + "\n\n";
        for (std::size_t i = 0; i < gpu.rules.size(); ++i) {
            text += fmt::format("{}. **{}** {}\n", i + 1, markdown_cell(gpu.rules[i].advice),
                                markdown_cell(gpu.rules[i].evidence));
        }
    }
    return text;
}

std::string sheet_csv(const Sheet& sheet) {
    Table table = empty_csv_table(sheet);
    const auto set = [&](const std::string& column, const std::string& text) {
        table.texts(column).back() = text;
    };
    const auto add_row = [&](const std::string& section, const std::string& figure) {
        table.resize(table.rows() + 1);
        set("section", section);
        set("figure", figure);
    };
    for (const SheetSection& section : sheet.sections) {
        for (const SheetLine& line : section.lines) {
            add_row(section.title, line.name());
            set("unit", line.unit);
            set("entry", line.entry);
            for (std::size_t gpu = 0; gpu < line.figures.size(); ++gpu) {
                const auto& [value, uncertainty, share, probe] = line.figures[gpu];
                set(csv_name(sheet, "gpu", gpu), sheet.gpus[gpu].name);
                if (!is_missing(value)) {
                    table.numbers(csv_name(sheet, "value", gpu)).back() = value;
                    table.numbers(csv_name(sheet, "uncertainty", gpu)).back() = uncertainty;
                    table.numbers(csv_name(sheet, "share_of_limit", gpu)).back() = share;
                    set("probe", probe);
                }
            }
            if (sheet.has_ratios()) {
                table.numbers("ratio").back() = line.ratio();
            }
        }
    }
    for (std::size_t gpu = 0; gpu < sheet.gpus.size(); ++gpu) {
        for (const SheetRule& rule : sheet.gpus[gpu].rules) {
            add_row("Rules", rule.advice + " " + rule.evidence);
            set(csv_name(sheet, "gpu", gpu), sheet.gpus[gpu].name);
            set("probe", rule.probe);
        }
    }
    return csv_text(table);
}

bool is_sheet(std::string_view text) {
    return text.starts_with(markdown_opening) || text.starts_with("section,figure,unit,value");
}

}  // namespace gpuprobe
