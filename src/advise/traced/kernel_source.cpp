#include "advise/traced/kernel_source.hpp"

#include <numeric>
#include <set>

#include "advise/traced/constants.hpp"
#include "advise/traced/declarations.hpp"
#include "formats/files.hpp"
#include "gpuprobe/text.hpp"
#include "trace/collect/kernel_names.hpp"

namespace gpuprobe {
namespace {

/// Longer lines are generated, and take long to search.
constexpr std::size_t longest_code_line = 2000;

struct Function {
    std::int64_t first_line = 0;
    std::int64_t last_line = 0;
    std::string_view head;
};

/// Those of device code that hold one of the lines.
std::vector<Function> functions_with(std::string_view code, const std::set<std::int64_t>& lines) {
    std::vector<Function> functions;
    std::int64_t line = 1;
    std::size_t counted_to = 0;
    const auto line_of = [&](std::size_t place) {
        line += std::ranges::count(code.substr(counted_to, place - counted_to), '\n');
        counted_to = place;
        return line;
    };
    for (std::size_t at = code.find("__"); at < code.size(); at = code.find("__", at)) {
        if (!code.substr(at).starts_with("__global__") &&
            !code.substr(at).starts_with("__device__")) {
            at += 2;
            continue;
        }
        const std::size_t body = code.find_first_of("{;", at);
        const std::size_t end =
            body < code.size() && code[body] == '{' ? end_of_brackets(code, body) : body;
        if (end < body + 1 || end > code.size()) {
            at = end;
            continue;
        }
        const std::size_t head = code.find_last_of(";{}", at) + 1;
        const Function function{line_of(at), line_of(end), code.substr(head, body - head)};
        if (const auto next = lines.lower_bound(function.first_line);
            next != lines.end() && *next <= function.last_line) {
            functions.push_back(function);
        }
        at = end;
    }
    return functions;
}

struct SourceFile {
    std::string_view traced_name;
    std::string_view path;
    std::string_view text;
    std::string_view code;
};

CodeLine code_line(const SourceFile& file, std::int64_t number, std::string_view text,
                   std::string_view code) {
    CodeLine line;
    line.place.file = file.traced_name;
    line.place.line = number;
    line.path = file.path;
    line.text = text;
    line.code = code;
    line.mentions = mentions_in(code);
    return line;
}

void add_macros(const std::vector<std::string_view>& codes, KernelSource& source) {
    std::set<std::string>* names = nullptr;
    for (const std::string_view code : codes) {
        if (names == nullptr && !trim(code).starts_with('#')) {
            continue;
        }
        const std::vector<Mention> words = mentions_in(code);
        if (names == nullptr && words.size() > 1 && words[0].name == "define") {
            names = &source.macros[words[1].name];
        }
        if (names != nullptr) {
            std::ranges::transform(words, std::inserter(*names, names->end()), &Mention::name);
        }
        names = trim(code).ends_with('\\') ? names : nullptr;
    }
}

void add_file(const TracedKernel& kernel, const SourceFile& file,
              const std::set<std::int64_t>& traced, KernelSource& source) {
    const std::vector<std::string_view> texts = split(file.text, '\n');
    std::vector<std::string_view> codes = split(file.code, '\n');
    std::ranges::replace_if(
        codes, [](std::string_view one) { return one.size() > longest_code_line; }, "");
    const auto line_at = [&](std::int64_t number) {
        return code_line(file, number, texts[number - 1], codes[number - 1]);
    };
    add_macros(codes, source);
    Constants constants;
    std::int64_t next = 1;
    std::int64_t depth = 0;  // of other functions, but not of namespaces
    std::vector<Declaration> outer;
    for (const Function& function : functions_with(file.code, traced)) {
        for (; next < function.first_line; ++next) {
            const std::string_view code = codes[next - 1];
            constants.read(code);
            if (depth <= 0 && code.find("__shared__") != std::string_view::npos) {
                std::ranges::move(shared_declarations(line_at(next), constants),
                                  std::back_inserter(outer));
            }
            const bool opens_namespace =
                depth <= 0 && (code.find("namespace") != std::string_view::npos ||
                               code.find("extern") != std::string_view::npos);
            depth = std::max<std::int64_t>(
                depth + (opens_namespace ? 0 : std::ranges::count(code, '{')) -
                    std::ranges::count(code, '}'),
                0);
        }
        constants.bind_template(function.head,
                                function.head.find("__global__") != std::string_view::npos
                                    ? short_kernel_name(kernel.symbol)
                                    : "");
        FunctionReader reader(outer, source);
        for (; next <= function.last_line; ++next) {
            constants.read(codes[next - 1]);
            reader.add(line_at(next), constants);
        }
        reader.finish();
        constants.bind_template("", "");
    }
}

}  // namespace

std::int64_t Declaration::elements() const {
    return sizes.empty()
               ? 0
               : std::reduce(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies{});
}

const CodeLine* KernelSource::line_at(const SourceLine& place) const {
    const auto found = std::ranges::find_if(lines, [&](const CodeLine& one) {
        return one.place.line == place.line && one.place.file == place.file;
    });
    return found == lines.end() ? nullptr : &*found;
}

std::string SourceFiles::path_of(const std::string& traced) const {
    const fs::path name = fs::path(traced).filename();
    std::error_code unknown;
    if (!moved_.empty() && fs::is_regular_file(moved_ / name, unknown)) {
        return moved_ / name;
    }
    return fs::path(moved_).filename() == name ? moved_ : traced;
}

KernelSource SourceFiles::source_of(const TracedKernel& kernel) {
    std::map<std::string, std::map<std::int64_t, std::string>> traced;
    for (const TracedInstruction& one : kernel.instructions) {
        if (!one.place.file.empty()) {
            traced[one.place.file][one.place.line] = one.source;
        }
    }
    KernelSource source;
    for (const auto& [name, lines] : traced) {
        const std::string path = path_of(name);
        const auto [known, is_new] = texts_.try_emplace(path);
        if (is_new) {
            known->second = source_file_text(path);
        }
        const std::string& text = known->second;
        const std::vector<std::string_view> texts = split(text, '\n');
        std::set<std::int64_t> numbers;
        bool is_same = !text.empty();
        for (const auto& [number, line] : lines) {
            numbers.insert(number);
            is_same = is_same && number >= 1 && number <= std::ssize(texts) &&
                      (line.empty() || line == source_line_text(texts[number - 1]));
        }
        if (is_same) {
            add_file(kernel, {name, path, text, code_only(text)}, numbers, source);
        } else {
            source.gaps.push_back(
                fs::path(name).filename().string() +
                (text.empty() ? " was not found" : " has changed since the trace"));
        }
        for (const auto& [number, line] : lines) {
            if (source.line_at({name, number}) == nullptr) {
                source.lines.push_back(
                    code_line({name, "", "", ""}, number, line, code_only(line)));
            }
        }
    }
    return source;
}

}  // namespace gpuprobe
