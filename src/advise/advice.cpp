#include "advise/advice.hpp"

#include <cmath>
#include <set>
#include <stdexcept>

#include "advise/scoring.hpp"
#include "advise/search.hpp"
#include "advise/workload.hpp"
#include "gpuprobe/parallel.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

double excess_of(const Candidate& candidate) {
    double excess = 0;
    for (const AccessCost& cost : candidate.accesses) {
        excess += cost.wavefronts - cost.ideal_wavefronts;
    }
    return excess;
}

bool is_better(const Candidate& a, const Candidate& b) {
    return ranks_before({a.layout, excess_of(a)}, {b.layout, excess_of(b)});
}

/// The text and the search's own map are made apart, so a fault in either shows here.
Candidate confirmed(const LayoutTask& task, const Leader& leader) {
    const Tile& tile = task.tile;
    const std::string fault = "the layout " + leader.layout.index + " is not what the search found";
    try {
        Candidate candidate = score(task, leader.layout);
        const std::int64_t room = tile.stage_elements(leader.layout.extra_bytes);
        const double difference = std::abs(excess_of(candidate) - leader.excess);
        if (difference > 100 * slack_of(candidate.wavefronts()) ||
            std::ranges::max(candidate.indices) >= room) {
            throw std::logic_error(fault);
        }
        return candidate;
    } catch (const Error& error) {
        throw std::logic_error(fault + ": " + error.what());
    }
}

void add_searched(Advice& advice) {
    const Leaders leaders = search_layouts(advice.task);
    advice.candidates.resize(leaders.found.size());
    parallel_for(leaders.found.size(), 1, [&](std::size_t i) {
        advice.candidates[i] = confirmed(advice.task, leaders.found[i]);
    });
    advice.exhaustive = leaders.exhaustive;
}

bool meets_constraint(const LayoutTask& task, const Layout& layout) {
    return !task.tma_only || (layout.tma && (layout.tma->suits_wgmma || !task.needs_wgmma));
}

/// Every mode that fits is listed, better than plain or not: wgmma needs one of them.
void add_tma_modes(Advice& advice) {
    const LayoutTask& task = advice.task;
    for (Layout& layout : tma_layouts(task.tile)) {
        if (layout.extra_bytes <= task.most.extra_bytes &&
            layout.operations <= task.most.operations) {
            advice.candidates.push_back(score(task, std::move(layout)));
        }
    }
    if (advice.candidates.empty() && !meets_constraint(task, advice.plain.layout)) {
        throw bad_input("no layout that TMA can write keeps to " + bounds_text(task.most));
    }
}

}  // namespace

std::string bounds_text(Bounds most) {
    Strings parts;
    for (const auto& [bound, noun] :
         {std::pair(most.extra_bytes, " extra bytes"), {most.operations, " operations"}}) {
        if (bound != INT64_MAX) {
            parts.push_back(std::to_string(bound) + noun);
        }
    }
    return join(parts, " and ");
}

double Candidate::total(double AccessCost::* figure) const {
    double sum = 0;
    for (const AccessCost& cost : accesses) {
        sum += cost.*figure;
    }
    return sum;
}

bool Candidate::reaches_bound() const {
    return excess_of(*this) == 0;
}

bool Advice::current_is_best() const {
    if (!current || !meets_constraint(task, current->layout) ||
        current->layout.extra_bytes > task.most.extra_bytes) {
        return false;
    }
    if (task.accesses.empty()) {
        return current->indices == best().indices;
    }
    Candidate but_for_arithmetic{current->layout, {}, current->accesses};
    but_for_arithmetic.layout.operations = -1;
    return is_better(but_for_arithmetic, best());
}

int Advice::width_kept_only_as_described(const Candidate& candidate) const {
    const Tile& tile = task.tile;
    std::set<std::int32_t> lengths;
    for (const TileAccess& one : task.accesses) {
        lengths.insert(run_length(tile, one.access));
    }
    const auto index_of = [&](std::int32_t offset) { return candidate.indices[offset]; };
    for (const std::int32_t length : lengths) {
        for (std::int32_t offset = 0; offset < tile.elements(); offset += length) {
            if (offset % tile.cols + length <= tile.cols &&
                !keeps_run({offset, length}, index_of)) {
                return length * tile.element_bytes;
            }
        }
    }
    return 0;
}

