#pragma once

#include "core/labels.hpp"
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
            .title = values == first.values && values.size() > 1 ? first.title : ""};
}

/// "latency and bandwidth".
inline std::string nouns_of(const Table& table, const Strings& columns) {
    Strings nouns;
    for (const std::string& name : columns) {
        if (const Column* column = table.find(name)) {
            nouns.push_back(noun_of(*column));
        }
    }
    return join_and(nouns);
}

/// Its own, or else "Latency by working set".
inline std::string title_of(const Chart& chart, const Table& table) {
    if (!chart.title.empty()) {
        return chart.title;
    }
    const bool has_axes = chart.kind == Chart::Kind::curves || chart.kind == Chart::Kind::heat_map;
    return capitalised(nouns_of(table, chart.values)) +
           (has_axes ? " by " + nouns_of(table, {chart.x, chart.y}) : "");
}

}  // namespace gpuprobe
