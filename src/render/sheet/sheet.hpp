#pragma once

#include <string>
#include <vector>

#include "gpuprobe/table.hpp"

/// The data sheet of one GPU, or of two side by side.
namespace gpuprobe {

struct SheetFigure {
    double value = missing;
    double uncertainty = 0;
    double share_of_limit = missing;
    std::string probe{};  ///< that measured it; none for what the driver says
};

struct SheetLine {
    /// In the memory hierarchy, the box that holds it, such as "L1".
    std::string part;
    std::string label;
    std::string unit{};
    /// The profile's entry, as "bandwidth level=l2 op=read".
    std::string entry{};
    std::vector<SheetFigure> figures{};  ///< one for each GPU

    [[nodiscard]] std::string name() const;
    /// The second GPU's over the first's.
    [[nodiscard]] double ratio() const;
};

struct SheetSection {
    std::string title;
    std::string note{};
    std::vector<SheetLine> lines{};
};

struct SheetRule {
    std::string advice;
    std::string evidence;
    std::string probe;
};

struct SheetGpu {
    std::string name;  ///< short, and unlike the other's
    std::string description;
    std::vector<SheetRule> rules{};
};

struct Sheet {
    std::vector<SheetGpu> gpus{};
    std::vector<SheetSection> sections{};

    [[nodiscard]] bool has_ratios() const { return gpus.size() == 2; }
    /// What the percentages and the ratios are.
    [[nodiscard]] std::string legend() const;
    [[nodiscard]] std::string rules_title(const SheetGpu& gpu) const;
};

/// To about three digits, or whole; bytes as "245 KiB".
std::string amount_text(double value, const std::string& unit);
/// "3,219 GB/s", with "+/-" where it is uncertain by over a tenth; "-" if it is missing.
std::string sheet_figure_text(const SheetFigure& figure, const std::string& unit);
/// "96%" and "1.16x", or nothing.
std::string share_text(const SheetFigure& figure);
std::string ratio_text(const SheetLine& line);

}  // namespace gpuprobe
