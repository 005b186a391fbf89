#include "advise/traced/uses.hpp"

#include <ranges>

#include "gpuprobe/parameters.hpp"
#include "model/c_words.hpp"

namespace gpuprobe {
namespace {

constexpr int widest_bytes = 16;

bool has_word(std::string_view code, std::initializer_list<const char*> parts) {
    return std::ranges::any_of(
        parts, [&](const char* part) { return code.find(part) != std::string_view::npos; });
}

/// The text on both sides of a mention and its subscripts, without spaces.
struct Surroundings {
    Surroundings(const CodeLine& line, const Mention& use)
        : before(line.code.substr(0, use.start)),
          after(line.code.substr(use.brackets.empty() ? use.start + use.name.size()
                                                      : use.brackets.back().second + 1)) {
        for (std::string* side : {&before, &after}) {
            std::erase_if(*side, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
        }
    }

    /// Takes that off the end of `before`, if it is there.
    bool strip(std::string_view ending) {
        const bool is_there = before.ends_with(ending);
        before.resize(before.size() - (is_there ? ending.size() : 0));
        return is_there;
    }

    std::string strip_name() {
        const auto start =
            std::ranges::find_if_not(std::views::reverse(before), is_name_character).base();
        std::string name(start, before.end());
        before.erase(start, before.end());
        return name;
    }

    std::string before;
    std::string after;
};

/// Of the type that it is cast to and at once accessed as; 0 if it is not. `around` has lost its &.
int cast_bytes(Surroundings around) {
    while (around.after.starts_with(')') && around.strip("(")) {
        around.after.erase(0, 1);
    }
    const bool is_reference = around.strip("&>") || around.strip("&)");
    if (!is_reference && !around.strip("*>") && !around.strip("*)")) {
        return 0;
    }
    std::string type = around.strip_name();
    type.erase(0, type.starts_with("const") ? 5 : 0);
    around.strip("<") ? static_cast<void>(around.strip_name())
                      : static_cast<void>(around.strip("("));
    while (around.after.starts_with(')') && around.strip("(")) {
        around.after.erase(0, 1);
    }
    const bool is_accessed = is_reference || around.after.starts_with("[0]") ||
                             (around.before.ends_with('*') && !around.after.starts_with('['));
    return is_accessed && size_of_type(type) <= widest_bytes ? size_of_type(type) : 0;
}

/// Whether the variable that a line assigns is from then on only a whole argument or operand.
bool is_only_passed_on(std::size_t place, std::size_t end_line, const KernelSource& source) {
    const CodeLine& line = source.lines[place];
    const Strings left = names_in(std::string_view(line.code).substr(0, assignment_in(line.code)));
    if (assignment_in(line.code) == std::string::npos) {
        return true;
    }
    for (const CodeLine& later : std::span(source.lines).subspan(place + 1, end_line - place - 1)) {
        for (const Mention& mention : later.mentions) {
            if (left.empty() || mention.name != left.back()) {
                continue;
            }
            const Surroundings around(later, mention);
            if (!mention.brackets.empty() ||
                !(around.after.starts_with(')') || around.after.starts_with(',') ||
                  around.after.starts_with('.')) ||
                !(around.before.ends_with('(') || around.before.ends_with(','))) {
                return false;
            }
        }
    }
    return true;
}

class UseReader {
  public:
    UseReader(const SharedArray& array, const Declaration& declaration, const KernelSource& source)
        : array_(&array),
          declaration_(&declaration),
          source_(&source),
          // A helper that has only these makes one access for each address.
          has_single_accesses_(std::ranges::any_of(
              array.instructions,
              [](const TracedInstruction* one) { return one->access.op > TracedOp::atomic; })) {}

    /// Its reach, and the bytes that it may access at once.
    [[nodiscard]] std::pair<Exposure, int> read(std::size_t place, const Mention& use) const {
        const CodeLine& line = source_->lines[place];
        const Exposure wider =
            has_row(use) && !is_first_row(line, use) ? Exposure::row : Exposure::anywhere;
        if (use.brackets.size() < declaration_->rank() || has_word(line.code, {"_matrix_sync"})) {
            return {wider, has_word(line.code, {"*)", "*>", "* )", "* >", "_matrix_sync"})
                               ? widest_bytes
                               : 1};
        }
        Surroundings around(line, use);
        const bool is_address = !around.before.ends_with("&&") && around.strip("&");
        if (const int bytes = cast_bytes(around); bytes > 0) {
            return {Exposure::one_access, bytes};
        }
        const bool is_argument = (around.before.ends_with(',') || around.strip("(")) &&
                                 (around.after.starts_with(')') || around.after.starts_with(','));
        const bool is_reference = around.before.ends_with("&>") || around.before.ends_with("&)");
        const std::string caller = is_argument ? around.strip_name() : "";
        if (!is_address && !is_reference) {
            return read_value(line, use, caller);
        }
        if (caller.starts_with("atomic")) {
            return {Exposure::one_access, 1};
        }
        const bool is_moved =
            around.after.find_first_of("+-") == around.after.find_first_not_of(')');
        if (is_argument && has_single_accesses_ && !is_moved &&
            is_only_passed_on(place, declaration_->end_line, *source_)) {
            return {Exposure::one_access, widest_bytes};
        }
        return {wider, is_reference || has_word(around.before, {"*)", "*>"}) ? widest_bytes : 1};
    }

