#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprobe {

using Lines = std::vector<std::string>;

enum class Style : std::uint8_t {
    bold = 1,
    faint = 2,
    red = 31,
    green = 32,
    yellow = 33,
    cyan = 36
};

/// What standard output can show.
struct Screen {
    std::size_t columns = 80;
    std::size_t lines = 48;
    bool colour = false;
    bool unicode = false;

    /// The terminal's window; for a pipe or a file, COLUMNS and LINES or else the defaults.
    static Screen of_descriptor(int descriptor);
    static Screen of_standard_output();

    [[nodiscard]] std::string paint(const std::string& text, Style style) const;
};

/// Without control characters, so that no file's text can steer the terminal.
std::string printable(std::string_view text);

/// In characters.
std::size_t width_of(std::string_view text);

/// Printable, and ending in "..." if it is wider than `width`.
std::string clipped(std::string_view text, std::size_t width);

std::string padded_right(const std::string& text, std::size_t width);
std::string padded_left(const std::string& text, std::size_t width);
std::string repeated(std::string_view text, std::size_t times);

/// Printable and broken at spaces. `lead` begins the first line, and as many spaces the others.
Lines wrapped(std::string_view text, std::size_t width, const std::string& lead = "");

void append(Lines& lines, const Lines& more);
std::string text_of(const Lines& lines);

}  // namespace gpuprobe
