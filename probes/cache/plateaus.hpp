#pragma once

#include "gpuprobe/gpuprobe.hpp"
#include "gpuprobe/model/levels.hpp"

/// What the probes of the smaller caches share: a cost that rises in steps with a size.
namespace gpuprobe::cache {

inline const Derived level_number("level", "", "the plateau that the row lies on, counted from 1");

struct Plateau {
    double cost = missing;
    Edge edge{missing, missing};  ///< missing if the sweep ends on it
    Rows rows;
};

/// Fills `level_number`.
inline std::vector<Plateau> plateaus_of(const Rows& curve, const Number& bytes,
                                        const Metric& cost) {
    constexpr double least_step = 0.2;
    const Rows rows = curve.along(bytes, cost);
    const auto point_at = [&](Row row) { return CurvePoint{row[bytes], row[cost]}; };
    std::vector<Plateau> all;
    for (const Level& level : find_levels(each(rows, point_at), least_step).levels) {
        all.push_back({level.value, level.edge.value_or(Edge{missing, missing}),
                       rows.where(bytes >= level.first_x && bytes <= level.last_x)});
        all.back().rows.set(level_number, all.size());
    }
    return all;
}

/// A row between two plateaus hits and misses by turns, in shares that move from run to run.
inline bool is_on_step(Row row) {
    return is_missing(row[level_number]) || row.neighbour(-1)[level_number] != row[level_number] ||
           row.neighbour(1)[level_number] != row[level_number];
}

/// Adds each plateau to the profile, as ID.cost and ID.capacity. Gives them as "28 cycles up to 2
/// KiB" and so on.
inline Listing listed(Analysis& analysis, const std::vector<Plateau>& plateaus,
                      const std::string& id, const Number& bytes, const Metric& cost,
                      const Record& conditions = {}) {
    Listing list;
    for (const auto& [cycles, edge, rows] : plateaus) {
        const Record own = conditions + rows[0].record({level_number});
        const bool ends = !is_missing(edge.last_on);
        list.add(
            fmt::format("{:.{}f} cycles ", cycles, cycles < 10 ? 1 : 0) +
                (ends ? "up to " + size_text(edge.last_on) : "from " + size_text(rows[0][bytes])),
            {{cost.column.name, cycles},
             {"first_bytes", rows[0][bytes]},
             {"capacity_bytes_min", edge.last_on},
             {"capacity_bytes_max", edge.first_off}});
        analysis.fact({Topic::caches, id + ".cost", own, cycles, cost.column.unit,
                       rows.median(magnitude(cost - cycles))});
        analysis.fact({Topic::caches, id + ".capacity", own, edge.last_on, "bytes",
                       edge.first_off - edge.last_on});
    }
    return list;
}

}  // namespace gpuprobe::cache
