#include "advise/traced/edits.hpp"

#include <fmt/format.h>

#include <set>

#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"
#include "model/c_words.hpp"

namespace gpuprobe {
namespace {

using Use = std::pair<std::size_t, const Mention*>;  // on that line

std::vector<Use> uses_of(const Declaration& declaration, const KernelSource& source) {
    std::vector<Use> uses;
    for (std::size_t line = declaration.line; line < declaration.end_line; ++line) {
        for (const Mention& mention : source.lines[line].mentions) {
            if (mention.name == declaration.declarator.name &&
                (line != declaration.line || mention.start > declaration.declarator.start)) {
                uses.emplace_back(line, &mention);
            }
        }
    }
    return uses;
}

std::size_t rank_of(const Declaration& declaration) {
    return std::max<std::size_t>(declaration.declarator.brackets.size(), 1);
}

/// After an &, or alone in a cast or a macro such as FLOAT4(...), it may stand for more than
/// itself.
bool may_be_address(const CodeLine& line, const Mention& use) {
    const std::string_view before = trim(std::string_view(line.code).substr(0, use.start));
    if (!before.ends_with('(')) {
        return (before.ends_with('&') && !before.ends_with("&&")) || before.ends_with("&)");
    }
    const std::vector<Mention> earlier = mentions_in(before);
    const char caller = character_before(before, before.size() - 1);
    const bool casts =
        (caller == '>' || caller == ')') && character_before(before, before.rfind(caller)) == '&';
    return caller == '&' || casts ||
           (is_name_character(caller) && !earlier.empty() &&
            earlier.back().name != canonical(earlier.back().name));
}

Strings sizes_of(const Declaration& declaration, const KernelSource& source) {
    return each(declaration.declarator.brackets, [&](const auto& pair) {
        return std::string(trim(source.lines[declaration.line].code.substr(
            pair.first + 1, pair.second - pair.first - 1)));
    });
}

/// It takes the subscripts as the kernel has them now.
std::string lambda_text(const std::string& name, std::size_t rank, const ArrayShape& shape,
                        const Cure& cure) {
    const std::string last = rank > 1 ? "col" : "i";
    Strings statements;
    const bool stays_flat =
        rank == 1 && shape.pitch == shape.tile.cols && !cure.layout.flat_index.empty();
    std::string index = stays_flat ? cure.layout.flat_index : cure.layout.index;
    // The compiler merges neighbouring accesses only if it sees that they stay neighbours. nvcc
    // sees it after a subtraction, and not after a mask.
    if (cure.merged_elements > 1 && cure.keeps_widths_everywhere && !cure.splits_accesses &&
        shape.pitch % cure.merged_elements == 0) {
        statements.push_back(fmt::format("const unsigned within = {0} & {1}; {0} -= within;", last,
                                         cure.merged_elements - 1));
        index = "(" + index + ") + within";
    }
    if (rank == 1 && !stays_flat && !shape.tile.is_flat) {
        statements.push_back(
            fmt::format("const unsigned row = i / {0}, col = i % {0};", shape.pitch));
    }
    statements.push_back("return " + index + ";");
    return fmt::format("const auto {}_index = []({}) {{ {} }};", name,
                       rank > 1 ? "unsigned row, unsigned col" : "unsigned i",
                       join(statements, " "));
}

/// `a[s][r][c]` becomes `a[a_index((s) * ROWS + (r), c)]`.
void add_call(const Use& use, const Strings& sizes, Rewrite& rewrite) {
    const auto& [line, mention] = use;
    const auto& brackets = mention->brackets;
    const std::size_t rank = std::max<std::size_t>(sizes.size(), 1);
    rewrite.replacements.push_back(
        {line, brackets[0].first + 1, 0,
         mention->name + "_index(" + std::string(std::max<std::size_t>(rank, 2) - 2, '(')});
    for (std::size_t next = 1; next < rank; ++next) {
        const std::size_t start = brackets[next - 1].second;
        const std::string closing(
            std::min<std::size_t>(next + 1 < rank ? next : static_cast<std::size_t>(rank > 2), 2),
            ')');
        rewrite.replacements.push_back(
            {line, start, brackets[next].first + 1 - start,
             closing + (next + 1 < rank ? " * " + as_operand(sizes[next]) + " + (" : ", ")});
    }
    rewrite.replacements.push_back({line, brackets[rank - 1].second, 0, ")"});
}

void add_padding(const Declaration& declaration, const std::string& size, std::int64_t more,
                 Rewrite& rewrite) {
    const auto [opening, closing] = declaration.declarator.brackets.back();
    const bool binds_loosely = size.find_first_of("<>&|^?") != std::string::npos;
    const std::optional<int> number = size.starts_with('0') ? std::nullopt : parse_count(size);
    rewrite.replacements.push_back(
        {declaration.line, opening + 1, closing - opening - 1,
         number ? std::to_string(*number + more)
                : fmt::format("{} {} {}", binds_loosely ? as_operand(size) : size,
                              more < 0 ? '-' : '+', std::abs(more))});
}

/// An index is made for one shape, so another value of a macro or a template's argument must not
/// compile.
void add_flat_declaration(const Declaration& declaration, const Strings& sizes,
                          const ArrayShape& shape, const Cure& cure, Rewrite& rewrite) {
    const auto& brackets = declaration.declarator.brackets;
    const std::int64_t elements = shape.bytes / shape.tile.element_bytes;
    if (sizes.size() > 1 || cure.extra_bytes != 0) {
        rewrite.replacements.push_back(
            {declaration.line, brackets.front().first + 1,
             brackets.back().second - brackets.front().first - 1,
             std::to_string(elements + cure.extra_bytes / shape.tile.element_bytes)});
    }
    if (!names_in(join(sizes, " ")).empty()) {
        const std::string rows =
            sizes.size() > 1 ? fmt::format(" && {} == {}", as_operand(sizes.back()), shape.pitch)
                             : "";
        rewrite.additions.emplace_back(
            declaration.line,
            fmt::format("static_assert({} == {}{}, \"{}_index is for this shape\");",
                        join(each(sizes, as_operand), " * "), elements, rows,
                        declaration.declarator.name));
    }
}

/// Whether it stores with += or its kin, and the compiler had the old value already.
bool reuses_element(const SharedArray& array, const CodeLine& line) {
    const auto has = [&](TracedOp op) {
        return std::ranges::any_of(array.instructions, [&](const TracedInstruction* one) {
            return one->place == line.place && one->access.op == op;
        });
    };
    const std::size_t equals = assignment_in(line.code);
    return equals != std::string::npos &&
           std::string_view("+-*/%&|^").find(line.code[equals - 1]) != std::string_view::npos &&
           has(TracedOp::store) && !has(TracedOp::load);
}

bool bears_out(const Declaration& declaration, const ArrayShape& shape) {
    const Tile& tile = shape.tile;
    const bool has_size =
        declaration.sizes.empty() || declaration.elements() * tile.element_bytes == shape.bytes;
    const bool has_rows =
        rank_of(declaration) == 1 ||
        (!tile.is_flat && (declaration.sizes.empty() || declaration.sizes.back() == shape.pitch));
    // The size of a type that is not known is only as sure as the array's whole size.
    const bool has_element =
        declaration.element_bytes == tile.element_bytes ||
        (declaration.element_bytes == 0 &&
         (!declaration.sizes.empty() || shape.element_origin == Origin::flags));
    return (declaration.kind == Declaration::Kind::array ||
            declaration.kind == Declaration::Kind::fixed_pointer) &&
           has_element && has_size && has_rows && shape.offsets.empty();
}

}  // namespace

bool has_plain_uses(const SharedArray& array, const KernelSource& source) {
    const Declaration* declaration = array.declaration;
    return declaration != nullptr &&
           std::ranges::all_of(uses_of(*declaration, source), [&](const Use& use) {
               return use.second->brackets.size() >= rank_of(*declaration) &&
                      !may_be_address(source.lines[use.first], *use.second);
           });
}

bool is_declared_in_rows(const SharedArray& array, const ArrayShape& shape) {
    return array.declaration != nullptr && rank_of(*array.declaration) > 1 &&
           bears_out(*array.declaration, shape);
}

Rewrite rewrite_for(const SharedArray& array, const ArrayShape& shape, const Cure& cure,
                    const KernelSource& source) {
    Rewrite rewrite;
    if (array.declaration == nullptr || !bears_out(*array.declaration, shape)) {
        return rewrite;
    }
    const Declaration& declaration = *array.declaration;
    const Strings sizes = sizes_of(declaration, source);
    const bool only_pads = cure.is_padding() && sizes.size() > 1;
    if (only_pads) {
        add_padding(declaration, sizes.back(),
                    cure.extra_bytes / shape.tile.rows / shape.tile.element_bytes, rewrite);
    } else {
        if (declaration.kind == Declaration::Kind::array) {
            add_flat_declaration(declaration, sizes, shape, cure, rewrite);
        }
        rewrite.additions.emplace_back(declaration.line,
                                       lambda_text(array.name, rank_of(declaration), shape, cure));
    }
    std::set<std::size_t> named;
    std::set<std::size_t> by_hand;
    std::set<std::size_t> with_addresses;
    for (const Use& use : uses_of(declaration, source)) {
        const CodeLine& line = source.lines[use.first];
        named.insert(use.first);
        // WMMA takes the length of a row beside the address.
        if (use.second->brackets.size() < rank_of(declaration) ||
            line.code.find("_matrix_sync") != std::string::npos) {
            by_hand.insert(use.first);
            continue;
        }
        if (may_be_address(line, *use.second)) {
            with_addresses.insert(use.first);
        }
        if (!only_pads) {
            add_call(use, sizes, rewrite);
        }
    }
    // Through a macro or a pointer.
    for (const TracedInstruction* one : array.instructions) {
        const CodeLine* line = source.line_at(one->place);
        const auto place =
            static_cast<std::size_t>(line != nullptr ? line - source.lines.data() : -1);
        if (place > declaration.line && place < declaration.end_line && !named.contains(place) &&
            with_addresses.empty()) {
            by_hand.insert(place);
        }
    }
    for (const std::size_t line : only_pads ? std::set<std::size_t>{} : named) {
        if (reuses_element(array, source.lines[line])) {
            rewrite.with_reuse.push_back(line);
        }
    }
    rewrite.by_hand.assign(by_hand.begin(), by_hand.end());
    rewrite.with_addresses.assign(with_addresses.begin(), with_addresses.end());
    return rewrite;
}

std::vector<Edit> edits_of(const std::vector<const Rewrite*>& rewrites,
                           const KernelSource& source) {
    std::map<std::size_t, Edit> edits;
    const auto edit_at = [&](std::size_t line) -> Edit& {
        return edits.try_emplace(line, Edit{&source.lines[line], {source.lines[line].text}})
            .first->second;
    };
    std::vector<Replacement> replacements;
    for (const Rewrite* rewrite : rewrites) {
        replacements.insert(replacements.end(), rewrite->replacements.begin(),
                            rewrite->replacements.end());
        for (const auto& [line, text] : rewrite->additions) {
            const std::string& own = source.lines[line].text;
            edit_at(line).after.push_back(own.substr(0, own.find_first_not_of(" \t")) + text +
                                          (own.ends_with('\r') ? "\r" : ""));
        }
    }
    // From the right, so that the places of the others hold.
    std::ranges::stable_sort(replacements, std::greater{}, &Replacement::start);
    for (const Replacement& one : replacements) {
        edit_at(one.line).after.front().replace(one.start, one.length, one.text);
    }
    return each(edits, [](const auto& entry) { return entry.second; });
}

}  // namespace gpuprobe
