#include "probes/shared/phase_sweep.hpp"

namespace gpuprobe::shared::phase_sweep {
namespace {

/// A cell with this many wavefronts on average is on a ridge.
constexpr double ridge_wavefronts = 8;
/// Many cells have exactly that many, and noise must not decide for them.
constexpr double ridge_slack = 0.3;

constexpr std::array<std::pair<const char*, const char*>, 7> families{
    {{"period_minus_1", "a stride one less than the period"},
     {"period_multiple", "a stride that is a multiple of the period"},
     {"effective_stride_32", "a padded stride near a multiple of 32"},
     {"effective_stride_16", "a padded stride near a multiple of 16"},
     {"effective_stride_32_over_3", "a padded stride near a multiple of 32/3"},
     {"effective_stride_8", "a padded stride near a multiple of 8"},
     {"other", "another stride"}}};

/// Its place among the families.
std::size_t family_of(Row row, int padding) {
    if (padding > 0 && (row[stride] == row[period] - 1 || row[stride] % row[period] == 0)) {
        return row[stride] == row[period] - 1 ? 0 : 1;
    }
    // Padding stretches the stride. Near a multiple of 32 / n the lanes fall on n banks.
    const double effective = 1.0 * row[stride] * (row[period] + padding) / row[period];
    std::size_t nearest = families.size() - 1;
    double shortest = 0.5;
    for (int banks = 1; banks <= 4; ++banks) {
        if (const double distance = std::abs(std::remainder(effective, 32.0 / banks));
            distance < shortest - 1e-9) {
            shortest = distance;
            nearest = 1 + banks;
        }
    }
    return nearest;
}

void note_removes_or_moves(Analysis& analysis, const Rows& rows) {
    const Rows before = rows.where([&](Row row) {
        PhaseCell cell = cell_at(analysis.params, row);
        cell.padding.pad = 0;
        return bank_cost(word_load, cell.pattern(0, 0)).passes >= ridge_wavefronts;
    });
    const std::size_t removed = before.count(ridge == "");
    const std::size_t created = rows.count(ridge != "") - before.count(ridge != "");
    constexpr std::array answers{"neither removes nor makes", "removes", "only adds", "moves"};
    constexpr std::array words{"no_effect", "removes", "adds", "moves"};
    const std::size_t answer = (removed > 0 ? 1U : 0U) + (created > 0 ? 2U : 0U);
    analysis.note("removes_or_moves",
                  {{"answer", words[answer]},
                   {"unpadded_ridge_cells", before.size()},
                   {"removed_cells", removed},
                   {"created_cells", created}},
                  "Padding {} bank conflicts of 8 ways or more. It cures {} of the {} of period "
                  "and stride that have "
                  "one without padding, and causes one in {} others.",
                  answers[answer], count_text(removed), counted(before.size(), "pair"),
                  count_text(created));
}

void note_spike(Analysis& analysis, const Rows& rows) {
    const Reals with = rows.where(ridge == families[0].first).distinct(period);
    const Reals without = rows.where(ridge != families[0].first).distinct(period);
    analysis.note(
        "period_minus_1",
        {{"holds_for_periods", with},
         {"does_not_hold_for_periods", without},
         {"threshold_wavefronts", ridge_wavefronts}},
        rows.empty()
            ? "No stride is one less than its period, so this sweep cannot say if a spike is there."
            : fmt::format(
                  "A stride one less than the period conflicts 8 ways or more for {} of {}{}.",
                  with.empty() ? "none" : count_text(with.size()),
                  counted(with.size() + without.size(), "period"),
                  with.empty() ? "" : ": " + sequence_text(with)));
}

void note_families(Analysis& analysis, const Rows& rows, const Formula& cost) {
    Listing list;
    for (const auto& [id, text] : families) {
        const Rows own = rows.where(ridge == id);
        if (const Row top = own.greatest(nearest_whole(cost))) {  // noise does not count as higher
            list.add(count_text(own.size()) + (own.size() == 1 ? " has " : " have ") + text,
                     {{"ridge", id},
                      {"cells", own.size()},
                      {"highest_period", top[period]},
                      {"highest_stride", top[stride]},
                      {"highest_wavefronts", top[cost]}});
        }
    }
    analysis.note("ridge_families", {{"families", list.records}},
                  list.texts.empty()
                      ? "No ridge found: no pair of period and stride takes 8 wavefronts or more."
                      : "Of the pairs that conflict 8 ways or more, " + join_and(list.texts) + ".");
}

void add_safest_period(Analysis& analysis, const Rows& best) {
    const Params& params = analysis.params;
    const std::string periods = analysis.rows.ranges(period);
    const std::string strides = analysis.rows.ranges(stride);
    const Record conditions{
        {"op", "load"},           {"width", 4},           {"period", best[0][period]},
        {"periods", periods},     {"strides", strides},   {"pad", params[pad]},
        {"warps", params[warps]}, {"span", params[span]}, {"phases", params[phases]}};
    analysis.fact(
        {Topic::rules, "padding.safest_period", conditions, best.max(read_back), "wavefronts",
         best.max(magnitude(read_back - model_mean)), missing,
         fmt::format("Of periods {} with a padding of {}, {} is the safest for strides {}: the "
                     "costliest stride takes {} wavefronts, as a mean of its phases.",
                     sequence_text(analysis.rows.distinct(period)), params[pad], best[0][period],
                     sequence_text(analysis.rows.distinct(stride)),
                     number_text(best.max(read_back), 1))});
}

std::string safest_text(const Rows& best, const Formula& cost,
                        std::span<const std::string> periods) {
    return fmt::format(
        "The safest period is {}, where a load takes {} wavefronts at the worst stride and {} on "
        "average.{}",
        periods.front(), number_text(best.max(cost), 1), number_text(best.mean(cost), 1),
        periods.size() > 1 ? " It is followed by " + join_and(periods.subspan(1)) + "." : "");
}

/// Ranks the periods that were measured at every stride, by their worst stride and then their mean.
void note_safest_periods(Analysis& analysis, const Rows& rows, const Formula& cost) {
    std::multimap<std::pair<double, double>, Rows> ranking;
    for (const Rows& own : rows.by_value(period)) {
        if (own.size() >= analysis.params.at(stride.name).size()) {
            ranking.emplace(
                std::pair(std::round(10 * own.max(cost)), std::round(100 * own.mean(cost))), own);
        }
    }
    Listing list;
    Reals periods;
    for (const Rows& own : ranking | std::views::values | std::views::take(5)) {
        const double its = periods.emplace_back(own[0][period]);
        list.add(number_text(its), {{"period", its},
                                    {"worst_wavefronts", own.max(cost)},
                                    {"worst_stride", own.greatest(nearest_whole(cost))[stride]},
                                    {"mean_wavefronts", own.mean(cost)},
                                    {"extra_memory", analysis.params[pad] / its}});
    }
    analysis.note("safest_periods", {{"periods", periods}, {"ranking", list.records}},
                  list.texts.empty()
                      ? "No period was measured at every stride, so none can be called safest."
                      : safest_text(ranking.begin()->second, cost, list.texts));
    if (!ranking.empty() && analysis.params[period].size() > 1 && rows.find(known(read_back))) {
        add_safest_period(analysis, ranking.begin()->second);
    }
}

void note_unexplained(Analysis& analysis, const Rows& judged, const Metric& timing) {
    const Rows rows =
        judged.where(magnitude(residual) > allowed_by(timing.tolerance, timing - residual))
            .sorted(0 - magnitude(residual));
    const auto text_of = [](Row row) {
        return fmt::format("by {:+.2f} cycles at period {} and stride {}", row[residual],
                           row[period], row[stride]);
    };
    const auto record_of = [](Row row) { return row.record({period, stride, residual}); };
    analysis.note("unexplained_cells",
                  {{"count", rows.size()}, {"cells", each(rows.at_most(100), record_of)}},
                  rows.empty()
                      ? "The bank model explains every pair that was measured steadily, " +
                            count_text(judged.size()) + " in all."
                      : fmt::format("The bank model does not explain {}. It is furthest off {}.",
                                    counted(rows.size(), "pair"),
                                    join(each(rows.at_most(3), text_of), ", then ")));
}

}  // namespace

void note_ridges(Analysis& analysis) {
    Formula cost = analysis.is_measured ? Formula(read_back) : model_mean;
    Rows rows = analysis.rows.with({cost});
    const Rows timed = analysis.rows.with({residual, timing_of(analysis.params)});
    if (rows.empty() && timed.max(model_mean) - timed.min(model_mean) >= ridge_wavefronts) {
        analysis.note("no_effect", {},
                      "No effect found: the timings do not rise with the model's conflicts, so "
                      "they show no ridge.");
    } else if (rows.empty() && !timed.empty()) {
        analysis.note("model_only", {},
                      "These cells are too alike to turn cycles into wavefronts, so the ridges and "
                      "rankings here are the model's.");
        cost = model_mean;
        rows = timed;
    }
    for (const Row row : rows.where(cost >= ridge_wavefronts - ridge_slack)) {
        row.set(ridge, families.at(family_of(row, analysis.params[pad])).first);
    }
    if (!rows.empty()) {
        note_removes_or_moves(analysis, rows);
        note_spike(analysis, rows.where(stride == period - 1));
        note_families(analysis, rows, cost);
        note_safest_periods(analysis, rows, cost);
    }
    if (!timed.empty()) {
        note_unexplained(analysis, analysis.rows.with({residual}), timing_of(analysis.params));
    }
}

}  // namespace gpuprobe::shared::phase_sweep
