#include "probes/warp/warp_rows.hpp"

#include <algorithm>
#include <map>

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

std::vector<RowIndices> races_of(const Table& table) {
    Strings axes = axis_names(table);
    std::erase(axes, "warp");
    return group_rows(table, axes);
}

void predict_warp(Table& table, std::size_t row, const Mix& mix) {
    const auto warp = static_cast<std::size_t>(table.numbers("warp")[row]);
    if (warp >= mix.size()) {
        throw bad_input("rows[" + std::to_string(row) + "]: there is no warp " +
                        std::to_string(warp) + " among " + counted(mix.size(), "warp"));
    }
    double sharers = 0;
    for (std::size_t other = warp % schedulers_per_sm; other < mix.size();
         other += schedulers_per_sm) {
        sharers += other != warp && mix[other] != WarpRole::idle ? 1 : 0;
    }
    table.texts("role")[row] = role_name(mix[warp]);
    table.numbers("sharers")[row] = sharers;
}

/// A stored file may lack rows.
bool lacks_a_sharer(const Table& table, const RowIndices& race) {
    const auto place = [&](std::size_t row) {
        return std::fmod(table.numbers("warp")[row], schedulers_per_sm);
    };
    return std::ranges::any_of(race, [&](std::size_t row) {
        const auto present = std::ranges::count(race, place(row), place);
        return static_cast<double>(present - 1) != table.numbers("sharers")[row];
    });
}

}  // namespace

std::vector<Column> warp_columns(const std::vector<Column>& axes) {
    std::vector<Column> rate = rate_columns("ops_per_cycle", "the warp's instructions of its role");
    // From run to run a starved warp moves by up to a step and a half in the default budget, which
    // the spread of one run's repeats need not show. Rate and count are both allowed two.
    rate.front().tolerance = 0.0005;
    return joined({axes,
                   {{"warp", "", Role::axis, "threadIdx.x / 32"},
                    {"role", "", Role::label, "what the warp does", CellType::text},
                    {"sharers", "warps", Role::predicted,
                     "other working warps on its scheduler, if warps are dealt to four in turn"},
                    {"slot", "", Role::measured, "%warpid, which may change from launch to launch"},
                    {.name = "progress",
                     .unit = "operations",
                     .role = Role::measured,
                     .help = "finished within the budget, in whole steps of 256",
                     .tolerance = 2 * kernels::operations_per_step,
                     .relative_tolerance = 0.05}},
                   rate,
                   rate_columns("alone_ops_per_cycle", "the same role in a block of one warp"),
                   {{"slowdown", "", Role::derived, "alone over here; null if it finished no step"},
                    {"relative_progress", "", Role::derived,
                     "its share of its own speed alone, over the highest share in its race"}},
                   sample_columns()});
}

Joining joining_by_role(Strings race_axes) {
    race_axes.emplace_back("role");
    return {race_axes, [](const Table& table, std::size_t row) {
                return role_at(table, row) == WarpRole::global_load ? global_load_variation : 0;
            }};
}

void predict_warps(MixAt mix_at, Table& table) {
    for (const RowIndices& race : races_of(table)) {
        const Mix mix = mix_at(table, race.front());
        for (const std::size_t row : race) {
            predict_warp(table, row, mix);
        }
    }
}

void measure_warps(MixAt mix_at, const Params& params, Gpu& gpu, Table& table) {
    const std::vector<RowIndices> races = races_of(table);
    std::vector<Mix> mixes;
    std::ranges::transform(races, std::back_inserter(mixes),
                           [&](const RowIndices& race) { return mix_at(table, race.front()); });
    std::vector<Lineup> lineups(mixes.size());
    std::map<WarpRole, std::size_t> alone;
    for (std::size_t race = 0; race < mixes.size(); ++race) {
        for (const WarpRole role : mixes[race]) {
            lineups[race].push_back(task_of(role));
            if (role != WarpRole::idle && alone.try_emplace(role, lineups.size()).second) {
                lineups.push_back({task_of(role)});
            }
        }
    }
    RaceRules rules = rules_of(params);
    rules.curves = table.find("progress_curve") != nullptr;
    const std::vector<RaceOutcome> outcomes = run_races(lineups, rules, gpu);
    for (std::size_t race = 0; race < mixes.size(); ++race) {
        for (std::size_t warp = 0; warp < mixes[race].size(); ++warp) {
            const std::size_t row = races[race][warp];
            const WarpOutcome& own = outcomes[race].warps[warp];
            table.numbers("slot")[row] = own.slot;
            table.numbers("progress")[row] = own.progress.empty() ? missing : own.progress.back();
            table.numbers("ops_per_cycle")[row] = own.ops_per_cycle;
            table.numbers("ops_per_cycle_spread")[row] = own.spread;
            if (rules.curves) {
                table.series("progress_curve")[row] = own.progress;
            }
            std::vector<const RaceOutcome*> sources{&outcomes[race]};
            if (const auto found = alone.find(mixes[race][warp]); found != alone.end()) {
                const RaceOutcome* reference = sources.emplace_back(&outcomes[found->second]);
                table.numbers("alone_ops_per_cycle")[row] = reference->ops_per_cycle;
                table.numbers("alone_ops_per_cycle_spread")[row] = reference->spread;
            }
            store_samples(table, row, sources);
        }
    }
}

WarpRole role_at(const Table& table, std::size_t row) {
    return role_named(table.texts("role")[row]);
}

std::vector<RowIndices> working_warps(const Table& table) {
    const RowIndices measured =
        rows_with(table, {"slot", "progress", "ops_per_cycle", "alone_ops_per_cycle"});
    std::vector<RowIndices> races = races_of(table);
    for (RowIndices& race : races) {
        std::erase_if(race, [&](std::size_t row) { return role_at(table, row) == WarpRole::idle; });
        // With a warp unknown, nothing can be said of who shared what.
        if (!std::ranges::includes(measured, race) || lacks_a_sharer(table, race)) {
            race.clear();
        }
    }
    std::erase(races, RowIndices{});
    return races;
}

std::vector<RowIndices> by_scheduler(const Table& table, const RowIndices& race) {
    std::map<double, RowIndices> schedulers;
    for (const std::size_t row : race) {
        schedulers[std::fmod(table.numbers("slot")[row], schedulers_per_sm)].push_back(row);
    }
    std::vector<RowIndices> groups;
    std::ranges::transform(schedulers, std::back_inserter(groups),
                           [](const auto& entry) { return entry.second; });
    return groups;
}

}  // namespace gpuprobe
