#include "advise/traced/edits.hpp"

#include <fmt/format.h>

#include <set>

#include "gpuprobe/parameters.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"
#include "model/c_words.hpp"

namespace gpuprobe {
namespace {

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
    return fmt::format("const auto {} = []({}) {{ {} }};", name,
                       rank > 1 ? "unsigned row, unsigned col" : "unsigned i",
                       join(statements, " "));
}

/// `a[s][r][c]` becomes `a[a_index((s) * ROWS + (r), c)]`.
void add_call(const Use& use, const std::string& function, const Strings& sizes, Rewrite& rewrite) {
    const std::size_t line = use.line;
    const auto& brackets = use.mention->brackets;
    const std::size_t rank = std::max<std::size_t>(sizes.size(), 1);
    rewrite.replacements.push_back(
        {line, brackets[0].first + 1, 0,
         function + "(" + std::string(std::max<std::size_t>(rank, 2) - 2, '(')});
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
            fmt::format("static_assert({} == {}{}, \"the index of {} is for this shape\");",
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

/// One that the function does not have yet.
std::string index_name(const Declaration& declaration, const KernelSource& source) {
    const auto is_taken = [&](const std::string& name) {
        return std::ranges::any_of(source.lines, [&](const CodeLine& line) {
            return std::ranges::count(line.mentions, name, &Mention::name) > 0;
        });
    };
    std::string name = declaration.declarator.name + "_index";
    for (int number = 2; is_taken(name); ++number) {
        name = fmt::format("{}_index{}", declaration.declarator.name, number);
    }
    return name;
}

/// Those that no edit can follow, and traced ones that do not name the array.
std::vector<std::size_t> lines_by_hand(const SharedArray& array, const ArrayUses& uses,
                                       bool only_pads, const KernelSource& source) {
    std::set<std::size_t> lines;
    for (const Use& use : uses.all) {
        const bool passes_pitch =
            source.lines[use.line].code.find("_matrix_sync") != std::string::npos;
        if (use.reach > (only_pads ? Exposure::row : Exposure::one_access) || passes_pitch) {
            lines.insert(use.line);
        }
    }
    const bool has_only_elements = std::ranges::all_of(
        uses.all, [](const Use& use) { return use.reach == Exposure::element; });
    for (const TracedInstruction* one :
         has_only_elements ? array.instructions : std::vector<const TracedInstruction*>{}) {
        const CodeLine* line = source.line_at(one->place);
        const auto place =
            static_cast<std::size_t>(line != nullptr ? line - source.lines.data() : -1);
        // A statement's instructions may be put down to its next line.
        const auto is_near = [&](const Use& use) {
            return use.line == place ||
                   (use.line + 1 == place && !trim(source.lines[use.line].code).ends_with(';'));
        };
        if (place > array.declaration->line && place < array.declaration->end_line &&
            std::ranges::none_of(uses.all, is_near)) {
            lines.insert(place);
        }
    }
    return {lines.begin(), lines.end()};
}

}  // namespace

bool is_rewritable(const SharedArray& array, const ArrayShape& shape) {
    if (array.declaration == nullptr) {
        return false;
    }
    const Declaration& declared = *array.declaration;
    const Tile& tile = shape.tile;
    const bool has_size =
        declared.sizes.empty() || declared.elements() * tile.element_bytes == shape.bytes;
    const bool has_rows =
        declared.rank() == 1 ||
        (!tile.is_flat && (declared.sizes.empty() || declared.sizes.back() == shape.pitch));
    // The size of a type that is not known is only as sure as the array's whole size.
    const bool has_element = declared.element_bytes == tile.element_bytes ||
                             (declared.element_bytes == 0 &&
                              (!declared.sizes.empty() || shape.element_origin == Origin::flags));
    const bool starts_there = declared.kind == Declaration::Kind::buffer
                                  ? shape.starts_its_room && declared.rank() == 1
                                  : declared.kind != Declaration::Kind::other_pointer;
    return !declared.is_outer && array.has_name_alone && starts_there && has_element && has_size &&
           has_rows && shape.offsets.empty();
}

bool is_declared_in_rows(const SharedArray& array, const ArrayShape& shape) {
    return is_rewritable(array, shape) && array.declaration->rank() > 1;
}

Rewrite rewrite_for(const SharedArray& array, const ArrayShape& shape, const Cure& cure,
                    const ArrayUses& uses, const KernelSource& source) {
    Rewrite rewrite;
    const bool only_pads = cure.is_padding() && is_declared_in_rows(array, shape);
    if (!is_rewritable(array, shape) || (uses.has_wmma && !only_pads)) {
        return rewrite;
    }
    const Declaration& declaration = *array.declaration;
    const Strings sizes = sizes_of(declaration, source);
    rewrite.by_hand = lines_by_hand(array, uses, only_pads, source);
    if (only_pads) {
        add_padding(declaration, sizes.back(),
                    cure.extra_bytes / shape.tile.rows / shape.tile.element_bytes, rewrite);
        return rewrite;
    }
    const std::string function = index_name(declaration, source);
    if (declaration.kind == Declaration::Kind::array) {
        add_flat_declaration(declaration, sizes, shape, cure, rewrite);
    } else {
        rewrite.additions.emplace_back(
            declaration.line,
            fmt::format("// {} must have {}.", array.name, length_text(shape, cure)));
    }
    rewrite.additions.emplace_back(declaration.line,
                                   lambda_text(function, declaration.rank(), shape, cure));
    for (const Use& use : uses.all) {
        if (use.has_subscripts && use.reach != Exposure::anywhere) {
            add_call(use, function, sizes, rewrite);
        }
        if (reuses_element(array, source.lines[use.line]) &&
            !contains(rewrite.with_reuse, use.line)) {
            rewrite.with_reuse.push_back(use.line);
        }
    }
    return rewrite;
}

std::string length_text(const ArrayShape& shape, const Cure& cure) {
    if (cure.extra_bytes == 0 && !cure.layout.flat_index.empty() &&
        shape.pitch == shape.tile.cols && shape.tile.elements() % shape.tile.bank_period() == 0) {
        return fmt::format("a multiple of {} elements", shape.tile.bank_period());
    }
    return fmt::format(
        "room for {} elements, of which it uses at most the first {} as it is indexed now",
        shape.tile.stage_elements(cure.layout.extra_bytes), shape.bytes / shape.tile.element_bytes);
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
