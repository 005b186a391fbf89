#include "advise/traced/trace_advice.hpp"

#include <set>

#include "advise/tile_fields.hpp"
#include "gpuprobe/model/peaks.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "trace/collect/kernel_names.hpp"
#include "trace/wording.hpp"

namespace gpuprobe {
namespace {

constexpr std::int32_t most_static_bytes = 48 << 10;
/// No SM has more, so a trace with such an address is damaged.
constexpr std::int32_t most_shared_bytes = 1 << 20;

/// Index arithmetic takes few different steps from lane to lane.
bool is_scattered(const Lanes& lanes) {
    std::set<std::int32_t> steps;
    for (int lane = 1; lane < warp_lanes; ++lane) {
        steps.insert(lanes[lane] - lanes[lane - 1]);
    }
    return steps.size() > warp_lanes / 2;
}

/// Whether most of its excess is in scattered patterns.
bool follows_data(const SharedArray& array) {
    std::int64_t excess = 0;
    for (const TracedInstruction* one : array.instructions) {
        const auto scattered = std::ranges::count_if(
            one->patterns, [](const auto& pattern) { return is_scattered(pattern.first); });
        excess += 2 * scattered > std::ssize(one->patterns) ? one->cost.excess() : 0;
    }
    return 2 * excess > array.cost().excess();
}

/// Why no search can be trusted, or nothing.
std::string doubt_about(const TracedKernel& kernel, const ArrayAdvice& advice) {
    if (std::ranges::any_of(
            kernel.unseen, [](const std::string& kind) { return !kind.starts_with("textures"); })) {
        return unseen_text(kernel) +
               ", and those may need this layout; a tile file with --constraint tma gets advice "
               "for them";
    }
    if (std::ranges::any_of(advice.array.instructions,
                            [](const TracedInstruction* one) { return one->patterns.empty(); })) {
        return "the trace had no room for its addresses; trace this kernel alone, with --kernel";
    }
    return advice.shape ? "" : "its wide accesses are not aligned to the start of what was touched";
}

std::string why_no_gain(const ArrayAdvice& advice, bool is_bounded) {
    const auto& all = advice.array.instructions;
    const TracedInstruction& worst =
        *std::ranges::max(all, {}, [](const TracedInstruction* one) { return one->cost.excess(); });
    if (worst_collision(worst.access.in_banks(), worst.worst).words < 2) {
        return "the cause of its excess is not the layout, but " +
               std::string(worst.access.takes_turns() ? "that " : "") + cause_of(worst);
    }
    return std::string("no layout that is searched") + (is_bounded ? " and fits" : "") +
           " has fewer wavefronts over all its accesses" +
           (advice.search.exhaustive ? "" : ", though the search reached its limit of work");
}

/// `spare_bytes` is what static arrays may still grow by.
void find_cure(ArrayAdvice& advice, const KernelAdvice& owner, Bounds most,
               std::int64_t& spare_bytes) {
    const SharedArray& array = advice.array;
    advice.status = ArrayStatus::unknown;
    advice.reason = doubt_about(*owner.kernel, advice);
    if (!advice.reason.empty() || !advice.shape) {
        return;
    }
    const bool is_static = advice.is_static();
    const bool is_bounded =
        !bounds_text(most).empty() || (is_static && spare_bytes < advice.shape->bytes);
    most.extra_bytes =
        std::min(most.extra_bytes, is_static ? std::max<std::int64_t>(spare_bytes, 0) : INT64_MAX);
    const bool is_scattered = follows_data(array);
    const bool is_large = std::ranges::any_of(array.instructions, [](const TracedInstruction* one) {
        return one->patterns.size() >= few_instruction_patterns;
    });
    if (!is_scattered || !is_large) {
        advice.search =
            search_cures(array, *advice.shape, most, has_plain_uses(array, owner.source));
    }
    std::vector<Cure>& cures = advice.search.cures;
    if (is_scattered && (cures.empty() || !cures.front().reaches_bound)) {
        cures.clear();
        advice.reason =
            "its addresses are scattered as if they followed the data, so a layout that suits this "
            "run need not suit the next";
        return;
    }
    if (cures.empty()) {
        advice.status = ArrayStatus::no_gain;
        advice.reason = why_no_gain(advice, is_bounded);
        return;
    }
    // A longer row changes one line, and costs no arithmetic.
    const auto padding = std::ranges::find_if(cures, &Cure::is_padding);
    if (padding != cures.end() && padding->total() == cures.front().total() &&
        is_declared_in_rows(array, *advice.shape)) {
        std::rotate(cures.begin(), padding, padding + 1);
    }
    advice.status = cures.front().reaches_bound ? ArrayStatus::cured : ArrayStatus::improved;
    advice.rewrite = rewrite_for(array, *advice.shape, cures.front(), owner.source);
    spare_bytes -= is_static ? cures.front().extra_bytes : 0;
}

void add_arrays(KernelAdvice& advice, const Trace& trace, const TraceRequest& request) {
    std::vector<SharedArray> arrays = arrays_of(*advice.kernel, advice.source);
    if (arrays.empty()) {
        return;
    }
    if (arrays.back().end_byte > most_shared_bytes) {
        throw bad_input(in_quotes(kernel_title(*advice.kernel)) + " has an address of " +
                        count_text(arrays.back().end_byte) + ", which is outside shared memory");
    }
    // From compute capability 9.0, the system has the first KiB.
    const bool has_reserve = sm_version(trace.environment.device.value_or(Device{})) >= 90 &&
                             arrays.front().first_byte >= 1024;
    Room room{has_reserve ? 1024 : 0};
    std::int64_t spare_bytes = most_static_bytes + room.first_byte;
    for (std::size_t i = 0; i < arrays.size(); ++i) {
        ArrayAdvice one{arrays[i], i + 1};
        const SharedArray& array = one.array;
        const bool is_chosen = request.array.empty() || request.array == array.name ||
                               request.array == std::to_string(one.number);
        const bool is_described =
            is_chosen && (!request.array.empty() || array.cost().excess() > 0);
        room.end_byte = i + 1 < arrays.size() ? arrays[i + 1].first_byte : most_shared_bytes;
        one.shape = shape_of(array, room, is_described ? request.given : TileFields{},
                             has_plain_uses(array, advice.source));
        room.first_byte = std::clamp(one.shape ? one.shape->base + one.shape->bytes : 0,
                                     array.end_byte, room.end_byte);
        if (one.is_static()) {
            spare_bytes = most_static_bytes + (has_reserve ? 1024 : 0) - room.first_byte;
        }
        if (is_chosen) {
            advice.arrays.push_back(std::move(one));
        }
    }
    for (ArrayAdvice& one : advice.arrays) {
        if (one.array.cost().excess() > 0) {
            find_cure(one, advice, bounds_of(request.given), spare_bytes);
        }
    }
}

}  // namespace

std::vector<Edit> KernelAdvice::edits(bool only_whole) const {
    std::vector<const Rewrite*> rewrites;
    for (const ArrayAdvice& one : arrays) {
        if (!only_whole || one.is_rewritten_whole()) {
            rewrites.push_back(&one.rewrite);
        }
    }
    return edits_of(rewrites, source);
}

std::list<KernelAdvice> advise_on(const Trace& trace, const TraceRequest& request) {
    SourceFiles files(request.source);
    std::list<KernelAdvice> all;
    bool has_match = false;
    for (const TracedKernel& kernel : trace.kernels) {
        if (kernel_matches(request.kernels, kernel.symbol)) {
            has_match = true;
            if (cost_in(kernel, Space::shared).actual > 0) {
                add_arrays(all.emplace_back(KernelAdvice{&kernel, files.source_of(kernel)}), trace,
                           request);
            }
        }
    }
    if (!has_match) {
        throw bad_input("--kernel: no kernel matches " + in_quotes(join(request.kernels, ",")) +
                        "; the trace has " +
                        clipped(join(each(trace.kernels, kernel_title), ", "), 400));
    }
    all.remove_if([](const KernelAdvice& one) { return one.arrays.empty(); });
    if (all.empty() && !request.array.empty()) {
        throw bad_input("--array: no array has the name or number " + in_quotes(request.array) +
                        "; without --array, all are listed");
    }
    return all;
}

}  // namespace gpuprobe
