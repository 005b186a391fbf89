#include "gpuprobe/plan.hpp"
#include "gpuprobe/snippet.hpp"
#include "snippet/compile/machine_code.hpp"
#include "snippet/loop_source.hpp"
#include "snippet/user_probes.hpp"

namespace gpuprobe::snippet {
namespace {

constexpr std::size_t most_snippet_bytes = 16 << 10;
/// The code of more snippets than these is left to the table.
constexpr std::size_t most_explained = 4;

const ListParam<std::string> ptx("ptx", "snippets of PTX, in which %0 is the chained value",
                                 TextDomain{}, unless_given("none"), Part::sampling);
const ListParam<std::string> cuda("cuda", "snippets of CUDA C++, in which x is the chained value",
                                  TextDomain{}, unless_given("none"), Part::sampling);
const ListParam<std::string> types("type", "TYPE for all operands, or OPERAND=TYPE", TextDomain{},
                                   unless_given("the opcode's, or float"), Part::experiment);
const ListParam<std::string> values("value", "VALUE of the chained operand, or OPERAND=VALUE",
                                    TextDomain{}, unless_given("ones that keep most chains finite"),
                                    Part::experiment);
const PlannedAxis<std::string> snippet_text("snippet", "", "what the chain repeats");

void plan_snippets(Plan& plan) {
    Strings all;
    for (const auto* language : {&ptx, &cuda}) {
        for (const std::string& one : texts_of(plan.params, *language)) {
            refuse_if(one.size() > most_snippet_bytes, "{} is past the limit of {} for a snippet",
                      in_quotes(one), size_text(most_snippet_bytes));
            place_in(all, one);
            refuse_if(all.size() > most_variants, "the snippets are past the limit of {}",
                      count_text(most_variants));
        }
    }
    refuse_if(all.empty(), "give a snippet, as in: gpuprobe time --ptx 'add.f32 %0, %0, %1'");
    for (const auto& [operand, name] : by_operand(texts_of(plan.params, types))) {
        type_named(name);
    }
    by_operand(texts_of(plan.params, values));
    plan.set(snippet_text, all);
}

Experiment experiment_of(const Params& params) {
    const auto snippet_of = [&params](Row row) {
        return Snippet{
            contains(texts_of(params, ptx), row[snippet_text]) ? Language::ptx : Language::cuda,
            row[snippet_text], texts_of(params, types), texts_of(params, values),
            texts_of(params, compiler_options)};
    };
    return {snippet_of, true, params[launch_timeout]};
}

std::string quoted_snippet(Row row) {
    return in_quotes(row[snippet_text]);
}

void explain_code(Analysis& analysis, Row row) {
    const auto if_so = [&](bool is_so) { return is_so ? row : Row{}; };
    const std::string name = quoted_snippet(row);
    analysis.note(
        if_so(row[instructions] > 0 && analysis.rows.size() <= most_explained), "code",
        {snippet_text, instructions, code_bytes}, "{} compiles to {} instruction{} ({} bytes){}.",
        name, number_text(row[instructions], 1), row.text(instructions, 1) == "1" ? "" : "s",
        number_text(row[code_bytes], 0),
        row[sass].empty() ? "; with nvdisasm installed, the SASS is shown too"
                          : ": " + (row[instructions] < 2.5 ? row[sass] : row[compiled_to]));
    analysis.note(
        if_so(row[alternating_latency] > 0), "alternates", {snippet_text, alternating_latency},
        "Left to itself, the compiler sends {} to two pipes in turn{}. The rate is of "
        "both pipes, and a chain that changes between them takes {} cycles an operation.",
        name, row[alternating_sass].empty() ? "" : " (" + opcodes_in(row[alternating_sass]) + ")",
        row.text(alternating_latency, 2));
    analysis.note(if_so(row[hoisted] > 0), "hoisted", {snippet_text, hoisted},
                  "{} has {} more that {} not depend on the chained value. The compiler runs such "
                  "code once, before the loop, so the figures leave it out.",
                  name, counted(std::lround(std::fmax(row[hoisted], 0)), "instruction"),
                  row[hoisted] > 1 ? "do" : "does");
    analysis.note(if_so(row[added] >= 0.2 * std::max(row[instructions], 1.0) && row[branches] == 0),
                  "added", {snippet_text, added},
                  "Of the instructions of {}, {} only {} a value or turn the result into the next "
                  "operand. The figures include that.",
                  name, row.text(added, 2), row[added] == 1 ? "serves to move" : "serve to move");
    analysis.note(if_so(row[rate * latency / rate_chains] > 0.85 * most_loop_threads),
                  "latency_bound", {snippet_text, rate_chains},
                  "The rate of {} is what {:.0f} chains on an SM give at that latency, so more "
                  "independent work could raise it.",
                  name, rate_chains * most_loop_threads);
    analysis.note(if_so(!row[runs_to].empty()), "values", {snippet_text, runs_to},
                  "The value of {} runs to {}. {} --value sets other operands.", name,
                  row[runs_to] == "subnormal" ? "a subnormal number" : row[runs_to],
                  row[branches] > 0
                      ? "Its code has branches, so the figures may hold only for that value;"
                      : "Its code has no branches, so its timing should not depend on that;");
}

void analyse_users_snippets(Analysis& analysis) {
    analyse_snippets(analysis, "snippet");
    explain_missing_rows(analysis, "snippet", larger(latency, rate), quoted_snippet);
    for (const Row row : analysis.rows) {
        explain_code(analysis, row);
    }
}

const Probe& registered_snippets = register_probe({
    .name = "snippet",
    .family = "time",
    .question = "How long does this snippet take, and how many of it can an SM finish in a cycle?",
    .reading = "The latency is what a dependent operation waits, and the rate is what a full SM "
               "reaches with it. A figure is null, with a reason, where the compiled loop is not "
               "the snippet repeated.",
    .columns = {snippet_text, snippet_columns},
    .parameters = {ptx, cuda, types, values, compiler_options, launch_timeout},
    .takes_code = true,
    .plan = plan_snippets,
    .measure = [](Bench& bench) { measure_snippets(experiment_of(bench.params), bench); },
    .compile = [](const Params& params, const Rows& rows,
                  int sm) { compile_snippets(experiment_of(params), rows, sm); },
    .analyse = analyse_users_snippets,
    .view = {.charts = {bars(latency), bars(rate)},
             .listed = {snippet_text, latency, rate, compiled_to},
             .tabulated = {snippet_text, latency, latency.spread, rate, rate.spread, instructions,
                           sass, final_value, reason_column}},
});

}  // namespace

const Probe& snippet_probe() {
    return registered_snippets;
}

}  // namespace gpuprobe::snippet
