#include <fmt/format.h>

#include "advise/advice_output.hpp"
#include "gpuprobe/parameters.hpp"
#include "model/c_words.hpp"

namespace gpuprobe {
namespace {

std::string wavefronts_text(const Candidate& candidate) {
    const std::string count = number_text(candidate.wavefronts());
    return count + (count == "1" ? " wavefront" : " wavefronts");
}

std::string bytes_text(std::int64_t bytes) {
    return (bytes == 0 ? "no" : std::to_string(bytes)) +
           (bytes == 1 ? " extra byte" : " extra bytes");
}

std::string cost_text(const Candidate& candidate) {
    return wavefronts_text(candidate) + " and " + bytes_text(candidate.layout.extra_bytes);
}

std::string choice_text(const Advice& advice) {
    const Candidate& best = advice.best();
    if (advice.task.accesses.empty()) {
        return fmt::format(
            "{}: no access by lanes was given, and this layout has the widest boxes that TMA "
            "writes and "
            "wgmma reads.",
            advice.current_is_best()
                ? "Keep your current layout"
                : "Use " + (best.layout.family == Family::plain ? "the plain layout"
                                                                : best.layout.name));
    }
    if (advice.current && advice.current_is_best()) {
        return fmt::format("Keep your current layout: at {}, no candidate beats it.",
                           cost_text(*advice.current));
    }
    if (best.layout.family == Family::plain) {
        return best.reaches_bound()
                   ? "The plain layout is already best: it has no conflicts."
                   : "The plain layout is already best: no other layout improves on it.";
    }
    return fmt::format("Use {}: {}, against {} for the plain layout{}.", best.layout.name,
                       cost_text(best), wavefronts_text(advice.plain),
                       best.reaches_bound() ? "; that is the lower bound" : "");
}

bool has_turns(const Advice& advice) {
    for (std::size_t place = 0; place < advice.task.accesses.size(); ++place) {
        const Access access = advice.task.accesses[place].access;
        if (takes_turns(access.op) &&
            std::ranges::any_of(advice.plain.accesses[place].patterns, [&](const Lanes& lanes) {
                return least_passes(access, lanes) >
                       least_passes({Op::store, access.width_bytes}, lanes);
            })) {
            return true;
        }
    }
    return false;
}

std::string shortfall_text(const Advice& advice) {
    const LayoutTask& task = advice.task;
    Strings bounds;
    if (task.tma_only) {
        bounds.emplace_back("among TMA's modes");
    }
    if (const std::string most = bounds_text(task.most); !most.empty()) {
        bounds.push_back("with at most " + most);
    }
    std::vector<Conflict> conflicts = advice.conflicts_of(advice.choice());
    std::ranges::sort(conflicts, {}, &Conflict::access);
    Strings conflicted;
    for (const Conflict& conflict : conflicts) {
        conflicted.push_back(std::to_string(conflict.access));
    }
    return fmt::format(
        "No candidate{}{} reaches the lower bound of {}: {} {} conflicts, and the best takes {}.{}",
        bounds.empty() ? "" : " ", join(bounds, " and "), number_text(advice.ideal_wavefronts()),
        (conflicted.size() == 1 ? "access " : "accesses ") + join(conflicted, ", "),
        conflicted.size() == 1 ? "keeps" : "keep",
        excess_text(advice.choice().wavefronts(), advice.ideal_wavefronts()),
        advice.exhaustive ? ""
                          : " The search reached its limit of work, so it may "
                            "have missed a better one.");
}

Lines tma_lines(const Advice& advice, const TmaMode& mode) {
    Lines lines{fmt::format("// {}: {}, base aligned to {} B{}, box of {} rows x {} elements",
                            advice.task.tma_only ? "TMA" : "To fill it by TMA", mode.name(),
                            mode.alignment_bytes, advice.task.tma_only ? "" : " instead",
                            advice.task.tile.rows, mode.box_cols)};
    if (mode.boxes > 1) {
        lines.push_back(fmt::format("// Copy {} boxes, each {} B after the one before.", mode.boxes,
                                    mode.box_stride_bytes));
    }
    if (advice.task.tile.rows > most_box_size) {
        lines.push_back(fmt::format("// A copy has at most {} rows: split it at multiples of 8.",
                                    most_box_size));
    }
    if (!mode.suits_wgmma) {
        lines.emplace_back(
            "// wgmma cannot read this: without a swizzle it needs boxes 16 B wide.");
    }
    return lines;
}

std::string mode_text(const Advice& advice, const TmaMode& mode) {
    std::string text = fmt::format("Its mode is {}, and its base must be aligned to {} bytes.",
                                   mode.name(), mode.alignment_bytes);
    if (!mode.suits_wgmma) {
        const auto other = std::ranges::find_if(advice.candidates, [](const Candidate& one) {
            return one.layout.tma && one.layout.tma->suits_wgmma;
        });
        text += " wgmma cannot read it";
        text +=
            other == advice.candidates.end()
                ? "."
                : fmt::format("; for that, use {}, at {}.", other->layout.name, cost_text(*other));
    }
    return text;
}

}  // namespace

Strings verdict_texts(const Advice& advice) {
    const Candidate& choice = advice.choice();
    Strings texts{choice_text(advice)};
    if (const auto& mode = choice.layout.tma; mode && advice.task.tma_only) {
        texts.push_back(mode_text(advice, *mode));
    }
    if (advice.current && !advice.current_is_best() && advice.task.accesses.empty()) {
        const auto& mode = advice.current->layout.tma;
        texts.push_back(mode && mode->suits_wgmma
                            ? "Your current layout works too, as " + mode->name() + "."
                            : "Your current layout is none that TMA writes and wgmma reads.");
    } else if (advice.current && !advice.current_is_best()) {
        texts.push_back(fmt::format("Your current layout takes {}{}.", cost_text(*advice.current),
                                    advice.task.tma_only && !advice.current->layout.tma
                                        ? ", and is none of these TMA modes"
                                        : ""));
    }
    if (const Candidate& own = advice.current ? *advice.current : advice.plain;
        own.wavefronts() > choice.wavefronts()) {
        texts.push_back(fmt::format("{} takes {}.", advice.current ? "That" : "The plain layout",
                                    excess_text(own.wavefronts(), advice.ideal_wavefronts())));
    }
    if (!choice.reaches_bound()) {
        texts.push_back(shortfall_text(advice));
    }
    if (has_turns(advice)) {
        texts.emplace_back(
            "Lanes that write one address take turns in any layout, so the lower bound counts "
            "those turns.");
    }
    return texts;
}

bool was_measured(const Advice& advice) {
    const auto has_total = [](const Candidate& one) { return !is_missing(one.measured_cycles()); };
    return has_total(advice.plain) || std::ranges::any_of(advice.candidates, has_total);
}

std::string shape_text(const Tile& tile) {
    return (tile.stages > 1 ? counted(tile.stages, "stage") + " of " : "") +
           (tile.is_flat ? "" : fmt::format("{} x ", tile.rows)) +
           fmt::format("{} {} of {} B", tile.cols, tile.elements() == 1 ? "element" : "elements",
                       tile.element_bytes);
}

std::string excess_text(double wavefronts, double ideal) {
    const double ratio = wavefronts / ideal;
    return fmt::format("{} {} more than the ideal of {} ({})", number_text(wavefronts - ideal),
                       wavefronts - ideal == 1 ? "wavefront" : "wavefronts", number_text(ideal),
                       ratio < 2 ? number_text(100 * (ratio - 1), ratio < 1.1 ? 1 : 0) + "% more"
                                 : number_text(ratio, 1) + " times as many");
}

std::string sizes_line(const std::string& name, std::int32_t elements, int alignment_bytes) {
    return fmt::format("constexpr int {0}_elements = {1}, {0}_alignment = {2};", name, elements,
                       alignment_bytes);
}

Lines function_lines(const Tile& tile, const Layout& layout, const std::string& name) {
    Lines lines{fmt::format("__host__ __device__ constexpr int {}_index({}) {{", name,
                            tile.is_flat ? "int i" : "int row, int col")};
    // The user's own expression may have these, and CUDA's are no constant expressions.
    for (const auto& [function, order] : {std::pair("min", '<'), {"max", '>'}}) {
        if (contains(names_in(layout.index), function)) {
            lines.push_back(
                fmt::format("    const auto {} = [](auto a, auto b) {{ return a {} b ? a : b; }};",
                            function, order));
        }
    }
    append(lines, {"    return " + layout.index + ";", "}"});
    return lines;
}

Lines code_lines(const Advice& advice, const Candidate& candidate, const std::string& name) {
    const Tile& tile = advice.task.tile;
    const Layout& layout = candidate.layout;
    const std::int32_t stage_elements = tile.stage_elements(layout.extra_bytes);
    Lines lines{sizes_line(name, stage_elements * tile.stages, advice.alignment_bytes(candidate))};
    if (tile.stages > 1) {
        lines.push_back(fmt::format(
            "constexpr int {}_stage_elements = {};  // add stage times this to the index", name,
            stage_elements));
    }
    if (advice.parts_copied_sectors(candidate)) {
        lines.emplace_back(
            "// CAUTION: cp.async.cg fetches a sector twice where this layout separates its "
            "halves.");
    }
    if (const int width = advice.width_kept_only_as_described(candidate); width > 0) {
        lines.push_back(fmt::format(
            "// CAUTION: accesses of {} B stay whole and aligned only where you described them.",
            width));
        lines.emplace_back("// If other warps make them elsewhere in the tile, add their steps.");
    }
    append(lines, function_lines(tile, layout, name));
    if (!layout.cute.empty()) {
        lines.push_back("// CuTe: " + layout.cute);
    }
    if (layout.tma && (advice.task.tma_only || layout.tma->swizzle_bytes > 0)) {
        append(lines, tma_lines(advice, *layout.tma));
    }
    return lines;
}

}  // namespace gpuprobe
