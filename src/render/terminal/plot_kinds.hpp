#pragma once

#include <algorithm>
#include <vector>

#include "core/cells.hpp"
#include "gpuprobe/text.hpp"
#include "render/terminal/plots.hpp"

/// What the kinds of terminal plot share.
namespace gpuprobe {

/// The values of an axis, in bins of equally many, each bin as wide as there is room for.
class Bins {
  public:
    /// With `cut`, values that find no room have no bin: `of_row` gives `count()`.
    Bins(const Table& table, const std::string& axis, std::size_t room, std::size_t widest,
         bool cut = false)
        : cells_(table.numbers(axis)),
          values_(first(distinct_values(cells_, all_rows(table)), cut ? room : SIZE_MAX)),
          per_bin_((values_.size() + room - 1) / room),
          width_(std::min(room / count(), widest)),
          sizes_(table.column(axis).unit == "bytes" && values_.back() >= 0x1p16) {}

    [[nodiscard]] std::size_t count() const { return (values_.size() + per_bin_ - 1) / per_bin_; }
    [[nodiscard]] std::size_t per_bin() const { return per_bin_; }
    [[nodiscard]] std::size_t width() const { return width_; }
    [[nodiscard]] std::size_t of_row(std::size_t row) const {
        const auto index = std::ranges::lower_bound(values_, cells_[row]) - values_.begin();
        return static_cast<std::size_t>(index) / per_bin_;
    }
    /// The bin's first value.
    [[nodiscard]] std::string label(std::size_t bin) const {
        return sizes_ ? size_text(values_[bin * per_bin_]) : number_text(values_[bin * per_bin_]);
    }

    /// Labels that begin under their bins.
    [[nodiscard]] std::string ruler() const {
        std::size_t every = 1;
        while (every * width_ <
               std::max<std::size_t>(label(count() - 1).size() + 2, sizes_ ? 9 : 6)) {
            every *= 2;
        }
        std::string text;
        for (std::size_t bin = 0; bin < count(); bin += every) {
            text = padded_right(text, bin * width_) + label(bin);
        }
        return text;
    }

  private:
    static std::vector<double> first(std::vector<double> values, std::size_t most) {
        values.resize(std::min(values.size(), most));
        return values;
    }

    std::span<const double> cells_;
    std::vector<double> values_;
    std::size_t per_bin_;
    std::size_t width_;
    bool sizes_;
};

/// A character filled from below, by 0 to 8 eighths.
const char* block_of(double eighths, const Screen& screen);

/// The axes that have more than one value.
Strings swept_axes(const Table& table);

Lines heat_map_lines(const Table& table, const Chart& plot, const Screen& screen,
                     std::size_t lines);
Lines curve_lines(const Table& table, const Chart& plot, const Screen& screen, std::size_t lines);

}  // namespace gpuprobe
