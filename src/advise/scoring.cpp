#include "advise/scoring.hpp"

#include "advise/workload.hpp"
#include "gpuprobe/lanes.hpp"
#include "gpuprobe/model/steps.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

std::string element_text(const Tile& tile, std::int32_t offset) {
    return "row " + std::to_string(offset / tile.cols) + ", col " +
           std::to_string(offset % tile.cols);
}

std::vector<std::int32_t> indices_of(const Tile& tile, const Expression& expression) {
    std::vector<std::int32_t> indices(tile.elements());
    std::int32_t offset = 0;
    try {
        for (; offset < tile.elements(); ++offset) {
            const std::int64_t index = expression.at({offset / tile.cols, offset % tile.cols});
            if (index < 0 || index >= largest_offset / tile.element_bytes) {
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

AccessCost cost_of(const LayoutTask& task, std::size_t place,
                   const std::vector<std::int32_t>& indices) {
    const TileAccess& one = task.accesses[place];
    const std::int32_t length = run_length(task.tile, one.access);
    const auto index_of = [&](std::int32_t offset) { return indices[offset]; };
    AccessCost cost;
    cost.patterns.reserve(one.steps.size());
    for (const auto& [step, offsets] : one.steps) {
        Lanes& lanes = cost.patterns.emplace_back(offsets);
        for (int lane = 0; lane < warp_lanes; ++lane) {
            const std::int32_t offset = offsets[lane];
            if (offset == idle_lane) {
                continue;
            }
            if (!keeps_run({offset, length}, index_of)) {
                throw LaneAtStep{lane, step}.fault(
                    "the " + counted(one.access.width_bytes, "byte") + " of access " +
                    std::to_string(place) + " from " + element_text(task.tile, offset) +
                    (indices[offset] % length == 0 ? " are not contiguous" : " are misaligned"));
            }
            lanes[lane] = indices[offset] * task.tile.element_bytes;
        }
        const BankCost banks = bank_cost(one.access, lanes);
        cost.wavefronts += banks.wavefronts();
        cost.ideal_wavefronts += banks.groups;
    }
    cost.wavefronts *= one.weight;
    cost.ideal_wavefronts *= one.weight;
    return cost;
}

Candidate scored(const LayoutTask& task, Layout layout, const Expression& index) {
    Candidate candidate{std::move(layout), indices_of(task.tile, index)};
    require_one_to_one(task.tile, candidate.indices);
    for (std::size_t place = 0; place < task.accesses.size(); ++place) {
        candidate.accesses.push_back(cost_of(task, place, candidate.indices));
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
    const Expression index(layout.index, row_and_col);
    return scored(task, std::move(layout), index);
}

Candidate score_current(const LayoutTask& task, const TileField& current) {
    try {
        const Expression index(current.text, row_and_col);
        Candidate candidate = scored(task,
                                     {.family = Family::current,
                                      .name = "current",
                                      .index = index.plain_text(),
                                      .operations = index.operations()},
                                     index);
        const Tile& tile = task.tile;
        candidate.layout.extra_bytes =
            (allocated_elements(tile, candidate.indices) - tile.elements()) * tile.element_bytes;
        return candidate;
    } catch (const Error& error) {
        throw error.within(current.place);
    }
}

}  // namespace gpuprobe
