#include "advise/tile_fields.hpp"

#include <algorithm>

#include "gpuprobe/parameters.hpp"
#include "gpuprobe/values.hpp"
#include "model/c_words.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t most_definitions = 256;

void require_free_name(const std::string& name, const Variables& variables) {
    if (!is_c_name(name)) {
        throw bad_input(in_quotes(name) + " is not a name as C writes them");
    }
    // Kernels define these themselves, and then that is what they mean.
    const bool is_usual = name == "tid" || name == "lane" || name == "warp";
    if ((contains(variables, name) && !is_usual) || integer_type_at(name)) {
        throw bad_input(in_quotes(name) + " has a meaning already; call it something else");
    }
}

}  // namespace

TileField field_of(const TileFields& fields, const std::string& name,
                   const std::string& otherwise) {
    const auto found = fields.by_name.find(name);
    if (found != fields.by_name.end()) {
        return found->second;
    }
    if (otherwise.empty()) {
        throw bad_input("\"" + name + "\" is missing").within(fields.place);
    }
    return {otherwise, fields.place};
}

std::int32_t integer_of(const TileField& field, const IntegerDomain& domain,
                        const Definitions& definitions) {
    return read_field(field, [&](const std::string& text) {
        const bool has_names = !definitions.empty() && !names_in(text).empty();
        if (!has_names) {
            parse_number(text);  // whose complaint, unlike the next one's, offers no ranges
        }
        const std::int64_t value =
            has_names ? Expression(text, {}, definitions).at({}) : parse_integer(text);
        require_in_domain(value, domain);
        return static_cast<std::int32_t>(value);
    });
}

std::string word_of(const TileField& field, const Strings& choices) {
    std::string word = canonical(field.text);
    if (!contains(choices, word)) {
        throw bad_input(unknown_name("value", field.text, choices)).within(field.place);
    }
    return word;
}

Bounds bounds_of(const TileFields& fields) {
    const auto bound = [&](const char* name, std::int64_t least) {
        return !fields.by_name.contains(name)
                   ? INT64_MAX
                   : read_field(field_of(fields, name), [&](const std::string& text) {
                         const std::int64_t value = parse_integer(text);
                         require_in_domain(value, {least, std::int64_t{1} << 40});
                         return value;
                     });
    };
    // The plain layout takes two.
    return {bound("max_extra_bytes", 0), bound("max_operations", 2)};
}

Definitions definitions_of(const std::map<std::string, TileField>& fields) {
    if (fields.size() > most_definitions) {
        throw bad_input("they are past the limit of " + counted(most_definitions, "definition"))
            .within(fields.rbegin()->second.place);
    }
    Variables variables = thread_and_step;
    std::ranges::copy_n(row_and_col.begin(), 2, std::ranges::find(variables, ""));
    std::map<std::string, Strings> waiting;  // for those names
    for (const auto& entry : fields) {
        waiting[entry.first] = read_field(entry.second, [&](const std::string& text) {
            require_free_name(entry.first, variables);
            return names_in(text);
        });
    }
    Definitions definitions;
    while (!waiting.empty()) {
        const auto ready = std::ranges::find_if(waiting, [&](const auto& entry) {
            return std::ranges::none_of(
                entry.second, [&](const std::string& name) { return waiting.contains(name); });
        });
        if (ready == waiting.end()) {
            throw bad_input("it rests on a name that is defined by itself")
                .within(fields.at(waiting.begin()->first).place);
        }
        definitions[ready->first] =
            read_field(fields.at(ready->first), [&](const std::string& text) {
                return as_operand(Expression(text, variables, definitions).plain_text());
            });
        waiting.erase(ready);
    }
    return definitions;
}

}  // namespace gpuprobe
