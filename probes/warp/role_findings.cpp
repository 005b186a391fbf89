#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "probes/warp/warp_rows.hpp"

namespace gpuprobe {
namespace {

/// Less than this is not called a loss.
constexpr double least_loss = 0.02;

Finding alone_finding(const Table& table, const std::vector<RowIndices>& races) {
    std::map<WarpRole, double> rates;
    for (const RowIndices& race : races) {
        for (const std::size_t row : race) {
            rates.try_emplace(role_at(table, row), table.numbers("alone_ops_per_cycle")[row]);
        }
    }
    Strings parts;
    std::vector<Record> records;
    for (const auto& [role, rate] : rates) {
        parts.push_back(role_name(role) + " " + rate_text(1 / rate));
        records.push_back(
            {{"role", role_name(role)}, {"ops_per_cycle", rate}, {"cycles_per_op", 1 / rate}});
    }
    return {"alone",
            "Cycles an operation alone, loop included: " + join(parts, ", ") + ".",
            {{"roles", records}}};
}

/// The warps of one role that had the same company on their scheduler.
struct Company {
    WarpRole role;
    Mix others;
    bool banks_shared;  ///< with warps of other schedulers, so the loss may be theirs
    std::vector<double> rates{};
    double alone = 0;

    [[nodiscard]] double loss() const { return 1 - median(rates) / alone; }
    [[nodiscard]] double loss_at(double rate) const { return 1 - rate / alone; }

    [[nodiscard]] std::string text() const {
        const auto [least, most] = std::ranges::minmax(rates);
        const auto percent = [&](double rate) {
            return number_text(100 * loss_at(rate), loss_at(rate) > 0.99 ? 1 : 0);
        };
        const bool alike = loss_at(least) - loss_at(most) < least_loss;
        return fmt::format(
            "{} {} loses {}%{}", role_name(role),
            others.empty() ? "on a scheduler of its own" : "beside " + mix_text(others),
            alike ? percent(median(rates)) : percent(most) + " to " + percent(least),
            banks_shared ? " while other schedulers load shared memory too" : "");
    }
};

std::vector<Company> companies_of(const Table& table, const std::vector<RowIndices>& races) {
    const auto uses_banks = [&](std::size_t row) {
        const WarpRole role = role_at(table, row);
        return role == WarpRole::shared_load || role == WarpRole::shared_conflict;
    };
    std::map<std::tuple<WarpRole, Mix, bool>, Company> companies;
    for (const RowIndices& race : races) {
        for (const RowIndices& warps : by_scheduler(table, race)) {
            Mix all;
            std::ranges::transform(warps, std::back_inserter(all),
                                   [&](std::size_t row) { return role_at(table, row); });
            std::ranges::sort(all);
            for (const std::size_t row : warps) {
                const WarpRole role = role_at(table, row);
                Mix others = all;
                others.erase(std::ranges::find(others, role));
                const bool shared = uses_banks(row) && std::ranges::count_if(race, uses_banks) >
                                                           std::ranges::count_if(warps, uses_banks);
                Company& company =
                    companies.try_emplace({role, others, shared}, Company{role, others, shared})
                        .first->second;
                company.rates.push_back(table.numbers("ops_per_cycle")[row]);
                company.alone = table.numbers("alone_ops_per_cycle")[row];
            }
        }
    }
    std::vector<Company> list;
    for (auto& [key, company] : companies) {
        if (company.alone > 0) {
            list.push_back(std::move(company));
        }
    }
    return list;
}

Finding sharing_finding(std::vector<Company> companies) {
    constexpr std::size_t most_named = 3;
    // The smallest company says the most about one neighbour.
    std::ranges::stable_sort(companies, {}, [](const Company& company) {
        return std::pair{std::max<std::size_t>(company.others.size(), 1), -company.loss()};
    });
    Strings parts;
    std::vector<Record> records;
    for (const Company& company : companies) {
        const auto [least, most] = std::ranges::minmax(company.rates);
        if (company.loss_at(least) >= least_loss && parts.size() < most_named) {
            parts.push_back(company.text());
        }
        records.push_back(
            {{"role", role_name(company.role)},
             {"beside", mix_text(company.others)},
             {"banks_shared_with", company.banks_shared ? "other schedulers" : "none"},
             {"ops_per_cycle", median(company.rates)},
             {"ops_per_cycle_min", least},
             {"ops_per_cycle_max", most},
             {"loss", company.loss()}});
    }
    return {"scheduler_sharing",
            parts.empty() ? "No effect found: every warp runs within 2% of its speed alone."
                          : "Against its speed alone, " + join(parts, "; ") + ".",
            {{"companies", records}}};
}

}  // namespace

std::vector<Finding> role_findings(const Table& table, const std::vector<RowIndices>& races) {
    if (races.empty()) {
        return {};
    }
    return {sharing_finding(companies_of(table, races)), alone_finding(table, races)};
}

Finding sharing_prediction(const Table& table) {
    const auto sharing =
        std::ranges::count_if(table.numbers("sharers"), [](double sharers) { return sharers > 0; });
    return {
        "sharers",
        fmt::format("{} of {} would share a scheduler with a working warp. How a scheduler "
                    "divides its turns has no model: it must be measured.",
                    count_text(static_cast<std::size_t>(sharing)), counted(table.rows(), "warp")),
        {{"warps", static_cast<double>(sharing)}}};
}

}  // namespace gpuprobe