  private:
    /// Of an element with no & before it, which may be an argument of `caller`.
    [[nodiscard]] std::pair<Exposure, int> read_value(const CodeLine& line, const Mention& use,
                                                      const std::string& caller) const {
        if (caller != canonical(caller) && (source_->macros.contains(caller) ||
                                            caller.find_first_of("248") != std::string::npos)) {
            return {Exposure::one_access, widest_bytes};  // such as FLOAT4(...)
        }
        return {is_first_row(line, use) && leaves_first_row(line) ? Exposure::anywhere
                                                                  : Exposure::element,
                1};
    }

    [[nodiscard]] bool has_row(const Mention& use) const {
        return declaration_->rank() > 1 && use.brackets.size() + 1 >= declaration_->rank();
    }

    [[nodiscard]] bool is_first_row(const CodeLine& line, const Mention& use) const {
        return has_row(use) && subscript(line, use, declaration_->rank() - 2) == "0";
    }

    static std::string_view subscript(const CodeLine& line, const Mention& use,
                                      std::size_t dimension) {
        const auto [opening, closing] = use.brackets.at(dimension);
        return trim(std::string_view(line.code).substr(opening + 1, closing - opening - 1));
    }

    /// As `tile[0][tid]` does where it stands for the whole array.
    [[nodiscard]] bool leaves_first_row(const CodeLine& line) const {
        if (declaration_->sizes.size() != 2 ||
            std::ranges::count(line.mentions, array_->name, &Mention::name) > 1) {
            return false;
        }
        const std::int64_t end =
            array_->first_byte +
            declaration_->sizes.back() * std::max(declaration_->element_bytes, word_bytes);
        return std::ranges::any_of(array_->instructions, [&](const TracedInstruction* one) {
            return one->place == line.place &&
                   std::ranges::any_of(one->patterns, [&](const auto& pattern) {
                       return std::ranges::max(pattern.first) >= end;
                   });
        });
    }

    const SharedArray* array_;
    const Declaration* declaration_;
    const KernelSource* source_;
    bool has_single_accesses_;
};

/// `float* b = a + 1024` only says where the next array begins.
bool places_another_array(std::size_t place, const SharedArray& array,
                          const std::vector<SharedArray>& all) {
    return std::ranges::any_of(all, [&](const SharedArray& other) {
        return other.declaration != nullptr && other.declaration != array.declaration &&
               other.declaration->line == place &&
               other.declaration->kind == Declaration::Kind::fixed_pointer;
    });
}

void add_uses(const SharedArray& array, const Declaration& declaration,
              const std::vector<SharedArray>& all, const KernelSource& source, ArrayUses& uses) {
    const UseReader reader(array, declaration, source);
    for (std::size_t place = declaration.line; place < declaration.end_line; ++place) {
        const CodeLine& line = source.lines[place];
        for (const Mention& mention : line.mentions) {
            const auto macro = source.macros.find(mention.name);
            if (macro != source.macros.end() && macro->second.contains(array.name)) {
                uses.all.push_back({place, &mention, Exposure::anywhere});
            } else if (mention.name == array.name &&
                       (place != declaration.line || declaration.is_outer ||
                        mention.start > declaration.declarator.start) &&
                       !places_another_array(place, array, all)) {
                const auto [reach, bytes] = reader.read(place, mention);
                uses.all.push_back(
                    {place, &mention, reach, mention.brackets.size() >= declaration.rank()});
                uses.kept_bytes = std::max(uses.kept_bytes, bytes);
                uses.has_wmma = uses.has_wmma || has_word(line.code, {"_matrix_sync"});
            }
        }
    }
}

}  // namespace

ArrayUses uses_of(const SharedArray& array, const std::vector<SharedArray>& all,
                  const KernelSource& source) {
    ArrayUses uses;
    if (array.declaration != nullptr) {
        add_uses(array, *array.declaration, all, source, uses);
    }
    const auto is_element = [](const Use& use) { return use.reach == Exposure::element; };
    const bool has_only_elements = !uses.all.empty() && std::ranges::all_of(uses.all, is_element);
    for (const TracedInstruction* one : array.instructions) {
        const CodeLine* line = source.line_at(one->place);
        const auto is_there = [&](const Use& use) { return &source.lines[use.line] == line; };
        const bool is_plain =
            has_only_elements || (std::ranges::any_of(uses.all, is_there) &&
                                  std::ranges::all_of(uses.all, [&](const Use& use) {
                                      return !is_there(use) || is_element(use);
                                  }));
        if (is_plain && one->access.op <= TracedOp::store) {
            uses.merged.insert(one);
        } else {
            uses.kept_bytes = std::max(uses.kept_bytes, one->access.width_bytes);
        }
        uses.has_wmma =
            uses.has_wmma || (line != nullptr && has_word(line->code, {"_matrix_sync"}));
    }
    return uses;
}

}  // namespace gpuprobe
