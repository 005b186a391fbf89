#include "probes/shared/patterns.hpp"

namespace gpuprobe::shared::bank_conflict_stride {

const Pattern pattern;

/// Gives whether the strides of any access differ in cost.
bool note_extremes(Analysis& analysis, bool costliest) {
    const Formula cost = pattern.cost(analysis);
    Strings parts;
    std::map<std::size_t, Strings> subjects;  // of each part
    std::vector<Record> records;
    // A broadcast would always be cheapest, and hide the strides that a kernel can choose from.
    for (const Rows& rows : analysis.rows.where(costliest || stride > 0).by({op, width})) {
        if (rows.max(cost) - rows.min(cost) > issue_tolerance_cycles) {
            const double extreme = costliest ? rows.max(cost) : rows.min(cost);
            const Reals strides =
                rows.where(magnitude(cost - extreme) <= issue_tolerance_cycles).distinct(stride);
            // Loads and stores mostly agree, and are then said once.
            const std::string claim = fmt::format(
                " are {} at stride{} {}, where one takes {} {}.", costliest ? "slowest" : "fastest",
                strides.size() > 1 ? "s" : "", sequence_text(strides, 4), number_text(extreme, 1),
                cost_unit(analysis, extreme));
            subjects[place_in(parts, claim)].push_back(accesses_text(access_at(rows[0])));
            records.push_back(rows[0].record({op, width}) +
                              Record{{"strides", ranges_text(strides, SIZE_MAX)},
                                     {cost_unit(analysis), extreme}});
        }
    }
    for (const auto& [place, texts] : subjects) {
        parts[place].insert(0, join_and(texts));
    }
    if (!parts.empty()) {
        analysis.note(costliest ? "costliest_strides" : "cheapest_strides", {{"accesses", records}},
                      "{}{}", join(parts, " "),
                      costliest ? "" : " Stride 0, a broadcast, is left out.");
    }
    return !parts.empty();
}

void note_strides(Analysis& analysis) {
    if (note_extremes(analysis, true)) {
        note_extremes(analysis, false);
    } else if (!analysis.rows.find(!known(pattern.cost(analysis))) &&
               analysis.params[stride].size() > 1) {
        analysis.note("no_effect", {}, "No effect found: these strides all cost the same.");
    }
}

void add_facts(Analysis& analysis, const BankLaw& law, bool is_first) {
    const int bytes = law.access.width_bytes;
    const auto term = [&](std::size_t place, int decimals = 1) {
        return number_text(law.coefficient(place), decimals);
    };
    Record conditions = law.rows[0].record({op, width});
    const auto add = [&](const std::string& id, std::size_t place, const std::string& text = "") {
        analysis.fact({Topic::banks, "shared." + id, conditions, law.coefficient(place), "cycles",
                       law.largest_residual, text});
    };
    if (law.names[1] == "wavefronts") {  // that of issue
        const bool is_usual = law.access.op == Op::load && bytes == 4;
        add("issue.constant", 0);
        add("issue.per_wavefront", 1, is_usual ? "a wavefront costs " + term(1, 2) : "");
        return;
    }
    // A law whose points did not tell G from the rest holds only for the G that they had.
    const bool has_groups = law.fit.determined[2];
    std::string text =
        fmt::format("{} B takes {} + {} W{}{}", bytes, term(0), term(1),
                    has_groups ? " + " + term(2) + " G" : "",
                    is_first ? " cycles for W bank passes in G groups of lanes" : "");
    if (!has_groups && bytes > word_bytes) {
        text += " at G = " + number_text(law.most[2]);
        conditions.emplace_back("groups", law.most[2]);
    }
    if (has_groups || law.least[2] == law.most[2]) {
        add("latency.constant", 0);
        add("latency.per_bank_pass", 1, text);
        add("latency.per_group", 2);
    }
}

void analyse(Analysis& analysis) {
    note_strides(analysis);
    bool is_first = true;
    for (const BankLaw& law : expect_pattern_laws(analysis, {&pattern})) {
        if (law.rises.has_value()) {
            add_facts(analysis, law, std::exchange(is_first, false));
        }
    }
    expect_bank_laws(analysis, "event", {{event, pattern.passes, pattern.groups}});
    const Formula either_spread = larger(event.spread, pattern.issue.spread);
    analysis.expect("shared.timers_agree",
                    close_to(with_spread(event, either_spread), pattern.issue, {0, 0.05}));
    if (const double largest = analysis.rows.max(magnitude(event / pattern.issue - 1));
        largest >= 0) {
        analysis.footnote("timers", {{"largest_difference", largest}},
                          "CUDA events and clock64 differ by at most {:.1f}%.", 100 * largest);
    }
}

const Registration registration{{
    .name = "shared_bank_conflict_stride",
    .question = "What does a stride cost in shared memory, and does the instrument read true?",
    .reading =
        "Lane l accesses element l x stride. Odd strides spread over all banks; each factor of "
        "two in the stride doubles the cost, up to 32 cycles. Stride 0 is a broadcast. The "
        "curve is known in advance, which is why this probe calibrates the others.",
    .columns = {op, width, stride, pattern.columns, samples, event},
    .predict = [](const Params&, const Rows& rows) { pattern.predict(rows, plain_lanes); },
    .measure = [](Bench& bench) { pattern.measure(bench, plain_lanes, true); },
    .analyse = analyse,
    .explain_model = note_strides,
    .view = {.charts = {curves(stride, {pattern.issue})
                            .by({op})
                            .off_by({pattern.issue_residual})
                            .predicted({pattern.wavefronts}),
                        curves(stride, {pattern.latency})
                            .off_by({pattern.latency_residual})
                            .where("op=load")},
             .listed = {op, width, stride, pattern.wavefronts, pattern.latency, pattern.issue,
                        event}},
}};

}  // namespace gpuprobe::shared::bank_conflict_stride
