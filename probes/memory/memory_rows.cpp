#include "probes/memory/memory_rows.hpp"

#include <algorithm>
#include <cmath>

#include "gpuprobe/model/coalescing.hpp"

namespace gpuprobe {

Parameter baseline_parameter() {
    return {.name = "baseline",
            .domain = WordDomain{{"required", "if_known"}},
            .default_text = "required",
            .help = "with if_known, a figure that no baseline has is not a skipped check",
            .sampling_only = true};
}

bool baseline_is_required(const Params& params) {
    return params.word("baseline") == "required";
}

Integers sizes_between(std::int64_t least_bytes, std::int64_t most_bytes, std::int64_t per_octave) {
    const auto least_lines = static_cast<double>(least_bytes) / cache_line_bytes;
    Integers sizes{least_bytes};
    for (double step = 1; sizes.back() < most_bytes; ++step) {
        const double lines = least_lines * std::exp2(step / static_cast<double>(per_octave));
        const std::int64_t bytes =
            std::min<std::int64_t>(std::llround(lines) * cache_line_bytes, most_bytes);
        if (bytes > sizes.back()) {
            sizes.push_back(bytes);
        }
    }
    return sizes;
}

Levels levels_of(const Table& table, const RowIndices& rows, double least_step) {
    std::vector<CurvePoint> points;
    for (const std::size_t row : rows) {
        points.push_back({table.numbers("bytes")[row], table.numbers("latency_cycles")[row]});
    }
    return find_levels(points, least_step);
}

Standard latency_standard(const std::string& level) {
    return {"memory." + level + ".latency_cycles", latency_tolerance, Timer::cycles, level != "l1"};
}

void require_chased(Judge& judge, const Table& table, const Strings& columns,
                    const std::optional<RowIndices>& rows) {
    require_uninterrupted(judge, "memory", table, columns, rows.value_or(all_rows(table)));
}

double latency_between_cards(const Table& /*table*/, std::size_t /*row*/) {
    return 0.12;
}

}  // namespace gpuprobe
