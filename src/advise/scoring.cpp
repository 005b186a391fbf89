#include "advise/scoring.hpp"

#include "advise/tile_fields.hpp"
#include "advise/workload.hpp"
#include "gpuprobe/lanes.hpp"
#include "gpuprobe/model/steps.hpp"
#include "gpuprobe/parallel.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

std::string element_text(const Tile& tile, std::int32_t offset) {
    offset %= tile.elements();
    if (tile.is_flat) {
        return "element " + std::to_string(offset);
    }
    return "row " + std::to_string(offset / tile.cols) + ", col " +
           std::to_string(offset % tile.cols);
}

std::vector<std::int32_t> indices_of(const Tile& tile, const Expression& expression) {
    std::vector<std::int32_t> indices(tile.elements());
    std::int32_t offset = 0;
    try {
        for (; offset < tile.elements(); ++offset) {
            const std::int64_t index =
                tile.is_flat ? expression.at({offset})
                             : expression.at({offset / tile.cols, offset % tile.cols});
            if (index < 0 || index >= largest_offset / tile.element_bytes / tile.stages) {
                throw bad_input(in_quotes(expression.plain_text()) + " gives " +
                                std::to_string(index) + ", which is outside shared memory");
            }
            indices[offset] = static_cast<std::int32_t>(index);
        }
    } catch (const Error& error) {
        throw bad_input(error.what() + (", at " + element_text(tile, offset)));
    }
    return indices;
}

void require_one_to_one(const Tile& tile, const std::vector<std::int32_t>& indices) {
    std::vector<bool> taken(std::ranges::max(indices) + 1);
    for (std::int32_t offset = 0; offset < tile.elements(); ++offset) {
        const std::int32_t index = indices[offset];
        if (taken[index]) {
            const auto first = std::ranges::find(indices, index) - indices.begin();
            throw bad_input(
                "it is not one-to-one: " + element_text(tile, static_cast<std::int32_t>(first)) +
                " and " + element_text(tile, offset) + " both get index " + std::to_string(index));
        }
        taken[index] = true;
    }
}

AccessCost cost_of(const LayoutTask& task, std::size_t place, const Candidate& candidate) {
    const TileAccess& one = task.accesses[place];
    const std::int32_t length = run_length(task.tile, one.access);
    const auto in_stage = [&](std::int32_t offset) { return candidate.indices[offset]; };
    const Staged index_of(in_stage, task.tile, candidate.layout.extra_bytes);

    for (const TileStep& step : one.steps) {
        for (int lane = 0; lane < warp_lanes && length > 1; ++lane) {
            const std::int32_t offset = step.offsets[lane];
            if (offset != idle_lane && !keeps_run({offset, length}, index_of)) {
                throw LaneAtStep{lane, step.step, step.warp, task.block.value_or(Block{})}.fault(
                    "the " + counted(one.access.width_bytes, "byte") + " of access " +
                    std::to_string(place) + " from " + element_text(task.tile, offset) +
                    (index_of(offset) % length == 0 ? " are not contiguous" : " are misaligned"));
            }
        }
    }
    AccessCost cost{Patterns(one.steps.size())};
    std::vector<StepCost> costs(one.steps.size());
    parallel_for(costs.size(), 4096, [&](std::size_t step) {
        cost.patterns[step] = bytes_of(one.steps[step], task.tile, index_of);
        costs[step] = step_cost(task, one.access, cost.patterns[step]);
    });
    for (const auto [wavefronts, ideal] : costs) {
        cost.wavefronts += wavefronts;
        cost.ideal_wavefronts += ideal;
    }
    cost.worst_step = std::ranges::max_element(
                          costs, {}, [](StepCost own) { return own.wavefronts - own.ideal; }) -
                      costs.begin();
    cost.wavefronts *= one.weight;
    cost.ideal_wavefronts *= one.weight;
    return cost;
}

Candidate unscored(const Tile& tile, Layout layout) {
    const Expression index(layout.index, variables_of(tile));
    Candidate candidate{std::move(layout), indices_of(tile, index)};
    require_one_to_one(tile, candidate.indices);
    return candidate;
}

Candidate scored(const LayoutTask& task, Candidate candidate) {
    for (std::size_t place = 0; place < task.accesses.size(); ++place) {
        candidate.accesses.push_back(cost_of(task, place, candidate));
    }
    return candidate;
}

/// Up to the last index; but rows or columns at a fixed pitch count whole, as an array of them is
/// declared.
std::int64_t allocated_elements(const Tile& tile, const std::vector<std::int32_t>& indices) {
    for (const bool by_rows : {true, false}) {
        const std::int32_t lines = by_rows ? tile.rows : tile.cols;
        const std::int64_t pitch = lines > 1 ? indices[by_rows ? tile.cols : 1] - indices[0] : 0;
        const auto in_its_line = [&](std::int32_t offset) {
            return indices[offset] / pitch == (by_rows ? offset / tile.cols : offset % tile.cols);
        };
        std::int32_t offset = 0;
        while (pitch > 0 && offset < tile.elements() && in_its_line(offset)) {
            ++offset;
        }
        if (offset == tile.elements()) {
            return pitch * lines;
        }
    }
    return std::int64_t{std::ranges::max(indices)} + 1;
}

}  // namespace

Candidate score(const LayoutTask& task, Layout layout) {
    return scored(task, unscored(task.tile, std::move(layout)));
}

Candidate score_current(const LayoutTask& task, const CurrentLayout& current) {
    return read_field(current.index, [&](const std::string& index) {
        const Tile& tile = task.tile;
        Candidate candidate =
            unscored(tile, {.family = Family::current,
                            .name = "current",
                            .index = index,
                            .operations = Expression(index, variables_of(tile)).operations()});
        const std::int64_t stride =
            current.stage_elements.value_or(allocated_elements(tile, candidate.indices));
        if (stride <= std::ranges::max(candidate.indices) ||
            stride * tile.stages >= largest_offset / tile.element_bytes) {
            throw bad_input("its stages lie " + std::to_string(stride) + " apart, and each spans " +
                            counted(std::ranges::max(candidate.indices) + 1, "element") +
                            "; they must follow one another within shared memory");
        }
        candidate.layout.extra_bytes =
            (stride - tile.elements()) * tile.element_bytes * tile.stages;
        return scored(task, std::move(candidate));
    });
}

}  // namespace gpuprobe
