#include "advise/traced/trace_advice.hpp"

#include <set>

#include "advise/tile_fields.hpp"
#include "gpuprobe/model/peaks.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "model/c_words.hpp"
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
    if (const int element = advice.shape ? advice.shape->tile.unit_bytes() : 0;
        element > std::max(worst.access.width_bytes, word_bytes)) {
        return "its elements of " + counted(element, "byte") +
               " are accessed in parts, which collide in any order of whole elements. Give each "
               "field an array of its own, or add a field of " +
               counted(worst.access.width_bytes, "byte") + " to the element";
    }
    return std::string("no layout that is searched") + (is_bounded ? " and allowed" : "") +
           " has fewer wavefronts over all its accesses" +
           (advice.search.exhaustive ? "" : ", though the search reached its limit of work");
}

/// Whether the untouched end of its rows is padding, and no halo that only other blocks use.
bool has_sure_padding(const ArrayAdvice& advice, const ArrayShape& shape,
                      const KernelAdvice& owner) {
    const Declaration* declared = advice.array.declaration;
    const std::string text = declared != nullptr && !declared->is_outer
                                 ? canonical(owner.source.lines[declared->line].code)
                                 : "";
    return !is_sampled(*owner.kernel) || shape.rows_origin == Origin::flags ||
           !shape.offsets.empty() || text.find("pad") != std::string::npos ||
           text.find("skew") != std::string::npos;
}

/// Columns that may be in use are given up only where that saves wavefronts.
void search_for(ArrayAdvice& advice, ArrayShape& shape, const KernelAdvice& owner, Bounds most) {
    advice.search = search_cures(advice.array, shape, most, advice.uses);
    if (shape.pitch == shape.tile.cols || advice.cure() == nullptr ||
        has_sure_padding(advice, shape, owner)) {
        return;
    }
    const ArrayShape whole = shape.with_whole_rows();
    CureSearch safer = search_cures(advice.array, whole, most, advice.uses);
    advice.drops_unsure_columns =
        safer.cures.empty() || safer.cures.front().total() > advice.predicted_wavefronts();
    if (!advice.drops_unsure_columns) {
        advice.spared_columns = shape.pitch - shape.tile.cols;
        advice.search = std::move(safer);
        shape = whole;
    }
}

/// Whether one that captures nothing, and is no index itself, follows the declaration.
bool has_closed_lambda(const Declaration& declaration, const KernelSource& source) {
    const auto later =
        std::span(source.lines).subspan(declaration.line, declaration.end_line - declaration.line);
    return std::ranges::any_of(later, [](const CodeLine& line) {
        const std::size_t at = line.code.find("[]");
        return at != std::string::npos && !is_name_character(character_before(line.code, at)) &&
               line.code.find("_index") > at;
    });
}

