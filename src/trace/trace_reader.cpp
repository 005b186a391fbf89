#include <algorithm>
#include <cmath>
#include <map>

#include "gpuprobe/error.hpp"
#include "gpuprobe/lanes.hpp"
#include "gpuprobe/rows.hpp"
#include "trace/trace_columns.hpp"
#include "trace/trace_result.hpp"

namespace gpuprobe {
namespace {

/// Sums of a million such counts still fit.
std::int64_t whole_count(double value, const std::string& name) {
    constexpr double most = 0x1p42;
    if (value < 0 || value > most || value != std::trunc(value)) {
        throw bad_input(name + " must be a whole number from 0, not " + number_text(value));
    }
    return static_cast<std::int64_t>(value);
}

template <class Enum>
Enum word_in(Row row, const Text& field) {
    if (const auto value = from_name<Enum>(row[field])) {
        return *value;
    }
    throw bad_input(unknown_name(field.column.name, row[field], one_of<Enum>().choices));
}

template <class Value>
const Value& value_in(const Finding& finding, const std::string& name) {
    const auto entry = std::ranges::find(finding.values, name, &Values::value_type::first);
    const Value* value =
        entry == finding.values.end() ? nullptr : std::get_if<Value>(&entry->second);
    if (value == nullptr) {
        throw bad_input("a finding " + in_quotes(finding.id) + " lacks its " + name);
    }
    return *value;
}

std::int64_t count_in(const Finding& finding, const std::string& name) {
    return whole_count(value_in<double>(finding, name), name);
}

TracedKernel kernel_from(const Finding& finding) {
    TracedKernel kernel{
        .symbol = value_in<std::string>(finding, "symbol"),
        .variant = count_in(finding, "variant"),
        .counts = {count_in(finding, "launches"), count_in(finding, "blocks"),
                   count_in(finding, "traced_launches"), count_in(finding, "traced_blocks")},
        .finished_launches = count_in(finding, "finished_launches")};
    for (const auto& [name, value] : finding.values) {
        if (const auto* kinds = std::get_if<std::vector<Record>>(&value);
            name == "unseen" && kinds != nullptr) {
            kernel.unseen = each(*kinds, [](const Record& kind) {
                return value_in<std::string>({"kernel", "", {kind.begin(), kind.end()}}, "kind");
            });
        }
    }
    return kernel;
}

TracedInstruction instruction_in(Row row) {
    namespace column = trace_column;
    const auto count = [&](const Number& field) {
        return whole_count(row[field], field.column.name);
    };
    TracedInstruction one{
        .callee = row[column::callee],
        .offset = count(column::offset),
        .access = {word_in<Space>(row, column::space), word_in<TracedOp>(row, column::op),
                   static_cast<int>(std::min<std::int64_t>(count(column::width), 1024))},
        .source = row[column::source],
        .executions = count(column::executions)};
    if (!row[column::modifier].empty()) {
        one.access.modifier = word_in<Modifier>(row, column::modifier);
    }
    if (!row[column::file].empty()) {
        one.place = {row[column::file], count(column::line)};
    }
    if (!row[column::lanes].empty()) {
        one.worst = parse_patterns(row[column::lanes]).front();
    }
    if (one.access.space == Space::global) {
        one.cost = {count(column::sectors), count(column::ideal_sectors)};
        return one;
    }
    require_instruction(one.access.in_banks());
    one.cost = {count(column::wavefronts), count(column::ideal_wavefronts)};
    const std::string& text = row[column::patterns];
    const Patterns patterns = text.empty() ? Patterns{} : parse_patterns(text);
    const Series& counts = row[column::pattern_counts];
    if (patterns.size() != counts.size()) {
        throw bad_input("it has " + counted(patterns.size(), "pattern") + " and " +
                        counted(counts.size(), "count"));
    }
    for (std::size_t i = 0; i < counts.size(); ++i) {
        if (counts[i] == 0) {
            throw bad_input("pattern_counts has a 0, and a pattern is kept only if it ran");
        }
        one.patterns.emplace_back(patterns[i], whole_count(counts[i], "pattern_counts"));
    }
    return one;
}

/// A value that is lost or of another type gives an empty list.
template <class Stored>
Stored stored_values(const Params& params, const char* name) {
    const Setting* setting = params.find(name);
    const Stored* values = setting != nullptr ? std::get_if<Stored>(&setting->values) : nullptr;
    return values != nullptr ? *values : Stored{};
}

TraceSettings settings_from(const Params& params) {
    const auto limit = [&](const char* name) {
        const auto counts = stored_values<Integers>(params, name);
        return counts.empty() ? no_limit : counts.front();
    };
    const auto globs = stored_values<Strings>(params, "kernel");
    return {globs == Strings{"*"} ? Strings{} : globs, limit("blocks"), limit("launches")};
}

void add_instructions(Table table, std::vector<TracedKernel>& kernels) {
    for (const Column& column : trace_column::all.all) {
        if (const Column* own = table.find(column.name);
            own == nullptr || own->type != column.type) {
            throw bad_input("the column " + column.name + " is missing, or of the wrong type");
        }
    }
    std::map<std::pair<std::string, double>, TracedKernel*> by_name;
    for (TracedKernel& kernel : kernels) {
        by_name[{kernel.symbol, static_cast<double>(kernel.variant)}] = &kernel;
    }
    for (const Row row : Rows(table)) {
        try {
            const auto kernel =
                by_name.find({row[trace_column::symbol], row[trace_column::variant]});
            if (kernel == by_name.end()) {
                throw bad_input("no finding tells of its kernel");
            }
            kernel->second->instructions.push_back(instruction_in(row));
        } catch (const Error& error) {
            throw error.within("rows[" + std::to_string(row.index()) + "]");
        }
    }
}

}  // namespace

Trace trace_from(const Result& stored) {
    Trace trace;
    trace.command = join(stored_values<Strings>(stored.params, "program"), " ");
    trace.settings = settings_from(stored.params);
    trace.environment = stored.environment;
    Integers promised_rows;
    bool has_end = false;
    for (const Finding& finding : stored.findings) {
        if (finding.id == "kernel") {
            trace.kernels.push_back(kernel_from(finding));
            promised_rows.push_back(count_in(finding, "instructions"));
        } else if (finding.id == "problem") {
            trace.problems.push_back(value_in<std::string>(finding, "message"));
        } else if (finding.id == "program") {
            const auto small = [&](const char* name) {
                return static_cast<int>(std::min<std::int64_t>(count_in(finding, name), 255));
            };
            trace.end = {small("exit_code"), small("signal")};
            has_end = true;
        }
    }
    if (!has_end || trace.kernels.empty()) {
        throw bad_input("it lacks the findings that tell of the program and its kernels");
    }
    add_instructions(stored.table, trace.kernels);
    // A kernel that has lost its wasteful rows must not pass for a clean one.
    for (std::size_t i = 0; i < promised_rows.size(); ++i) {
        if (const TracedKernel& kernel = trace.kernels[i];
            std::ssize(kernel.instructions) != promised_rows[i]) {
            throw bad_input(in_quotes(kernel_title(kernel)) + " has " +
                            counted(kernel.instructions.size(), "row") + ", and was stored with " +
                            count_text(promised_rows[i]));
        }
    }
    rank_kernels(trace.kernels);
    return trace;
}

}  // namespace gpuprobe
