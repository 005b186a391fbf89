#include "probes/warp/warp_rows.hpp"

namespace gpuprobe::warp::issue_policy {

/// A warp is favoured if it keeps this many times the mean share of those on its scheduler.
constexpr double least_favour = 1.1;

const Axis<std::size_t> mode(
    "mode", "",
    "0: all independent_alu; 1, 2, 3: warp 0 is dependent_alu, shared_load, global_load; 4: "
    "dependent_alu, independent_alu, shared_load, global_load in turn",
    between(0, 4), "0..4");
const Axis<std::size_t> warps("warps", "", "in the block", between(1, kernels::most_warps),
                              "4,8,16,32");

Mix mix_at(Row row) {
    using enum WarpRole;
    constexpr std::array first_warp{independent_alu, dependent_alu, shared_load, global_load};
    constexpr std::array in_turn{dependent_alu, independent_alu, shared_load, global_load};
    return each(first_indices(row[warps]), [&](std::size_t i) {
        return row[mode] == 4 ? in_turn.at(i % 4) : first_warp.at(i == 0 ? row[mode] : 0);
    });
}

const WarpTable table{{mode, warps}, {mode, warps}, mix_at};

std::string mode_words(std::size_t number) {
    constexpr std::array words{"all warps alike", "dependent FMAs in warp 0",
                               "shared loads in warp 0", "global loads in warp 0",
                               "four kinds of work in turn"};
    return words.at(number);
}

void note_fairness(Analysis& analysis, const Rows& of_mode) {
    Listing list;
    std::string who = "No scheduler favours any of its warps";
    double least_fair = HUGE_VAL;
    for (const Rows& race : of_mode.by({warps})) {
        // Jain's: 1 if all keep the same share of their speed alone, and 1 / n if one has it all.
        const double index = std::pow(race.mean(relative), 2) / race.mean(relative * relative);
        Rows favoured;
        for (const Rows& rivals : by_scheduler(race)) {
            favoured.append(rivals.where(relative > least_favour * rivals.mean(relative)));
        }
        Strings names = each(favoured.by({role}), [](const Rows& rows) { return rows[0][role]; });
        std::ranges::sort(names);
        const std::string roles = names.empty() ? "none" : join(names, ", ");
        const std::string which = favoured.ranges(warp_index);
        if (!favoured.empty() && index < least_fair) {
            least_fair = index;
            who = fmt::format("Of {} warps, the schedulers favour those numbered {}, which run {}",
                              race[0][warps], sequence_text(favoured.distinct(warp_index)),
                              join_and(each(favoured.by({role}), [](const Rows& rows) {
                                  return role_words(role_at(rows[0]));
                              })));
        }
        list.add(fmt::format("{:.2f} with {}", index,
                             list.texts.empty() ? counted(race[0][warps], "warp")
                                                : std::to_string(race[0][warps])),
                 {{"warps", race[0][warps]},
                  {"fairness", index},
                  {"least_relative_progress", std::fmin(race.min(relative), 1)},
                  {"favoured_warps", which},
                  {"favoured_roles", roles}});
    }
    analysis.note("fairness", {{"mode", of_mode[0][mode]}, {"races", list.records}},
                  "With {} (mode {}), fairness is {}, where 1 means equal shares. {}.",
                  mode_words(of_mode[0][mode]), of_mode[0][mode], join_and(list.texts), who);
}

void analyse(Analysis& analysis) {
    const std::vector<Rows> races = table.analyse(analysis);
    analysis.for_each(analysis.rows.with({relative}).by_value(mode), note_fairness);
    note_sharing(analysis, races);
}

const Registration registration{{
    .name = "warp_issue_policy_probe",
    .question = "Does an SM share its issue slots fairly among warps, and whom does it favour?",
    .reading =
        "All warps start together and work for the same budget of cycles. Up to four have a "
        "scheduler each and do not meet. Beyond that, level bars mean fair shares. Fairness is "
        "Jain's index of each warp's share of its own speed alone: 1 if all lose alike.",
    .columns = {mode, warps, warp_columns},
    .labels = {{relative, "Progress relative to running alone"},
               {sharers, "Other warps on its scheduler"}},
    .parameters = {memory, budget(), repeats_parameter("5", 100)},
    .plan =
        [](Plan& plan) {
            plan.set(warp_index, integers_below(kernels::most_warps));
            plan.add_grid(warp_index < warps);
        },
    .predict = [](const Params&, const Rows& rows) { table.predict(rows); },
    .measure = [](Bench& bench) { table.measure(bench); },
    .analyse = analyse,
    .explain_model = explain_sharers,
    .view = {.charts = {curves(warp_index, {relative})
                            .by({mode})
                            .predicted({sharers})
                            .titled("Each warp's share of its speed alone")},
             .listed = {mode, warps, warp_index, role, sharers, slot, progress, warp_rate,
                        warp_slowdown},
             .decimals = 4},
    .row_key = {mode, warps, role},  // slots rotate from launch to launch
    .between_cards = role_variation,
}};

}  // namespace gpuprobe::warp::issue_policy
