#include "gpuprobe/model/peaks.hpp"
#include "probes/compute/guide_rates.hpp"
#include "probes/compute/instruction_forms.hpp"

namespace gpuprobe::compute::instruction_table {

using snippet::instructions;
using snippet::latency;
using snippet::Partner;
using snippet::rate;

/// Each reads few registers, or it would compete for their banks too.
const std::array partners{
    Partner{"alu", "prmt.b32 %0, %0, %1, %1"}, Partner{"imad", "mad.lo.u32 %0, %0, %1, %1"},
    Partner{"fp64", "add.rn.f64 %0, %0, 1.0", 64}, Partner{"sfu", "ex2.approx.ftz.f32 %0, %0"},
    Partner{"shuffle", "shfl.sync.bfly.b32 %0, %0, %1, 31, -1"}};

const ListParam<std::string> groups("group", "the kinds of instruction, unless form is given",
                                    one_of(each(all_forms(), &Form::group)));

std::string forms_of_groups(const Params& params) {
    Strings names;
    for (const Form& one : all_forms()) {
        if (contains(params.values<Strings>(groups.name), one.group)) {
            names.push_back(one.name);
        }
    }
    return join(names, ",");
}

std::string checked_pattern(std::string_view pattern) {
    forms_matching(std::string(pattern));
    return std::string(pattern);
}

const Axis<std::string> form("form", "", "what every chain repeats",
                             SyntaxDomain{"a form, such as fma.rn.f32, or a pattern, such as cvt.*",
                                          checked_pattern},
                             {"all of those groups", forms_of_groups});
const Label group("group", "", "the kind of instruction");
const Label ptx("ptx", "", "the snippet, as gpuprobe time --ptx takes it");
const Label pipe(
    "pipe", "",
    "alu, imad, fp64, sfu or shuffle: the work that it competes with; or issue, for all");
const Derived guide("guide_ops_per_cycle_per_sm", "ops/cycle", "in NVIDIA's table of throughputs");

Strings expanded_patterns(const Params& params) {
    Strings names;
    for (const std::string& pattern : params[form]) {
        for (const std::string& name : forms_matching(pattern)) {
            place_in(names, name);
        }
    }
    return {"form=" + join(names, ",")};
}

const snippet::Experiment experiment{[](Row row) { return form_named(row[form]).snippet; }, false,
                                     10, partners};

/// Work that keeps the schedulers this busy delays every partner, whatever pipe it uses.
constexpr double busy_issue_share = 0.75;
/// Two halves that share a pipe take twice as long. Others take at most about 1.8 times.
constexpr double sharing_slowdown = 1.9;
/// A loop's own instructions, and its start, cost a rate less than this.
constexpr double guide_share = 0.05;

/// Their latencies have been measured without gpuprobe.
constexpr std::array reference_forms{"fma.rn.f32",
                                     "mad.lo.u32",
                                     "fma.rn.f64",
                                     "ex2.approx.ftz.f32",
                                     "popc.b32",
                                     "sin.approx.f32",
                                     "shfl.sync.bfly.b32/constant"};

std::string pipe_of(Row row) {
    if (row[rate / snippet::issue_limit] > busy_issue_share) {
        return "issue";
    }
    Strings shared;
    for (const Partner& partner : partners) {
        if (row[partner.slowdown] > sharing_slowdown) {
            shared.push_back(partner.pipe);
        }
    }
    return join(shared, "+");
}

Strings forms_of(const Rows& rows) {
    return each(rows, [](Row row) { return row[form]; });
}

void explain_pipes(Analysis& analysis) {
    for (const Row row : analysis.rows) {
        for (const Partner& partner : partners) {
            if (contains(split(row[pipe], '+'), partner.pipe)) {
                analysis.fact({Topic::instructions, "form.shares_pipe",
                               row.record() + Record{{"pipe", partner.pipe}}, row[partner.slowdown],
                               "times as long", 0});
            }
        }
    }
    const Rows single = analysis.rows.where(instructions < 1.5 && pipe != "");
    for (const Rows& sharing : single.by({pipe})) {
        // One of each group shows how unlike they are.
        Rows examples;
        for (const Rows& alike : sharing.by({group})) {
            examples.append(alike.first());
        }
        const std::string name = sharing.first()[pipe];
        const std::string some =
            fmt::format("{} of one instruction, such as {}", counted(sharing.size(), "form"),
                        join(forms_of(examples.at_most(3)), ", "));
        analysis.note(sharing.size() > 1 ? sharing.first() : Row{}, "pipe",
                      {pipe, {"forms", sharing.size()}}, "{}, {}.", some,
                      name == "issue"
                          ? "take nearly every issue slot, so nothing overlaps with them"
                          : fmt::format("share the {} pipe and at most {:.0f} operations a cycle",
                                        name, sharing.max(rate)));
    }
}

void calibrate_by_guide(Analysis& analysis) {
    const Rows listed = analysis.rows.with({rate, guide});
    // A GPU's model may have less of one unit than its architecture, so the check takes several.
    const bool is_broad = listed.by({pipe}).size() >= 3;
    analysis.expect("compute.table.guide", is_broad ? Rows(listed.first()) : Rows{},
                    close_to(listed.median(rate / guide), 1, {0, guide_share})
                        .or_not_applicable("too few of these forms have a rate in NVIDIA's guide"));
    const Rows apart = listed.where(magnitude(rate / guide - 1) > guide_share);
    analysis.note(listed.first(), "guide",
                  {{"forms", listed.size()}, {"disagreeing", apart.size()}},
                  "NVIDIA's guide gives a rate for {}, and {} within {:.0f}% of it.",
                  counted(listed.size(), "form"),
                  apart.empty() ? "each is" : count_text(listed.size() - apart.size()) + " are",
                  100 * guide_share);
    for (const Rows& alike : apart.by({group, guide})) {
        analysis.note(alike.first(), "guide_disagrees",
                      {group,
                       guide,
                       {"forms", join(forms_of(alike), ",")},
                       {"ops_per_cycle_per_sm", alike.median(rate)}},
                      "The guide gives {:.0f} operations a cycle, and the GPU {:.1f}, for {}.",
                      guide, alike.median(rate), first_few(forms_of(alike), 2));
    }
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    for (const Row row : rows) {
        const Form& own = form_named(row[form]);
        row.set(group, own.group);
        row.set(ptx, own.snippet.text);
        row.set(guide, guide_rate(own.guide, sm_version(analysis.device)));
        row.set(pipe, pipe_of(row));
    }
    snippet::analyse_snippets(analysis, "compute.table");
    const Row slowest = rows.greatest(latency);
    analysis.note(
        rows.size() > 1 ? slowest : Row{}, "forms",
        {{"measured", rows.with({latency, rate}).size()}, form, latency},
        "{} of the {} have both figures. Latencies run from {:.0f} cycles to {:.0f} for {}.",
        count_text(rows.with({latency, rate}).size()), counted(rows.size(), "form"),
        rows.min(latency), latency, form);
    calibrate_by_guide(analysis);
    explain_pipes(analysis);
    for (const std::string name : reference_forms) {
        if (const Row row = rows.find(form == name)) {
            // Some models have less FP64 than their architecture.
            analysis.expect("compute.table." + name + ".latency_cycles", row,
                            as_baseline(latency).of_model(name.ends_with("f64")).if_known());
        }
    }
    analysis.fact(Topic::instructions, "form.latency", rows, latency);
    analysis.fact(Topic::instructions, "form.rate_per_sm", rows, rate);
}

Columns table_columns() {
    Columns all{form, group, ptx, snippet::snippet_columns, guide, pipe};
    for (const Partner& partner : partners) {
        all.all.push_back(partner.slowdown.column);
    }
    return all;
}

const Registration registration{{
    .name = "instruction_table",
    .question = "What does each PTX instruction compile to and cost, and which pipe does it use?",
    .reading = "The latency is what a dependent instruction waits, and the rate is the ceiling for "
               "a kernel made of it. Instructions of one pipe share its rate, and those of "
               "different pipes overlap.",
    .columns = table_columns(),
    .parameters = {groups, form},
    .read_inputs = expanded_patterns,
    .measure = [](Bench& bench) { measure_snippets(experiment, bench); },
    .compile = [](const Params& /*params*/, const Rows& rows,
                  int sm) { compile_snippets(experiment, rows, sm); },
    .analyse = analyse,
    .view =
        {.charts = {bars(latency).where("group=special").titled("Latency of special functions"),
                    bars(rate).where("group=special").titled("Throughput of special functions")},
         .listed = {form, latency, rate, pipe, snippet::compiled_to},
         .decimals = 1,
         .tabulated = {form, group, latency, rate, guide, pipe, instructions, snippet::compiled_to,
                       reason_column}},
}};

}  // namespace gpuprobe::compute::instruction_table
