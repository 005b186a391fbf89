#pragma once

#include <string>
#include <vector>

#include "gpuprobe/table.hpp"

/// What every drawing is made of. Lengths are in pixels, and no text that goes in is markup.
namespace gpuprobe::svg {

inline constexpr double width = 480;
/// Of an average letter, in a wide font.
inline constexpr double letter = 7.1;

/// About as many pixels as it takes.
double text_width(const std::string& text);
/// Colours that stay apart for the colour-blind. They repeat after that many.
inline constexpr std::size_t colours = 7;

/// Styles for light and dark, of all that is in an `svg.chart`.
extern const char* const styles;

/// Missing or not, a figure that a scale could not hold is none.
bool is_drawable(double value);

/// To four digits, and bytes as "32 KiB".
std::string figure_text(double value, const std::string& unit = "");

/// The least and the most of some figures.
struct Range {
    double least = missing;
    double most = missing;

    void add(double value);
};

class Scale {
  public:
    /// The first three are even, and differ in their ticks.
    enum class Kind : std::uint8_t { linear, counts, bytes, octaves, decades };

    /// `range` goes onto the pixels `from` to `to`.
    Scale(Range range, Kind kind, double from, double to);

    [[nodiscard]] bool holds(double value) const;
    [[nodiscard]] double at(double value) const;
    [[nodiscard]] std::vector<double> ticks() const;
    [[nodiscard]] double from() const { return from_; }
    [[nodiscard]] double to() const { return to_; }

  private:
    [[nodiscard]] double along(double value) const;

    Range range_;
    Kind kind_;
    double from_;
    double to_;
};

/// One entry of a legend.
struct Key {
    enum class Look : std::uint8_t { marker, dashes, square };
    std::string text;
    std::size_t colour = 0;  ///< or `ink`
    Look look = Look::marker;
    std::size_t shape = 0;
};
inline constexpr std::size_t ink = SIZE_MAX;

/// One panel, `width` wide, which grows downward.
class Canvas {
  public:
    explicit Canvas(std::string title);

    /// Before anything else is drawn.
    void subtitle(const std::string& line);
    /// Markup.
    void add(const std::string& elements) { body_ += elements; }
    /// `look` is one or more of the classes mid, end, faint, bold and halo.
    void text(double x, double y, const std::string& text, const std::string& look = "");
    void line(double x1, double y1, double x2, double y2, const std::string& look);
    /// `tip` shows on hover.
    void box(double x, double y, double wide, double high, const std::string& look,
             const std::string& tip = "");
    void marker(double x, double y, std::size_t shape, std::size_t colour, double radius,
                const std::string& tip = "");

    /// Grid, ticks and name, for a plot between `top` and `bottom`. The height moves on past them.
    void x_axis(const Scale& scale, double top, double bottom, const std::string& name,
                const std::string& unit);
    void y_axis(const Scale& scale, double left, double right, const std::string& name,
                const std::string& unit);
    void y_name(double middle, const std::string& name);
    /// At the present height, which moves on.
    void legend(const std::vector<Key>& keys);
    void remark(const std::string& remark);

    void grow_to(double height) { height_ = height; }
    [[nodiscard]] double height() const { return height_; }
    [[nodiscard]] const std::string& title() const { return title_; }
    [[nodiscard]] const std::string& body() const { return body_; }

  private:
    std::string title_;
    std::string body_;
    double height_ = 0;
};

/// The class that gives it.
std::string colour_class(std::size_t colour);

/// The stroke that tells a result from the next, where colour is taken.
std::string stroke_class(std::size_t place);

/// A coordinate.
std::string px(double pixels);

}  // namespace gpuprobe::svg
