#include "render/terminal/plots.hpp"

#include <array>
#include <cmath>

#include "render/terminal/plot_kinds.hpp"
#include "render/terminal/tables.hpp"

namespace gpuprobe {
namespace {

/// So few rows say more as numbers than as a picture.
constexpr std::size_t few_rows = 8;

bool has_numbers(const Table& table, const std::string& name) {
    const Column* column = table.find(name);
    return column != nullptr && column->type == CellType::number &&
           !std::ranges::all_of(table.numbers(name), is_missing);
}

/// A stored result may lack what its probe would draw.
bool can_draw(const Table& table, const Plot& plot) {
    const auto is_axis = [&](const std::string& name) {
        return has_numbers(table, name) && table.column(name).role == Role::axis;
    };
    return std::ranges::all_of(plot.values,
                               [&](const std::string& name) { return has_numbers(table, name); }) &&
           is_axis(plot.x) && (plot.kind != Plot::Kind::heat_map || is_axis(plot.y));
}

TextColumn bars_of(std::span<const double> values, const Screen& screen) {
    constexpr double longest = 8;
    double top = 0;
    for (const double value : values) {
        top = std::fmax(top, value);
    }
    TextColumn bars{{""}};
    for (const double value : values) {
        const double length = value > 0 ? std::max(1.0, std::round(longest * value / top)) : 0;
        bars.cells.push_back(
            repeated(screen.unicode ? "■" : "#", static_cast<std::size_t>(length)));
    }
    return bars;
}

/// Each series as one line of at most `width` characters.
TextColumn timelines_of(const Table& table, const std::string& name, const Plot& plot,
                        std::size_t rows, const Screen& screen) {
    const std::size_t width = screen.columns < 100 ? 16 : 32;
    const bool scaled = has_numbers(table, plot.full_height);
    TextColumn timelines{{printable(name)}};
    for (std::size_t row = 0; row < rows; ++row) {
        const Series& series = table.series(name)[row];
        std::string& line = timelines.cells.emplace_back(series.empty() ? "?" : "");
        const std::size_t shown = std::min(width, series.size());
        for (std::size_t i = 1; i <= shown; ++i) {
            const double value = series[i * series.size() / shown - 1];
            const double top = scaled ? table.numbers(plot.full_height)[row] : series.back();
            line += block_of(value > 0 ? std::fmax(1, 8 * value / top) : 0, screen);
        }
    }
    return timelines;
}

/// Breaks a heading in two at the underscore that leaves it narrowest.
void fold_heading(TextColumn& column) {
    const std::string name = column.cells.front();
    std::size_t cut = 0;
    const auto width = [&](std::size_t at) { return std::max(at, name.size() - at); };
    for (std::size_t at = 1; at < name.size(); ++at) {
        cut = name[at - 1] == '_' && width(at) < width(cut) ? at : cut;
    }
    column.cells.front() = name.substr(cut);
    column.cells.insert(column.cells.begin(), name.substr(0, cut));
}

Lines listing_lines(const Table& table, const Plot& plot, const Screen& screen, std::size_t lines) {
    std::size_t rows = table.rows() < lines ? table.rows() : lines - 2;
    const Strings swept = swept_axes(table);
    std::vector<TextColumn> columns;
    for (const std::string& name : plot.listed) {
        const Column* column = table.find(name);
        // An axis with one value stands in the line of parameters.
        if (column == nullptr ||
            (column->role == Role::axis && std::ranges::find(swept, name) == swept.end())) {
            continue;
        }
        columns.push_back(column->type == CellType::series
                              ? timelines_of(table, name, plot, rows, screen)
                              : text_column(table, name, rows, plot.decimals));
        if (plot.kind == Plot::Kind::listing && name == plot.values.front() &&
            has_numbers(table, name)) {
            columns.push_back(bars_of(table.numbers(name).first(rows), screen));
        }
    }
    Lines listing = aligned_lines(columns);
    if (std::ranges::any_of(
            listing, [&](const std::string& line) { return width_of(line) > screen.columns; })) {
        rows = table.rows() + 1 < lines ? rows : std::max<std::size_t>(lines, 4) - 3;
        std::ranges::for_each(columns, fold_heading);
        listing = aligned_lines(columns);
        listing.resize(std::min(listing.size(), rows + 2));
    }
    if (rows < table.rows()) {
        listing.push_back("... " + counted(table.rows() - rows, "more row") +
                          "; see gpuprobe show --format table");
    }
    for (std::string& line : listing) {
        line = clipped(line, screen.columns);
    }
    return listing;
}

}  // namespace

const char* block_of(double eighths, const Screen& screen) {
    constexpr std::array blocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    constexpr std::array ascii{" ", "_", "_", ".", "o", "o", "O", "#", "#"};
    const auto level = static_cast<std::size_t>(std::round(std::fmin(std::fmax(eighths, 0), 8)));
    return (screen.unicode ? blocks : ascii).at(level);
}

Strings swept_axes(const Table& table) {
    Strings axes = axis_names(table);
    const auto is_constant = [](const auto& cells) {
        return std::ranges::adjacent_find(cells, std::not_equal_to{}) == cells.end();
    };
    std::erase_if(axes, [&](const std::string& name) {
        return table.column(name).type == CellType::text ? is_constant(table.texts(name))
                                                         : is_constant(table.numbers(name));
    });
    return axes;
}

Lines plot_lines(const Table& table, const Plot& plot, const Screen& screen, std::size_t lines) {
    lines = std::max(lines, least_plot_lines);
    if (plot.stacks != nullptr) {
        // The picture takes what the listing leaves, or else half of the room.
        const std::size_t room = std::max(lines - std::min(lines, table.rows() + 1), lines / 2);
        const Lines picture = stack_lines(plot.stacks(table), screen, room - 1);
        if (!picture.empty() && picture.size() < room) {
            Lines both = listing_lines(table, plot, screen, lines - picture.size() - 1);
            both.emplace_back();
            append(both, picture);
            return both;
        }
    }
    if (plot.kind == Plot::Kind::listing || table.rows() <= few_rows || !can_draw(table, plot)) {
        return listing_lines(table, plot, screen, lines);
    }
    return plot.kind == Plot::Kind::heat_map ? heat_map_lines(table, plot, screen, lines)
                                             : curve_lines(table, plot, screen, lines);
}

}  // namespace gpuprobe
