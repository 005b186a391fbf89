#include "advise/traced/declarations.hpp"

#include "gpuprobe/parameters.hpp"
#include "model/c_words.hpp"

namespace gpuprobe {
namespace {

/// From what stands before a declarator, or in a cast.
void set_type(Declaration& declaration, std::string_view code, const Constants& constants) {
    const Strings qualifiers{"__shared__", "__device__", "extern",      "static",
                             "volatile",   "const",      "__restrict__"};
    Strings words;
    std::size_t skipped_to = 0;
    for (const Mention& word : mentions_in(code)) {
        const std::size_t next = code.find_first_not_of(" \t", word.start + word.name.size());
        if (next < code.size() && code[next] == '(') {  // such as alignas(16)
            skipped_to = end_of_brackets(code, next);
        } else if (word.start >= skipped_to && !contains(qualifiers, word.name) &&
                   character_before(code, next + 1) != ':') {
            words.push_back(word.name);
        }
    }
    declaration.type = join(words, " ");
    declaration.element_bytes = size_of_type(constants.type_named(declaration.type));
}

}  // namespace

std::vector<Declaration> shared_declarations(const CodeLine& line, const Constants& constants) {
    const std::string_view code = line.code;
    const std::size_t keyword = code.find("__shared__");
    const std::size_t start = code.find_last_of(";{", keyword) + 1;
    const std::size_t end = code.find(';', keyword);
    std::vector<Declaration> all;
    std::size_t taken_to = start;
    for (const Mention& mention : line.mentions) {
        if (mention.brackets.empty() || mention.start < taken_to || mention.start > end) {
            continue;
        }
        taken_to = mention.brackets.back().second;
        Declaration& one = all.emplace_back(Declaration{.declarator = mention});
        set_type(one, code.substr(start, all.front().declarator.start - start), constants);
        if (code.substr(start, keyword - start + 20).find("extern") != std::string_view::npos ||
            end == std::string_view::npos) {
            one.kind = Declaration::Kind::buffer;
        }
        for (const auto& [opening, closing] : mention.brackets) {
            const std::int64_t size =
                constants.value_of(code.substr(opening + 1, closing - opening - 1)).value_or(0);
            if (size < 1 || size > (1 << 20) / std::max<std::int64_t>(one.elements(), 1)) {
                one.sizes.clear();
                break;
            }
            one.sizes.push_back(size);
        }
    }
    return all;
}

FunctionReader::FunctionReader(std::vector<Declaration> outer, KernelSource& source)
    : source_(&source), own_(std::move(outer)) {
    for (Declaration& one : own_) {
        one.is_outer = true;
        one.line = source.lines.size();
    }
}

void FunctionReader::add(CodeLine line, const Constants& constants) {
    if (line.code.find("__shared__") != std::string::npos) {
        for (Declaration& one : shared_declarations(line, constants)) {
            one.line = source_->lines.size();
            own_.push_back(std::move(one));
        }
    } else if (const std::size_t equals = assignment_in(line.code); equals != std::string::npos) {
        add_assignment(line, equals, constants);
    }
    source_->lines.push_back(std::move(line));
}

void FunctionReader::add_assignment(const CodeLine& line, std::size_t equals,
                                    const Constants& constants) {
    const std::string_view code = line.code;
    const auto right =
        std::ranges::find_if(line.mentions, [&](const Mention& one) { return one.start > equals; });
    if (right == line.mentions.begin()) {
        return;
    }
    const Mention& target = right[-1];
    const auto is_shared = [&](const Mention& one) {
        return std::ranges::any_of(
            own_, [&](const Declaration& known) { return known.declarator.name == one.name; });
    };
    const bool varies = line.mentions.front().name == "for" || right - line.mentions.begin() == 1 ||
                        std::any_of(right, line.mentions.end(), [&](const Mention& one) {
                            return varying_.contains(one.name);
                        });
    if (varies) {
        varying_.insert(target.name);
    }
    const std::size_t star = code.substr(0, target.start).find('*');
    if (star == std::string_view::npos || line.mentions.front().start > star ||
        code.find('[') < equals || std::none_of(right, line.mentions.end(), is_shared)) {
        return;
    }
    const bool is_whole = split(code, ';').size() == 2 && split_arguments(code).size() == 1;
    Declaration& one = own_.emplace_back(Declaration{.kind = varies || !is_whole
                                                                 ? Declaration::Kind::other_pointer
                                                                 : Declaration::Kind::fixed_pointer,
                                                     .declarator = target,
                                                     .line = source_->lines.size()});
    one.has_run_time_offset = std::any_of(right, line.mentions.end(), [&](const Mention& word) {
        const bool is_type =
            character_before(code, word.start) == '<' || size_of_type(word.name) > 0;
        return !is_shared(word) && !is_type && !word.name.ends_with("_cast") &&
               word.name != "sizeof" && !constants.value_of(word.name);
    });
    set_type(one, code.substr(0, star), constants);
    if (const std::size_t cast = code.find('*', equals);
        one.type == "auto" && cast != std::string_view::npos) {
        const std::size_t first = code.find_last_of("<(", cast) + 1;
        set_type(one, code.substr(first, cast - first), constants);
    }
}

void FunctionReader::finish() {
    for (Declaration& one : own_) {
        one.end_line = source_->lines.size();
        source_->declarations.push_back(std::move(one));
    }
}

}  // namespace gpuprobe