std::string why_left_out(const ArrayAdvice& advice, const KernelSource& source) {
    if (advice.rewrite.replacements.empty() && !source.gaps.empty()) {
        return join_and(source.gaps) + "; --source says where the traced files are";
    }
    if (advice.rewrite.replacements.empty() || !advice.rewrite.by_hand.empty()) {
        return "it needs changes by hand";
    }
    if (!advice.rewrite.additions.empty() && has_closed_lambda(*advice.array.declaration, source)) {
        return "a lambda of yours may have to capture the index";
    }
    if (advice.is_static()) {
        return "";
    }
    if (std::ranges::any_of(source.declarations, &Declaration::has_run_time_offset)) {
        return "the dynamic buffer is divided at run time, so another launch may give it another "
               "length";
    }
    return advice.cure()->extra_bytes <= 0 ? "" : "it outgrows its place in the dynamic buffer";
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
    ArrayShape& shape = *advice.shape;
    const std::int64_t room_bytes =
        advice.is_static() ? std::max<std::int64_t>(spare_bytes, 0) : INT64_MAX;
    const bool is_bounded = !bounds_text(most).empty() || room_bytes < shape.bytes;
    most.extra_bytes = std::min(most.extra_bytes, room_bytes);
    const bool scatters = follows_data(array);
    const bool is_large = std::ranges::any_of(array.instructions, [](const TracedInstruction* one) {
        return one->patterns.size() >= few_instruction_patterns;
    });
    if (!scatters || !is_large) {
        search_for(advice, shape, owner, most);
    }
    std::vector<Cure>& cures = advice.search.cures;
    if (scatters && (cures.empty() || !cures.front().reaches_bound)) {
        cures.clear();
        advice.reason =
            "its addresses are scattered as if they followed the data, so a layout that suits this "
            "run need not suit the next";
        return;
    }
    if (cures.empty()) {
        advice.status = ArrayStatus::no_gain;
        advice.reason = why_no_gain(advice, is_bounded || advice.uses.has_wmma);
        return;
    }
    // A longer row changes one line and costs no arithmetic, and a dynamic array may have another
    // length next time.
    const bool has_rows = is_declared_in_rows(array, shape);
    const auto handiest = std::ranges::find_if(cures, [&](const Cure& one) {
        return has_rows ? one.is_padding()
                        : array.declaration != nullptr && !advice.is_static() &&
                              one.extra_bytes == 0 && !one.layout.flat_index.empty();
    });
    if (handiest != cures.end() && handiest->total() == cures.front().total()) {
        std::rotate(cures.begin(), handiest, handiest + 1);
    }
    advice.status = cures.front().reaches_bound ? ArrayStatus::cured : ArrayStatus::improved;
    advice.rewrite = rewrite_for(array, shape, cures.front(), advice.uses, owner.source);
    advice.left_out = why_left_out(advice, owner.source);
    spare_bytes -= advice.is_static() ? cures.front().extra_bytes : 0;
}

/// The instances of a template, and kernels that call one function, have its lines in common.
void leave_out_clashes(std::list<KernelAdvice>& kernels) {
    std::map<std::pair<SourceLine, std::string>,
             std::pair<std::set<Lines>, std::vector<ArrayAdvice*>>>
        declared;
    for (KernelAdvice& kernel : kernels) {
        for (ArrayAdvice& one : kernel.arrays) {
            if (const Declaration* declaration = one.array.declaration;
                declaration != nullptr && !declaration->is_outer) {
                auto& [changes, arrays] =
                    declared[{kernel.source.lines[declaration->line].place, one.array.name}];
                changes.insert(each(edits_of({&one.rewrite}, kernel.source),
                                    [](const Edit& edit) { return text_of(edit.after); }));
                arrays.push_back(&one);
            }
        }
    }
    for (const auto& [place, same] : declared) {
        for (ArrayAdvice* one : same.second) {
            if (same.first.size() > 1 && one->is_in_patch()) {
                one->left_out =
                    "another traced kernel has these lines too, and needs other changes or none";
            }
        }
    }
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
        ArrayAdvice one{arrays[i], i + 1, uses_of(arrays[i], arrays, advice.source)};
        const SharedArray& array = one.array;
        const bool is_chosen = request.array.empty() || request.array == array.name ||
                               request.array == std::to_string(one.number);
        const bool is_described =
            is_chosen && (!request.array.empty() || array.cost().excess() > 0);
        room.end_byte = i + 1 < arrays.size() ? arrays[i + 1].first_byte : most_shared_bytes;
        one.shape = shape_of(array, room, is_described ? request.given : TileFields{}, one.uses);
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
        if (!only_whole || one.is_in_patch()) {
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
    leave_out_clashes(all);
    all.remove_if([](const KernelAdvice& one) { return one.arrays.empty(); });
    if (all.empty() && !request.array.empty()) {
        throw bad_input("--array: no array has the name or number " + in_quotes(request.array) +
                        "; without --array, all are listed");
    }
    return all;
}

}  // namespace gpuprobe
