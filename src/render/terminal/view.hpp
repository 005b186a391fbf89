#pragma once

#include <string>

#include "gpuprobe/result.hpp"
#include "render/terminal/screen.hpp"

/// A result at the terminal.
namespace gpuprobe {

enum class Fitting : std::uint8_t {
    one_screen,  ///< in a low window, long findings are cut short
    whole,       ///< every finding, and every check that did not pass, in full
};

/// The device, the plot, the findings and the verdict, leaving room for `footer` after them.
Lines view_lines(const Result& result, const Screen& screen, Fitting fitting, const Lines& footer);

/// "pass", "pass (laws only)", "fail" or "inconclusive".
std::string verdict_text(const Calibration& calibration);

/// "ID: observed 24, expected 23 within 0.25; ...".
std::string check_text(const Check& check);

/// A sentence for each check that did not pass, failures first, and then for the skipped ones.
Strings trouble_texts(const Calibration& calibration);

/// "NVIDIA H100 80GB HBM3, compute capability 9.0, 132 SMs".
std::string device_text(const Device& device);

/// As --set takes them, with long lists cut short.
std::string params_text(const Params& params);

}  // namespace gpuprobe
