#include "advise/traced/cure.hpp"

#include <cmath>
#include <numeric>

#include "advise/workload.hpp"
#include "trace/collect/copy_cost.hpp"

namespace gpuprobe {
namespace {

bool is_merged(const TracedInstruction& one, const Tile& tile, const ArrayUses& uses) {
    return uses.merged.contains(&one) && one.access.width_bytes > tile.unit_bytes();
}

/// One of that width at every place in the tile, which costs nothing and must stay possible. None
/// if the rows as they are do not allow that.
std::optional<TileAccess> access_everywhere(const Tile& tile, int width_bytes) {
    const std::int32_t length = width_bytes / tile.element_bytes;
    if (length < 2 || width_bytes % tile.element_bytes != 0 || tile.cols % length != 0) {
        return std::nullopt;
    }
    TileAccess access{"", {Op::store, width_bytes}, 0};
    for (std::int32_t run = 0; run * length < tile.elements(); ++run) {
        access.steps.resize(run / warp_lanes + 1, {0, all_idle()});
        access.steps.back().offsets[run % warp_lanes] = run * length;
    }
    return access;
}

/// Lanes that copy to one address are rare, so a copy is searched as the store that it mostly is.
Access searched_access(const TracedInstruction& one, int width_bytes) {
    return {one.access.takes_turns() ? Op::atomic : one.access.in_banks().op, width_bytes};
}

/// With `splits`, the compiler's wide accesses are taken an element at a time. None if some access
/// does not fit the tile otherwise.
std::optional<LayoutTask> task_for(const SharedArray& array, const ArrayShape& shape,
                                   const ArrayUses& uses, bool splits) {
    std::map<std::tuple<Op, int, std::int64_t>, std::vector<TileStep>> steps;
    for (const TracedInstruction* one : array.instructions) {
        const Access access = searched_access(*one, splits && is_merged(*one, shape.tile, uses)
                                                        ? shape.tile.unit_bytes()
                                                        : one->access.width_bytes);
        const std::int64_t operands = one->access.modifier == Modifier::compare_and_swap ? 2 : 1;
        for (const auto& [lanes, count] : one->patterns) {
            for (int delta = 0; delta < one->access.width_bytes; delta += access.width_bytes) {
                const std::optional<TileStep> step =
                    shape.step_of(lanes, delta, access.width_bytes);
                if (!step) {
                    return std::nullopt;
                }
                steps[{access.op, access.width_bytes, operands * count}].push_back(*step);
            }
        }
    }
    LayoutTask task{.tile = shape.tile, .counts_idle_groups = false};
    for (auto& [key, own] : steps) {
        const auto [op, width_bytes, count] = key;
        task.accesses.push_back(
            {"", {op, width_bytes}, static_cast<double>(count), std::move(own)});
    }
    if (std::optional<TileAccess> kept = access_everywhere(shape.tile, uses.kept_bytes)) {
        task.accesses.push_back(std::move(*kept));
    }
    return task;
}

/// The trace has no addresses of a copy's source. It is taken to have the tile's rows, aligned and
/// far apart; or, through L1, to have no conflicts of its own.
std::int64_t wavefronts_at(TracedAccess access, const TileStep& step, const Tile& tile,
                           const Lanes& bytes) {
    if (access.op != TracedOp::cp_async) {
        return shared_cost(access, bytes).actual;
    }
    Addresses sources{};
    for (int lane = 0; lane < warp_lanes; ++lane) {
        const std::int64_t offset = step.offsets[lane];
        const std::int64_t place =
            access.modifier == Modifier::bypass_l1
                ? ((offset / tile.cols) << 32) + offset % tile.cols * tile.element_bytes + step.byte
                : std::int64_t{lane} * access.width_bytes;
        sources[lane] = offset == idle_lane ? 0 : largest_offset + place;
    }
    return copy_cost(access, sources, bytes).shared.actual;
}

/// Of one part of each of an instruction's patterns. None if the layout tears or misaligns it.
std::optional<std::int64_t> wavefronts_of_part(const TracedInstruction& one,
                                               const ArrayShape& shape, const Candidate& candidate,
                                               int delta, int width_bytes) {
    TracedAccess access = one.access;
    access.width_bytes = width_bytes;
    const auto index_of = [&](std::int32_t offset) { return candidate.indices[offset]; };
    const std::int32_t length = run_length(shape.tile, access.in_banks());
    std::int64_t sum = 0;
    for (const auto& [lanes, count] : one.patterns) {
        const std::optional<TileStep> step = shape.step_of(lanes, delta, width_bytes);
        if (!step || !std::ranges::all_of(step->offsets, [&](std::int32_t offset) {
                return offset == idle_lane || keeps_run({offset, length}, index_of);
            })) {
            return std::nullopt;
        }
        Lanes bytes = bytes_of(*step, shape.tile, index_of);
        std::ranges::for_each(
            bytes, [&](std::int32_t& byte) { byte += byte == idle_lane ? 0 : shape.base; });
        sum += count * wavefronts_at(access, *step, shape.tile, bytes);
    }
    return sum;
}

/// An access that the layout tears falls into the widest parts that it keeps, as the compiler makes
/// them.
void add_prediction(const TracedInstruction& one, const ArrayShape& shape,
                    const Candidate& candidate, const ArrayUses& uses, Cure& cure) {
    std::int64_t after = 0;
    for (int delta = 0, width = one.access.width_bytes; delta < one.access.width_bytes;) {
        const std::optional<std::int64_t> part =
            wavefronts_of_part(one, shape, candidate, delta, width);
        if (!part) {
            cure.splits_accesses = true;
            width /= 2;
            continue;
        }
        after += *part;
        if (is_merged(one, shape.tile, uses)) {
            cure.merged_elements = std::max(cure.merged_elements, width / shape.tile.element_bytes);
        }
        delta += width;
        width = delta & -delta;
    }
    std::int64_t unmerged = 0;
    const int unit =
        is_merged(one, shape.tile, uses) ? shape.tile.unit_bytes() : one.access.width_bytes;
    for (int delta = 0; delta < one.access.width_bytes && unit < one.access.width_bytes;
         delta += unit) {
        unmerged += wavefronts_of_part(one, shape, candidate, delta, unit).value_or(0);
    }
    std::int64_t covered = 0;
    std::int64_t before = 0;
    for (const auto& [lanes, count] : one.patterns) {
        covered += count;
        const TileStep step = shape.step_of(lanes, 0, one.access.width_bytes).value_or(TileStep{});
        before += count * wavefronts_at(one.access, step, shape.tile, lanes);
    }
    // What the source of a copy adds stays.
    const bool is_covered = covered == one.executions;
    cure.is_exact = cure.is_exact && is_covered && before == one.cost.actual;
    cure.wavefronts.push_back(
        is_covered ? std::max(after + one.cost.actual - before, std::min(after, one.cost.ideal))
                   : std::llround(static_cast<double>(after) * static_cast<double>(one.executions) /
                                  static_cast<double>(covered)));
    cure.unmerged_wavefronts +=
        std::max(cure.wavefronts.back() + unmerged - after, cure.wavefronts.back());
}

void add_cures(const SharedArray& array, const ArrayShape& shape, LayoutTask task,
               const ArrayUses& uses, CureSearch& search) {
    const std::int64_t padding_bytes =
        shape.bytes - std::int64_t{shape.tile.rows} * shape.tile.row_bytes();
    task.most.extra_bytes =
        std::max<std::int64_t>(std::min(task.most.extra_bytes, largest_offset) + padding_bytes, 0);
    task.only_row_padding = uses.has_wmma;
    const Advice advice = advise(std::move(task));
    search.exhaustive = search.exhaustive && advice.exhaustive;
    for (const Candidate& candidate : advice.candidates) {
        Cure cure{.layout = candidate.layout,
                  .extra_bytes = candidate.layout.extra_bytes - padding_bytes,
                  .reaches_bound = candidate.reaches_bound(),
                  .alignment_bytes = uses.has_wmma ? 32 : advice.alignment_bytes(candidate),
                  .keeps_widths_everywhere = advice.width_kept_only_as_described(candidate) == 0};
        for (const TracedInstruction* one : array.instructions) {
            add_prediction(*one, shape, candidate, uses, cure);
        }
        const bool is_new = std::ranges::none_of(search.cures, [&](const Cure& other) {
            return other.layout.index == cure.layout.index;
        });
        if (is_new && cure.total() < array.cost().actual) {
            search.cures.push_back(std::move(cure));
        }
    }
}

}  // namespace

std::int64_t Cure::total() const {
    return std::reduce(wavefronts.begin(), wavefronts.end());
}

CureSearch search_cures(const SharedArray& array, const ArrayShape& shape, Bounds bounds,
                        const ArrayUses& uses) {
    const bool has_merged = std::ranges::any_of(
        array.instructions,
        [&](const TracedInstruction* one) { return is_merged(*one, shape.tile, uses); });
    CureSearch search;
    for (const bool splits : {false, true}) {
        const bool is_needed =
            !splits || (has_merged && std::ranges::none_of(search.cures, &Cure::reaches_bound));
        if (std::optional<LayoutTask> task =
                is_needed ? task_for(array, shape, uses, splits) : std::nullopt) {
            task->most = bounds;
            add_cures(array, shape, std::move(*task), uses, search);
        }
    }
    std::ranges::stable_sort(search.cures, {}, &Cure::total);
    return search;
}

}  // namespace gpuprobe
