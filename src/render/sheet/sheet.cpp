#include "render/sheet/sheet.hpp"

#include <fmt/format.h>

#include "gpuprobe/text.hpp"

namespace gpuprobe {

std::string SheetLine::name() const {
    return part.empty() ? label : part + " " + label;
}

double SheetLine::ratio() const {
    return figures.size() == 2 && figures[0].value > 0 ? figures[1].value / figures[0].value
                                                       : missing;
}

std::string Sheet::legend() const {
    return "A percentage is the share of the hardware's limit." +
           (has_ratios() ? " A ratio is " + gpus[1].name + " over " + gpus[0].name + "." : "");
}

std::string Sheet::rules_title(const SheetGpu& gpu) const {
    return "Rules for kernel writers" + (gpus.size() > 1 ? " on " + gpu.name : "");
}

std::string amount_text(double value, const std::string& unit) {
    if (unit == "bytes") {
        return size_text(value);
    }
    if (value >= 100 && value < 1e15) {
        return count_text(static_cast<std::size_t>(std::llround(value)));
    }
    return number_text(value, value >= 10 || unit == "cycles" ? 1 : 2);
}

std::string sheet_figure_text(const SheetFigure& figure, const std::string& unit) {
    if (is_missing(figure.value)) {
        return "-";
    }
    std::string text = amount_text(figure.value, unit);
    if (figure.uncertainty > 0.1 * std::abs(figure.value)) {
        text += " +/- " + amount_text(figure.uncertainty, unit);
    }
    if (unit.empty() || unit == "bytes") {
        return text;
    }
    return text == "1" && unit == "cycles" ? "1 cycle" : text + " " + unit;
}

std::string share_text(const SheetFigure& figure) {
    // Rounded down, so that only the limit itself reads 100%.
    return figure.share_of_limit > 0 ? number_text(std::floor(100 * figure.share_of_limit), 0) + "%"
                                     : "";
}

std::string ratio_text(const SheetLine& line) {
    return is_missing(line.ratio()) ? "" : fmt::format("{:.2f}x", line.ratio());
}

}  // namespace gpuprobe
