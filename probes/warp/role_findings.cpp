#include "probes/warp/warp_rows.hpp"

namespace gpuprobe::warp {
namespace {

/// Less than this is not called a loss.
constexpr double least_loss = 0.02;
const Formula loss = 1 - warp_rate / alone;

/// A role, the others on its scheduler, and whether other schedulers use the banks that it uses.
using Company = std::tuple<WarpRole, Mix, bool>;

std::vector<std::pair<Company, Rows>> companies_of(const std::vector<Rows>& races) {
    const Formula uses_banks = role == WarpRole::shared_load || role == WarpRole::shared_conflict;
    std::map<Company, Rows> companies;
    for (const Rows& race : races) {
        for (const Rows& warps : by_scheduler(race)) {
            const bool is_crowded = race.count(uses_banks) > warps.count(uses_banks);
            for (const Row row : warps.where(alone > 0)) {
                Mix others = each(warps.where([&](Row other) { return other != row; }), role_at);
                std::ranges::sort(others);
                companies[{role_at(row), others, is_crowded && row[uses_banks] > 0}].push_back(row);
            }
        }
    }
    return {companies.begin(), companies.end()};
}

std::string loss_text(const Rows& rows) {
    const auto percent = [](double share) {
        return number_text(100 * share, share > 0.99 ? 1 : 0);
    };
    return rows.max(loss) - rows.min(loss) < least_loss
               ? percent(rows.median(loss))
               : percent(rows.min(loss)) + " to " + percent(rows.max(loss));
}

}  // namespace

void note_sharing(Analysis& analysis, const std::vector<Rows>& races) {
    constexpr std::size_t most_named = 3;
    auto companies = companies_of(races);
    // The smallest company says the most about one neighbour.
    std::ranges::stable_sort(companies, {}, [](const auto& one) {
        return std::pair(std::max<std::size_t>(std::get<Mix>(one.first).size(), 1),
                         -one.second.median(loss));
    });
    Strings parts;
    std::vector<Record> records;
    for (const auto& [company, rows] : companies) {
        const auto& [own, others, shares_banks] = company;
        if (rows.max(loss) >= least_loss && parts.size() < most_named) {
            parts.push_back(
                fmt::format("A warp of {} {} loses {}%{}{}.", role_words(own),
                            others.empty() ? "on a scheduler of its own"
                                           : "that shares its scheduler with " + mix_words(others),
                            loss_text(rows), parts.empty() ? " of the speed that it has alone" : "",
                            shares_banks ? " while other schedulers load shared memory too" : ""));
        }
        records.push_back({{"role", name_of(own)},
                           {"beside", mix_text(others)},
                           {"banks_shared_with", shares_banks ? "other schedulers" : "none"},
                           {"ops_per_cycle", rows.median(warp_rate)},
                           {"ops_per_cycle_min", rows.min(warp_rate)},
                           {"ops_per_cycle_max", rows.max(warp_rate)},
                           {"loss", rows.median(loss)}});
    }
    analysis.note(races.empty() ? Row{} : races[0][0], "scheduler_sharing",
                  {{"companies", records}}, "{}",
                  parts.empty() ? "No effect found: every warp runs within 2% of its speed alone."
                                : join(parts, " "));
}

void note_alone(Analysis& analysis, const Rows& rows) {
    Listing list;
    for (const Rows& own : rows.by_value(role_at)) {
        const double rate = own[0][alone];
        list.add(
            rate_text(1 / rate) + (list.texts.empty() ? " cycles for " : " for ") +
                role_words(role_at(own[0])),
            own[0].record({role}) + Record{{"ops_per_cycle", rate}, {"cycles_per_op", 1 / rate}});
    }
    analysis.footnote("alone", {{"roles", list.records}},
                      "In a lone warp, with its loop, an operation takes {}.",
                      join_and(list.texts));
}

void explain_sharers(Analysis& analysis) {
    const std::size_t sharing = analysis.rows.count(sharers > 0);
    analysis.note("sharers", {{"warps", sharing}},
                  "{} of {} would share a scheduler with a working warp. How a scheduler divides "
                  "its turns has no model: it must be measured.",
                  count_text(sharing), counted(analysis.rows.size(), "warp"));
}

}  // namespace gpuprobe::warp
