#include "probes/shared/patterns.hpp"

namespace gpuprobe::shared::pad_effect {

const Axis<int> period("period", "elements", "between two paddings", between(1, 65536), "32");
const Axis<int> pad("pad", "elements", "of each padding", between(0, 1024), "1");
const Label effect("effect", "", "cured, improved, unchanged or harmed");
const Derived speedup("speedup", "ratio", "issue cycles, plain over padded");
const Predicted model_speedup("predicted_speedup", "ratio", "wavefronts, plain over padded");
const Pattern plain{"_plain"};
const Pattern padded{"_padded"};

Lanes padded_lanes(Row row) {
    const Padding padding{row[period], row[pad]};
    if ((padding.physical((warp_lanes - 1LL) * row[stride]) + 1) * row[width] > INT32_MAX) {
        throw bad_input(row.name({period, pad, stride}) + " reaches past the limit of 2 GiB");
    }
    return strided_lanes(row[stride], row[width], padding);
}

void predict(const Params& /*params*/, const Rows& rows) {
    plain.predict(rows, plain_lanes);
    padded.predict(rows, padded_lanes);
    rows.set(model_speedup, plain.wavefronts / padded.wavefronts);
}

void measure(Bench& bench) {
    padded.measure(bench, padded_lanes);  // which reaches further, and so decides what fits
    plain.measure(bench, plain_lanes);
}

void note_effect(Analysis& analysis, const Rows& group, const std::string& kind,
                 const std::string& verb) {
    const Rows rows = group.where(effect == kind);
    const Reals strides = rows.distinct(stride);
    const Formula gain = analysis.is_measured ? Formula(speedup) : model_speedup;
    const Formula factor = kind == "harmed" ? 1 / gain : gain;
    const char* const way = kind == "harmed" ? "slower" : "faster";
    // Factors that differ by noise alone are equal here, so that the first stride is the one named.
    const Row most = rows.greatest([&](Row row) { return std::round(4 * std::log2(row[factor])); });
    const Row first = group.first();
    const std::string lead =
        fmt::format("For {}, padding by {} after every {} elements {} ",
                    accesses_text(access_at(first)), first[pad], first[period], verb);
    const Record setting = first.record({op, width, period, pad});
    const Record worst{{"most_affected_stride", most[stride]}};
    const std::string text =
        fmt::format("{}stride{} {}. Stride {} becomes {} times {}.", lead,
                    strides.size() > 1 ? "s" : "", sequence_text(strides, 8),
                    number_text(most[Formula(stride)]), number_text(most[factor], 1), way);
    analysis.note(most, kind, {{"strides", strides}, {"its_speedup", most[gain]}, setting, worst},
                  "{}", text);
    if (rows.empty()) {
        analysis.note(kind, {{"strides", strides}, setting}, "{}no stride.", lead);
    }
    if (const std::string all = ranges_text(strides, SIZE_MAX); kind != "improved") {
        analysis.fact({Topic::rules, "padding." + verb, setting + Record{{"strides", all}} + worst,
                       most[gain], "speedup",
                       most[gain * (spread_share(plain.issue) + spread_share(padded.issue))],
                       missing, text});
    }
}

void note_effects(Analysis& analysis) {
    const Formula saved = plain.cost(analysis) - padded.cost(analysis);
    const Rows rows = analysis.rows.with({saved});
    const Rows faster = rows.where(saved > issue_tolerance_cycles);
    rows.set(effect, "unchanged");
    rows.where(saved < -issue_tolerance_cycles).set(effect, "harmed");
    faster.set(effect, "improved");
    faster.where(padded.passes <= padded.groups).set(effect, "cured");
    for (const Rows& group : rows.by({op, width, period, pad})) {
        note_effect(analysis, group, "cured", "cures");
        if (group.find(effect == "improved")) {
            note_effect(analysis, group, "improved", "only eases");
        }
        note_effect(analysis, group, "harmed", "harms");
    }
}

void analyse(Analysis& analysis) {
    expect_pattern_laws(analysis, {&plain, &padded});
    analysis.rows.set(speedup, if_steady(plain.issue) / if_steady(padded.issue));
    note_effects(analysis);
}

/// Along the axis with the most values.
View view_for(const Params& params) {
    const std::string x = std::ranges::max(Strings{stride, pad, period}, {},
                                           [&](auto& axis) { return params.at(axis).size(); });
    Strings panels{op, width, period, pad, stride};
    std::erase(panels, x);
    return {.charts = {curves(x, {plain.issue, padded.issue})
                           .by(panels)
                           .off_by({plain.issue_residual, padded.issue_residual})
                           .predicted({plain.wavefronts, padded.wavefronts})
                           .titled("Time for each access, without padding and with it"),
                       curves(x, {speedup}).against({model_speedup}).semilog_y()},
            .listed = {op, width, period, pad, stride, plain.issue, padded.issue, effect}};
}

const Registration registration{{
    .name = "shared_pad_effect",
    .question = "Which strides does padding cure, and which does it harm?",
    .reading =
        "Each stride is measured plain, and with `pad` unused elements after every `period`. A "
        "speed-up above 1 is a gain. A stride is cured if it became faster and has no conflict "
        "left, and improved if it has one. Lane 0 starts at element 0; "
        "shared_padding_phase_sweep tries every other start.",
    .columns = {op.over("load"), width.over("4"), period, pad, stride.over("1..64"), effect,
                speedup, model_speedup, plain.columns, padded.columns, samples},
    .labels = {{plain.issue, "Without padding"},
               {padded.issue, "With padding"},
               {plain.wavefronts, "Plain wavefronts"},
               {padded.wavefronts, "Padded wavefronts"},
               {speedup, "Speed-up from padding"},
               {model_speedup, "Predicted speed-up"}},
    .validate = [](const Params&, const Rows& rows) { each(rows, padded_lanes); },
    .predict = predict,
    .measure = measure,
    .analyse = analyse,
    .explain_model = note_effects,
    .view_for = view_for,
}};

}  // namespace gpuprobe::shared::pad_effect
