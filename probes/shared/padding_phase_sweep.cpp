#include "gpuprobe/parallel.hpp"
#include "probes/shared/phase_sweep.hpp"

namespace gpuprobe::shared::phase_sweep {

const Predicted patterns("patterns", "patterns", "in the cell: warps x phases");
const Predicted model_least("wavefronts_min", "wavefronts", "the least of the cell's patterns");
const Predicted model_most("wavefronts_max", "wavefronts", "the most");

void require_limits(const Params& params, const Rows& rows) {
    constexpr std::int64_t most_patterns = 1 << 30;
    std::int64_t all = 0;
    for (const Row row : rows) {
        const PhaseCell cell = cell_at(params, row);
        if (cell.patterns() > most_cell_patterns) {
            throw bad_input(row.name({period}) + " has " + counted(cell.patterns(), "pattern") +
                            " to a cell (warps x phases), past the limit of " +
                            counted(most_cell_patterns, "pattern"));
        }
        if (cell.end_bytes() > INT32_MAX) {
            throw bad_input(row.name() + " reaches past the limit of 2 GiB; wrap it with span");
        }
        all += cell.patterns();
    }
    refuse_if(all > most_patterns,
              "the sweep has {}, past the limit of {}; split it, or set fewer phases",
              counted(all, "pattern"), counted(most_patterns, "pattern"));
}

void predict(const Params& params, const Rows& rows) {
    parallel_for(rows.size(), 16, [&](std::size_t i) {
        const PhaseCell cell = cell_at(params, rows[i]);
        int low = warp_lanes;
        int high = 0;
        double sum = 0;
        cell.for_each_stretch([&](const Lanes& lanes, int count) {
            const int wavefronts = bank_cost(word_load, lanes).wavefronts();
            low = std::min(low, wavefronts);
            high = std::max(high, wavefronts);
            sum += wavefronts * count;
        });
        rows[i].set(patterns, cell.patterns());
        rows[i].set(model_least, low);
        rows[i].set(model_mean, sum / rows[i][patterns]);
        rows[i].set(model_most, high);
    });
}

/// A cell's mean; and with latencies its least, its most and its worst pattern too.
std::vector<Timing> timings_of(const Analysis& analysis) {
    if (analysis.params[timer] == "event") {
        return {{event, model_mean, 1, model_least}};
    }
    Reals modelled(analysis.rows.size(), missing);
    parallel_for(modelled.size(), 1024, [&](std::size_t i) {
        const PhaseCell cell = cell_at(analysis.params, analysis.rows[i]);
        const std::int64_t warp = std::llround(std::fmax(analysis.rows[i][worst_warp], -1));
        const std::int64_t phase = std::llround(std::fmax(analysis.rows[i][worst_phase], -1));
        if (warp >= 0 && warp < cell.warps && phase >= 0 && phase < cell.phases) {
            modelled[i] = bank_cost(word_load, cell.pattern(warp, phase)).wavefronts();
        }
    });
    const Formula model_worst = [modelled](Row row) { return modelled[row.index()]; };
    return {{mean, model_mean, 1},
            {least, model_least, 1},
            {most, model_most, 1},
            {with_spread(when(known(model_worst), worst_cycles), mean.spread), model_worst, 1}};
}

void analyse(Analysis& analysis) {
    const Metric& timing = timing_of(analysis.params);
    const std::string quantity = &timing == &event ? "event" : "latency";
    const std::vector<Timing> timings = timings_of(analysis);
    for (const BankLaw& law : expect_bank_laws(analysis, quantity, timings, word_load)) {
        const Rows steady =
            analysis.rows.where(!(timing.spread > allowed_by(timing.tolerance, timing)));
        for (const Timing& one : timings) {
            const Formula miss = one.cycles - law.cost(one, quantity);
            steady.set(residual, further_from_zero(residual, miss));
        }
        if (law.rises.value_or(false)) {  // G is always 1, so it is in the constant
            steady.set(read_back, (timing - law.coefficient(0)) / law.coefficient(1));
        }
    }
    note_ridges(analysis);
}

View view_for(const Params& params) {
    const Metric& timing = timing_of(params);
    const Strings listed{period, stride, model_least, model_mean, model_most, timing, ridge};
    const bool along_stride = params[stride].size() > 1;
    const auto first = [&](const Chart& chart) {
        return chart.predicted({model_mean}).at_terminal({timing});
    };
    if (params[along_stride ? period : stride].size() <= 2) {
        return {{first(curves(along_stride ? stride : period, {read_back}).against({model_mean}))},
                listed};
    }
    const auto map = [](const Field& field, const char* title) {
        return heat_map(stride, period, field).titled(title);
    };
    const double reach = 4 * timing.tolerance.absolute;
    return {{first(map(read_back, "Measured wavefronts").marked(ridge).semilog_y()),
             map(model_mean, "Predicted wavefronts").marked(ridge).semilog_y(),
             map(residual, "Residual, in cycles").with(&Chart::least_reach, reach),
             map(ridge, "Ridges")},
            listed};
}

const Registration registration{{
    .name = "shared_padding_phase_sweep",
    .question =
        "Does padding remove bank conflicts or move them, and does the spike follow period - 1?",
    .reading =
        "A lane loads the word logical = (warp x 32 + lane) x stride + phase, wrapped at `span`, "
        "from physical = logical + pad x floor(logical / period). Every warp and phase of every "
        "cell is timed. Bright lines in the heat map are ridges, where a period lines the lanes "
        "up on few banks; a dark row is a period that is safe for every stride swept.",
    .columns = {period, stride.over("1..128"), patterns, model_least, model_mean, model_most, mean,
                least, most, worst_warp, worst_phase, worst_cycles, event_ms, event, samples,
                residual, read_back, ridge},
    .labels = {{period, "Period"}, {model_mean, "Wavefronts"}},
    .parameters = {pad, warps, span, phases, timer},
    .validate = require_limits,
    .predict = predict,
    .measure = measure,
    .analyse = analyse,
    .explain_model = note_ridges,
    .view_for = view_for,
}};

}  // namespace gpuprobe::shared::phase_sweep
