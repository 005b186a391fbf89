#include "render/html/elements.hpp"

#include <algorithm>

#include "gpuprobe/text.hpp"
#include "render/markup.hpp"
#include "render/terminal/tables.hpp"

namespace gpuprobe::page {

std::string element(const std::string& tag, const std::string& html, const std::string& look) {
    return "<" + tag + (look.empty() ? "" : " class=\"" + look + "\"") + ">" + html + "</" + tag +
           ">";
}

std::string text_in(const std::string& tag, const std::string& text, const std::string& look) {
    return element(tag, xml_text(text), look);
}

std::string link_to(const std::string& section, const std::string& html) {
    return "<a href=\"#" + xml_text(section) + "\">" + html + "</a>";
}

std::string list_of(const Strings& texts) {
    std::string items;
    for (const std::string& text : texts) {
        items += text_in("li", text);
    }
    return items.empty() ? "" : element("ul", items) + "\n";
}

std::string sortable_table(const Table& table, const View& view) {
    constexpr std::size_t most_table_rows = 4096;
    const std::size_t rows = std::min(table.rows(), most_table_rows);
    std::string headings;
    Strings lines(rows);
    for (const std::string& name : view.tabulated) {
        if (table.find(name) == nullptr || is_blank(table, table.column(name))) {
            continue;
        }
        const TextColumn column = viewed_column(table, name, rows, view);
        const std::string look = column.right_aligned ? "number" : "";
        // A long name may break after an underscore.
        const std::string words = xml_text(name);
        const std::vector<std::string_view> parts = split(words, '_');
        headings += element(
            "th", element("button", join(Strings(parts.begin(), parts.end()), "_<wbr>")), look);
        for (std::size_t row = 0; row < rows; ++row) {
            const std::string& cell = column.cells[row + 1];
            lines[row] += text_in("td", cell == "-" ? "" : cell, look);
        }
    }
    if (headings.empty()) {
        return "";
    }
    std::string body;
    for (const std::string& line : lines) {
        body += element("tr", line) + "\n";
    }
    const std::string filter =
        R"(<input type="search" aria-label="Filter the rows" placeholder="Filter by words"> )" +
        text_in("output", counted(rows, "row"), "faint");
    const std::string whole = element("thead", element("tr", headings)) + element("tbody", body);
    return element("div", element("p", filter) + element("div", element("table", whole), "wide"),
                   "sortable");
}

}  // namespace gpuprobe::page
