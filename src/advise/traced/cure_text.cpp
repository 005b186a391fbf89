#include <fmt/format.h>

#include "advise/advice_output.hpp"
#include "advise/traced/cure_output.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "trace/wording.hpp"

namespace gpuprobe {
namespace {

std::string origin_text(const ArrayShape& shape) {
    constexpr std::array words{"inferred from the addresses", "as the source declares", "as given"};
    const auto of = [&](Origin origin) { return words.at(static_cast<std::size_t>(origin)); };
    if (shape.element_origin == shape.rows_origin) {
        return of(shape.rows_origin);
    }
    return fmt::format("the element {}, and the {} {}", of(shape.element_origin),
                       shape.tile.is_flat ? "length" : "rows", of(shape.rows_origin));
}

std::string inference_text(const ArrayShape& shape) {
    const bool is_padded = shape.pitch > shape.tile.cols && shape.offsets.empty();
    return fmt::format("The array has {} ({}), and begins at byte {} of shared memory.",
                       shape_text(shape.tile), origin_text(shape), shape.base) +
           (is_padded ? fmt::format(" Its rows are padded to {} already.", shape.pitch) : "") +
           (shape.looks_swizzled
                ? " It looks swizzled already, so any new index goes on top of that."
                : "");
}

std::string growth_text(std::int64_t bytes) {
    if (bytes == 0) {
        return "no extra bytes";
    }
    return counted(std::abs(bytes), "byte") + (bytes > 0 ? " more" : " less");
}

std::string gain_text(const ArrayAdvice& advice, const Cure& cure) {
    const Cost cost = advice.array.cost();
    const std::string name = cure.layout.family == Family::plain ? "no padding" : cure.layout.name;
    return fmt::format(
        "The cure ({}) takes {}{} instead of {}, with {}. {}", name, cure.is_exact ? "" : "about ",
        counted(cure.total(), "wavefront"), count_text(cost.actual), growth_text(cure.extra_bytes),
        cure.reaches_bound
            ? "No bank conflict is left."
            : "That is still " +
                  excess_text(static_cast<double>(cure.total()), static_cast<double>(cost.ideal)) +
                  ", and the search found no better layout within the limits.");
}

std::string lines_text(const std::vector<std::size_t>& lines, const KernelSource& source) {
    return (lines.size() == 1 ? "line " : "lines ") +
           join(each(lines,
                     [&](std::size_t line) {
                         return std::to_string(source.lines[line].place.line);
                     }),
                ", ");
}

/// An SM does an integer operation for two warps in the cycle that a wavefront takes. Empty, unless
/// a much simpler cure gives up fewer cycles than its arithmetic saves.
std::string simpler_cure_text(const ArrayAdvice& advice, const Cure& cure) {
    constexpr int few_operations = 6;
    std::int64_t executions = 0;
    for (const TracedInstruction* one : advice.array.instructions) {
        executions += one->executions;
    }
    const auto cycles = [&](const Cure& one) {
        return one.total() + one.layout.operations * executions / 2;
    };
    const Cure& simpler = *std::ranges::min_element(advice.search.cures, {}, cycles);
    if (cure.layout.operations - simpler.layout.operations < few_operations) {
        return "";
    }
    return fmt::format(
        "Its index takes {} operations, which may cost more time than it saves. Time it against "
        "--max-operations {}, which gives {} with {}.",
        cure.layout.operations, std::max(simpler.layout.operations, 2), simpler.layout.name,
        counted(simpler.total(), "wavefront"));
}

auto sayer(Strings& texts) {
    return [&texts](bool holds, const std::string& text) {
        if (holds) {
            texts.push_back(text);
        }
    };
}

/// What may make the cure less good than it looks.
void add_cautions(const ArrayAdvice& advice, const ArrayShape& shape, const Cure& cure,
                  const KernelSource& source, Strings& texts) {
    const Rewrite& rewrite = advice.rewrite;
    const auto say_if = sayer(texts);
    const auto lean = std::ranges::find_if(advice.search.cures, [&](const Cure& other) {
        return other.total() == cure.total() && other.extra_bytes <= 0;
    });
    if (cure.extra_bytes > 0 && lean != advice.search.cures.end()) {
        texts.push_back("With --max-extra-bytes 0 you get " + lean->layout.name +
                        ", which saves the same number of wavefronts.");
    }
    const std::string simpler = simpler_cure_text(advice, cure);
    say_if(!simpler.empty(), simpler);
    say_if(cure.unmerged_wavefronts > cure.total() && !cure.is_padding(),
           fmt::format("It needs the compiler to go on merging neighbouring accesses; without that "
                       "it takes {}.",
                       counted(cure.unmerged_wavefronts, "wavefront")));
    say_if(!rewrite.with_reuse.empty(),
           "On " + lines_text(rewrite.with_reuse, source) +
               " the compiler reuses an element that it has loaded, and may now load it again; "
               "read it into a variable first.");
    say_if(cure.splits_accesses,
           "The compiler merged neighbouring accesses into wide ones, and this takes some of them "
           "apart.");
    say_if(!cure.keeps_widths_everywhere && !cure.splits_accesses,
           "Wide accesses stay whole and aligned only where they were traced.");
    const auto& all = advice.array.instructions;
    const bool is_wide = std::ranges::any_of(all, [&](const TracedInstruction* one) {
        return one->access.width_bytes > shape.tile.element_bytes;
    });
    say_if(is_wide && !cure.reaches_bound && advice.array.declaration == nullptr,
           "Its wide accesses are kept whole, since without the source they cannot be told from "
           "ones that the compiler merged.");
}

/// What the user must do or know beyond the edits.
void add_directions(const ArrayAdvice& advice, const ArrayShape& shape, const Cure& cure,
                    const KernelSource& source, Strings& texts) {
    const Declaration* declared = advice.array.declaration;
    const Rewrite& rewrite = advice.rewrite;
    const auto say_if = sayer(texts);
    say_if(advice.spared_columns > 0,
           fmt::format("The last {} of each row stayed untouched, and are kept; if they are "
                       "padding, say so with --tile {}x{}.",
                       counted(advice.spared_columns, "element"), shape.tile.rows,
                       shape.pitch - advice.spared_columns));
    say_if(advice.drops_unsure_columns, dropped_columns_text(shape));
    say_if(advice.array.is_named_by_order, "Its name follows from the order of the declarations.");
    say_if(
        declared != nullptr && !advice.is_static(),
        fmt::format(
            "It must have {}{}.", length_text(shape, cure),
            cure.extra_bytes > 0 ? ", so move what follows it and raise the launch's size" : ""));
    say_if(declared != nullptr && declared->is_outer,
           "It is declared outside the kernel, so mind the other kernels that use it.");
    say_if(advice.uses.has_wmma,
           fmt::format("WMMA allows only a longer row: pass {} as the leading dimension.",
                       shape.tile.stage_elements(cure.layout.extra_bytes) / shape.tile.rows));
    say_if(!rewrite.by_hand.empty(),
           "Change " + lines_text(rewrite.by_hand, source) +
               " by hand: a pointer, a macro or a broken line hides which element is meant.");
    say_if(!rewrite.replacements.empty() && rewrite.by_hand.empty() && !advice.left_out.empty(),
           "--patch leaves it out, since " + advice.left_out + ".");
    say_if(advice.array.instructions.front()->place.file.empty(),
           "For your own lines in place of offsets, compile with -lineinfo.");
    if (!rewrite.replacements.empty()) {
        return;
    }
    say_if(
        shape.offsets.empty() && !shape.tile.is_flat,
        fmt::format(
            "The element that is now at row * {} + col goes to the index below, in every access.",
            shape.pitch));
    say_if(!shape.offsets.empty() || shape.tile.is_flat,
           "Pass every access through the index below.");
    say_if(declared != nullptr && advice.is_static() && !declared->is_outer &&
               shape.offsets.empty() && !is_rewritable(advice.array, shape),
           "Its declaration does not match that shape; has it changed since the trace?");
    say_if(shape.rows_origin == Origin::addresses,
           "If the array is larger than what was touched, or has other rows, give --tile or "
           "--elements.");
    say_if(!source.gaps.empty(), "Your own lines are not rewritten, since " +
                                     join(source.gaps, " and ") +
                                     "; --source says where the traced files are.");
}

/// One that is as wide, where the source does not say.
std::string type_text(const ArrayAdvice& advice, int element_bytes) {
    if (const Declaration* declared = advice.array.declaration;
        declared != nullptr && declared->element_bytes == element_bytes) {
        return declared->type;
    }
    const std::map<int, const char*> usual{{1, "char"},   {2, "half"},    {4, "float"},
                                           {8, "float2"}, {12, "float3"}, {16, "float4"}};
    return usual.contains(element_bytes) ? usual.at(element_bytes) : "Element";
}

}  // namespace

std::string dropped_columns_text(const ArrayShape& shape) {
    return fmt::format(
        "The last {} of each row are taken for padding, since the sampled blocks left them "
        "untouched; no other block may use them.",
        counted(shape.pitch - shape.tile.cols, "element"));
}

std::string array_title(const ArrayAdvice& advice) {
    return advice.array.name.empty() ? fmt::format("array {}", advice.number) : advice.array.name;
}

Strings array_texts(const ArrayAdvice& advice, const KernelAdvice& owner) {
    Strings texts;
    if (advice.shape) {
        texts.push_back(inference_text(*advice.shape));
    }
    if (const Cure* cure = advice.cure(); cure != nullptr && advice.shape) {
        texts.push_back(gain_text(advice, *cure));
        add_cautions(advice, *advice.shape, *cure, owner.source, texts);
        add_directions(advice, *advice.shape, *cure, owner.source, texts);
    } else if (advice.status == ArrayStatus::clean) {
        texts.emplace_back("It has no bank conflicts, so nothing can be gained.");
    } else {
        texts.push_back((advice.status == ArrayStatus::no_gain
                             ? "Nothing can be gained by a layout: "
                             : "gpuprobe cannot tell what would help: ") +
                        advice.reason + ".");
    }
    return texts;
}

Lines cure_code(const ArrayAdvice& advice, const std::string& name) {
    const Cure* cure = advice.cure();
    if (cure == nullptr || !advice.shape) {
        return {};
    }
    const Tile& tile = advice.shape->tile;
    const std::string own =
        advice.array.name.empty() ? fmt::format("array{}", advice.number) : advice.array.name;
    Lines lines = function_lines(tile, cure->layout, name.empty() ? own : name);
    const std::int32_t elements = tile.stage_elements(cure->layout.extra_bytes);
    // A dynamic array keeps its declaration.
    const bool is_dynamic = advice.array.declaration != nullptr && !advice.is_static();
    lines.insert(lines.begin(),
                 !name.empty() || is_dynamic
                     ? sizes_line(name.empty() ? own : name, elements, cure->alignment_bytes)
                     : fmt::format("__shared__ __align__({}) {} {}[{}];", cure->alignment_bytes,
                                   type_text(advice, tile.element_bytes), own, elements));
    return lines;
}

std::vector<AccessLine> access_lines_of(const ArrayAdvice& advice) {
    std::map<std::pair<SourceLine, std::string>, AccessLine> lines;
    const auto& all = advice.array.instructions;
    for (std::size_t i = 0; i < all.size(); ++i) {
        AccessLine& line =
            lines.try_emplace({all[i]->place, access_name(all[i]->access)}, AccessLine{all[i]})
                .first->second;
        ++line.instructions;
        line.wavefronts += all[i]->cost.actual;
        line.predicted_wavefronts +=
            advice.cure() != nullptr ? advice.cure()->wavefronts[i] : all[i]->cost.actual;
    }
    return each(lines, [](const auto& entry) { return entry.second; });
}

}  // namespace gpuprobe