bool Advice::parts_copied_sectors(const Candidate& candidate) const {
    constexpr std::int32_t chunk_bytes = 16;
    for (std::size_t place = 0; place < task.accesses.size(); ++place) {
        const Access access = task.accesses[place].access;
        const Patterns& before = plain.accesses[place].patterns;
        const Patterns& after = candidate.accesses[place].patterns;
        for (std::size_t step = 0;
             step < before.size() && access.op == Op::cp_async && access.width_bytes == chunk_bytes;
             ++step) {
            for (int lane = 0; lane < warp_lanes; lane += 2) {
                if ((before[step][lane] ^ before[step][lane + 1]) == chunk_bytes &&
                    (after[step][lane] ^ after[step][lane + 1]) != chunk_bytes) {
                    return true;
                }
            }
        }
    }
    return false;
}

std::vector<Conflict> Advice::conflicts_of(const Candidate& candidate) const {
    std::vector<Conflict> conflicts;
    const auto loss = [&](std::size_t place) {
        return candidate.accesses[place].wavefronts - candidate.accesses[place].ideal_wavefronts;
    };
    for (std::size_t place = 0; place < task.accesses.size(); ++place) {
        if (loss(place) > 0) {
            const TileAccess& one = task.accesses[place];
            const AccessCost& cost = candidate.accesses[place];
            const TileStep& step = one.steps[cost.worst_step];
            const Lanes& lanes = cost.patterns[cost.worst_step];
            conflicts.push_back(
                {place, step.step, step.warp, lanes, worst_collision(one.access, lanes)});
        }
    }
    std::ranges::stable_sort(conflicts, std::greater{},
                             [&](const Conflict& conflict) { return loss(conflict.access); });
    return conflicts;
}

int Advice::alignment_bytes(const Candidate& candidate) const {
    if (task.tma_only && candidate.layout.tma) {
        return candidate.layout.tma->alignment_bytes;
    }
    int bytes = std::clamp(task.tile.unit_bytes(), word_bytes, 16);
    for (const TileAccess& one : task.accesses) {
        bytes = std::max(bytes, one.access.width_bytes);
    }
    return bytes;
}

Advice advise(LayoutTask task) {
    Advice advice{std::move(task)};
    advice.plain = score(advice.task, plain_layout(advice.task.tile));
    if (const auto& current = advice.task.current) {
        advice.current = score_current(advice.task, *current);
    }
    auto& candidates = advice.candidates;
    (advice.task.tma_only ? add_tma_modes : add_searched)(advice);
    // With no lane to tell them apart, the widest boxes stay first: TMA moves those fastest.
    if (!advice.task.accesses.empty()) {
        std::ranges::stable_sort(candidates, is_better);
    }
    if (meets_constraint(advice.task, advice.plain.layout) &&
        (candidates.empty() || !is_better(candidates.front(), advice.plain))) {
        candidates.insert(candidates.begin(), advice.plain);
    }
    advice.exhaustive = advice.exhaustive || advice.best().reaches_bound();
    // The user's text may be another spelling of a layout that is known by name.
    const auto identify = [&](const Candidate& known) {
        // With stages, the size is also their stride, which was scored.
        if (advice.current && advice.current->indices == known.indices &&
            (advice.task.tile.stages == 1 ||
             advice.current->layout.extra_bytes == known.layout.extra_bytes)) {
            advice.current->layout.cute = known.layout.cute;
            advice.current->layout.tma = known.layout.tma;
            advice.current->layout.extra_bytes = known.layout.extra_bytes;
        }
    };
    identify(advice.plain);
    std::ranges::for_each(candidates, identify);
    return advice;
}

}  // namespace gpuprobe
