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

/// Without a conflict, and with the worst one.
void add_stride_facts(Analysis& analysis) {
    const Rows rows = analysis.rows.where(stride == 1 || stride == warp_lanes);
    analysis.fact(Topic::banks, "shared.stride.latency", rows, pattern.latency);
    analysis.fact(Topic::banks, "shared.stride.cost", rows, pattern.issue);
}

void analyse(Analysis& analysis) {
    note_strides(analysis);
    add_law_facts(analysis, expect_pattern_laws(analysis, {&pattern}));
    add_stride_facts(analysis);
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
    .labels = {{pattern.issue, "Time for each access"}},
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
                            .where("op=load")
                            .titled("Latency of a load by stride")},
             .listed = {op, width, stride, pattern.wavefronts, pattern.latency, pattern.issue,
                        event}},
}};

}  // namespace gpuprobe::shared::bank_conflict_stride
