#include "probes/warp/warp_rows.hpp"

namespace gpuprobe::warp::progress_divergence {

const Axis<std::string> roles(
    "roles", "",
    "independent_alu, dependent_alu, shared_load, shared_conflict, global_load or idle for each "
    "warp",
    SyntaxDomain{"a mix of up to 32 warps, such as 'independent_alu*3+global_load'",
                 [](std::string_view text) { return mix_text(parse_mix(text)); }},
    // In the second, warps w and w + 4 share a scheduler and never a role.
    "independent_alu+dependent_alu+shared_load+global_load,"
    "independent_alu+dependent_alu+shared_load+global_load+"
    "dependent_alu+shared_load+global_load+independent_alu");
const WithRole<Role::label> mix_number("mix", "", "its place in the parameter, from 0");
const PlannedAxis<int> rotation("rotation", "warps", "how far the roles have moved on");
const Derived alone_progress("alone_progress", "operations", "what the role would finish alone");
const WithRole<Role::measured, Timeline> curve("progress_curve", "operations",
                                               "finished within 1/32, 2/32 ... of the budget");

Mix mix_at(Row row) {
    Mix mix = parse_mix(row[roles]);
    refuse_if(row[rotation >= mix.size()] > 0, "rows[{}]: there is no rotation {} of {}",
              row.index(), row.text(rotation), counted(mix.size(), "warp"));
    std::ranges::rotate(mix, mix.end() - row[rotation]);
    return mix;
}

const WarpTable table{{roles, rotation}, {roles}, mix_at, &curve};

/// Rotation by rotation, so that the first rows show every mix as it was written.
void choose_rows(Plan& plan) {
    const Strings texts = plan.params[roles];
    const std::vector<Mix> mixes = each(texts, parse_mix);
    for (int turn = 0; turn < kernels::most_warps; ++turn) {
        for (std::size_t i = 0; i < mixes.size(); ++i) {
            plan.set(roles, {texts[i]});
            plan.set(rotation, {turn});
            plan.set(warp_index, integers_below(turn < std::ssize(mixes[i]) ? mixes[i].size() : 0));
            plan.add_grid();
        }
    }
}

void predict(const Params& params, const Rows& rows) {
    table.predict(rows);
    const Strings mixes = params[roles];
    for (const Rows& of_mix : rows.by({roles})) {
        const auto place = std::ranges::find(mixes, of_mix[0][roles]);
        of_mix.set(mix_number, when(place != mixes.end(), place - mixes.begin()));
    }
}

/// Over all rotations each warp plays every role equally often, so the two do not confound.
void note_role_or_position(Analysis& analysis, const Rows& rows) {
    const double noise = std::fmax(0.02 * rows.max(warp_rate), 2 * rows.max(warp_rate.spread));
    const bool differ = rows.max(warp_rate) - rows.min(warp_rate) > noise;
    const Formula off = warp_rate - rows.mean(warp_rate);
    const auto share_of_variance = [&](const Field& cause) {
        double explained = 0;
        for (const Rows& group : rows.by({cause})) {
            explained += group.sum(off) * group.mean(off);
        }
        return differ ? explained / rows.sum(off * off) : missing;
    };
    const double by_role = share_of_variance(role);
    const double by_position = share_of_variance(warp_index);
    std::string follows = "nothing";
    const std::string mix = rows[0].text(mix_number) + " (" + rows[0].text(roles) + ")";
    std::string text =
        "No effect found in mix " + mix +
        ": the working warps progress alike, within 2% or twice the spread of their repeats";
    if (differ) {
        follows = by_position < 0.5 ? "neither" : "position";
        follows = by_role >= 0.5 ? "role" : follows;
        text = fmt::format(
            "In mix {}, a warp's progress follows {}. Its role explains {:.0f}% of the variance, "
            "and its "
            "position in the block {:.0f}%",
            mix, follows == "neither" ? "neither its role nor its position" : "its " + follows,
            100 * by_role, 100 * by_position);
    }
    analysis.note("role_or_position",
                  {{"roles", rows[0][roles]},
                   {"follows", follows},
                   {"role_share", by_role},
                   {"position_share", by_position}},
                  "{}.", text);
}

void analyse(Analysis& analysis) {
    note_sharing(analysis, table.analyse(analysis));
    const Rows measured = analysis.rows.with({progress});
    measured.set(alone_progress, nearest_whole(alone * analysis.params[budget()]));
    const auto end_of_rise = [](Row row) {
        return !row[curve].empty() && std::ranges::is_sorted(row[curve]) ? row[curve].back() : -1;
    };
    analysis.expect("warp.curve_rises_to_progress", measured,
                    close_to(end_of_rise, progress).if_any());

    for (const Rows& rows : analysis.rows.with({relative}).by({roles})) {
        if (rows.distinct(rotation).size() == parse_mix(rows[0][roles]).size() && rows.size() > 1) {
            note_role_or_position(analysis, rows);
        }
    }
}

const Registration registration{{
    .name = "warp_progress_divergence",
    .question = "When warps do unlike work, who falls behind, and is it the work or the place?",
    .reading =
        "Each mix is raced in every rotation over its warps, and each role alone as the "
        "reference. A curve is the warp's progress over the budget; it would reach the top at "
        "the role's speed alone. Warps four apart share a scheduler.",
    .columns = {roles, mix_number, rotation, warp_columns, alone_progress, curve},
    .labels = {{alone_progress, "Progress of the warp alone"},
               {sharers, "Other warps on its scheduler"}},
    .parameters = {memory, budget(), repeats_parameter("5", 100)},
    .plan = choose_rows,
    .predict = predict,
    .measure = [](Bench& bench) { table.measure(bench); },
    .analyse = analyse,
    .explain_model = explain_sharers,
    .view = {.charts = {timelines(curve, alone_progress)
                            .by({roles})
                            .predicted({sharers})
                            .marked(role)
                            .where("rotation=0")
                            .titled("Progress in the first rotation")},
             .listed = {mix_number, rotation, warp_index, role, curve, warp_rate, warp_slowdown},
             .decimals = 4},
    .row_key = {roles, rotation, role},  // slots rotate from launch to launch
    .between_cards = role_variation,
}};

}  // namespace gpuprobe::warp::progress_divergence
