#pragma once

#include "gpuprobe/result.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {

/// The first chart at its plainest: what the terminal draws, and the page if it can draw no other.
inline Chart main_chart(const View& view, Source source) {
    if (!view.barred.empty() || view.charts.empty()) {
        return {Chart::Kind::bars, view.barred.empty() ? Strings{} : Strings{view.barred}};
    }
    const Chart& first = view.charts.front();
    const Strings& measured = first.terminal.empty() ? first.values : first.terminal;
    const Strings& values =
        source == Source::measured || first.model.empty() ? measured : first.model;
    return {.kind = first.kind,
            .values = values,
            .x = first.along.empty() ? first.x : first.along,
            .y = first.y,
            .corner = first.corner,
            .title = join(values, " and ")};
}

}  // namespace gpuprobe
