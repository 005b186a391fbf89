#pragma once

#include <span>

#include "gpuprobe/result.hpp"
#include "render/svg/canvas.hpp"

namespace gpuprobe::svg {

struct Labelled {
    const Result* result = nullptr;
    std::string label{};    ///< empty if it is the only one
    std::size_t place = 0;  ///< which gives it the same colour or marker in every chart
};

/// The panels of each chart that their probe declares, with the results laid over one another.
std::vector<std::vector<Canvas>> draw_charts(std::span<const Labelled> results);

/// To stand in a page that has `styles`.
std::string inline_svg(const Canvas& canvas);

/// A file of the result's first chart. Throws `bad_input` if it has nothing to draw.
std::string svg_document(const Result& result);

}  // namespace gpuprobe::svg
