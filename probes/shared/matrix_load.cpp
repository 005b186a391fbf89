#include "probes/shared/patterns.hpp"

namespace gpuprobe::shared::matrix_load {

constexpr int matrix_row_bytes = 16;

const Axis<Op> form("op", "", "the instruction",
                    one_of({"ldmatrix.x1", "ldmatrix.x2", "ldmatrix.x4"}));
const Axis<int> row_width("width", "bytes", "of each row of a matrix", among({matrix_row_bytes}));
const Axis<int> pitch("pitch", "bytes", "from one row of the tile to the next",
                      between(matrix_row_bytes, 4096, matrix_row_bytes), "16..272:16");
const Pattern pattern;

/// The matrices lie one below the other.
Lanes row_addresses(Row row) {
    Lanes lanes = strided_lanes(row[pitch] / matrix_row_bytes, matrix_row_bytes);
    std::fill(lanes.begin() + address_lanes(row[form]), lanes.end(), idle_lane);
    return lanes;
}

void note_pitches(Analysis& analysis) {
    const Formula cost = pattern.cost(analysis);
    for (const Rows& rows : analysis.rows.with({cost}).by({form}) | std::views::reverse) {
        const Rows clean = rows.where(cost <= pattern.groups + issue_tolerance_cycles);
        const Row worst = rows.greatest(nearest_whole(cost));
        const std::string free_of_conflicts =
            clean.empty() ? "has bank conflicts at every one of these pitches"
                          : "is free of bank conflicts where its rows are this many bytes apart: " +
                                sequence_text(clean.distinct(pitch), 4);
        const std::string at_worst = clean.size() == rows.size()
                                         ? ""
                                         : fmt::format(" At {} bytes it takes {} {} instead of {}.",
                                                       worst[pitch], number_text(worst[cost], 1),
                                                       cost_unit(analysis), worst[pattern.groups]);
        analysis.note(
            worst, "pitches",
            {form, {"conflict_free", clean.distinct(pitch)}, {"worst_pitch", worst[pitch]}},
            "An {} {}.{}", form, free_of_conflicts, at_worst);
    }
}

void analyse(Analysis& analysis) {
    note_pitches(analysis);
    add_law_facts(analysis, expect_pattern_laws(analysis, {&pattern}));
    // A tile of 64 halves to a row, without padding and with it.
    const Rows usual = analysis.rows.where(pitch == 128 || pitch == 144);
    analysis.fact(Topic::banks, "ldmatrix.latency", usual, pattern.latency, {form, pitch});
    analysis.fact(Topic::banks, "ldmatrix.cost", usual, pattern.issue, {form, pitch});
}

const Registration registration{{
    .name = "shared_matrix_load",
    .question = "What does ldmatrix cost, and which row lengths keep it free of bank conflicts?",
    .reading =
        "Each 8 x 8 matrix is eight rows of 16 bytes, one pitch apart. A pitch that is an odd "
        "multiple of 16 bytes spreads them over all banks, and a multiple of 128 bytes puts them "
        "all on the same four.",
    .columns = {form, row_width, pitch, pattern.columns, samples},
    .labels = {{pattern.issue, "Time for each instruction"}, {pitch, "Row pitch"}},
    .predict = [](const Params&, const Rows& rows) { pattern.predict(rows, row_addresses); },
    .measure = [](Bench& bench) { pattern.measure(bench, row_addresses); },
    .analyse = analyse,
    .explain_model = note_pitches,
    .view = {.charts = {curves(pitch, {pattern.issue})
                            .off_by({pattern.issue_residual})
                            .predicted({pattern.wavefronts}),
                        curves(pitch, {pattern.latency}).off_by({pattern.latency_residual})},
             .listed = {form, pitch, pattern.wavefronts, pattern.latency, pattern.issue}},
}};

}  // namespace gpuprobe::shared::matrix_load
