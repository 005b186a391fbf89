#include "render/html/sheet_html.hpp"

#include <algorithm>
#include <array>

#include "gpuprobe/params.hpp"
#include "gpuprobe/text.hpp"
#include "render/html/elements.hpp"
#include "render/markup.hpp"

namespace gpuprobe::page {
namespace {

/// A level of the diagram, from the cores outward.
struct Tier {
    const char* caption;
    Strings parts;
};

const std::array<Tier, 4> tiers{{{"In each SM", {"Shared memory", "L1", "Constant cache"}},
                                 {"Shared by all SMs", {"L2"}},
                                 {"Beside the chip", {"DRAM"}},
                                 {"Across the bus", {"Host"}}}};

std::string typeset(std::string text) {
    for (const auto& [plain, better] : {std::pair("+/-", "±"), {" us", " µs"}}) {
        if (const std::size_t place = text.find(plain); place != std::string::npos) {
            text.replace(place, std::string_view(plain).size(), better);
        }
    }
    return text;
}

std::string figure_cell(const SheetFigure& figure, const std::string& unit) {
    const std::string text = xml_text(typeset(sheet_figure_text(figure, unit)));
    std::string html = figure.probe.empty() ? text : link_to(figure.probe, text);
    if (const std::string share = share_text(figure); !share.empty()) {
        html += R"(<span class="share"><span><span style="width:)" + share + "\"></span></span>" +
                share + "</span>";
    }
    return element("td", html, "number");
}

std::string figures_table(const Sheet& sheet, const std::vector<SheetLine>& lines) {
    std::string rows;
    if (sheet.has_ratios()) {
        rows = element("tr", "<td></td>" + text_in("th", sheet.gpus[0].name, "number") +
                                 text_in("th", sheet.gpus[1].name, "number") +
                                 text_in("th", "Ratio", "number"));
    }
    for (const SheetLine& line : lines) {
        std::string cells = text_in("td", line.part.empty() ? line.label : capitalised(line.label));
        for (const SheetFigure& figure : line.figures) {
            cells += figure_cell(figure, line.unit);
        }
        if (sheet.has_ratios()) {
            cells += text_in("td", ratio_text(line),
                             std::abs(line.ratio() - 1) > 0.05 ? "number differs" : "number faint");
        }
        rows += element("tr", cells) + "\n";
    }
    return element("div", element("table", rows), "wide");
}

std::string hierarchy_html(const Sheet& sheet, const SheetSection& section) {
    std::string html;
    for (const Tier& tier : tiers) {
        std::string boxes;
        for (const std::string& part : tier.parts) {
            std::vector<SheetLine> own = section.lines;
            std::erase_if(own, [&](const SheetLine& line) { return line.part != part; });
            boxes +=
                own.empty() ? "" : element("div", text_in("h4", part) + figures_table(sheet, own));
        }
        html += boxes.empty() ? "" : element("div", text_in("small", tier.caption) + boxes, "tier");
    }
    return element("div", html, "hierarchy");
}

std::string card_html(const Sheet& sheet, const SheetSection& section) {
    const bool is_diagram = !section.lines.front().part.empty();
    return element("div",
                   text_in("h3", section.title) +
                       (is_diagram ? hierarchy_html(sheet, section)
                                   : figures_table(sheet, section.lines)) +
                       (section.note.empty() ? "" : text_in("p", section.note, "faint")),
                   is_diagram ? "card diagram" : "card") +
           "\n";
}

std::string rules_html(const Sheet& sheet, const SheetGpu& gpu) {
    std::string items;
    for (const SheetRule& rule : gpu.rules) {
        items += element("li", element("b", link_to(rule.probe, xml_text(rule.advice))) + " " +
                                   xml_text(rule.evidence));
    }
    return items.empty()
               ? ""
               : element("div", text_in("h3", sheet.rules_title(gpu)) + element("ol", items));
}

}  // namespace

std::string sheet_html(const Sheet& sheet) {
    std::string diagram;
    std::string cards;
    for (const SheetSection& section : sheet.sections) {
        (section.lines.front().part.empty() ? cards : diagram) += card_html(sheet, section);
    }
    std::string rules;
    for (const SheetGpu& gpu : sheet.gpus) {
        rules += rules_html(sheet, gpu);
    }
    return element("section",
                   text_in("h2", "Data sheet") +
                       text_in("p", "Each measured figure links to its probe. " + sheet.legend(),
                               "faint") +
                       diagram + element("div", cards, "cards") + element("div", rules, "rules"),
                   sheet.has_ratios() ? "sheet two" : "sheet") +
           "\n";
}

}  // namespace gpuprobe::page
