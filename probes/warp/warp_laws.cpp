#include <algorithm>
#include <array>
#include <map>

#include "probes/warp/warp_rows.hpp"

namespace gpuprobe {
namespace {

constexpr double step = kernels::operations_per_step;
constexpr Tolerance equality{0, 0.001};

/// The rows of a table of warps, as the laws read them.
class Field {
  public:
    Field(const Params& params, const Table& table, std::vector<RowIndices> races, Judge& judge)
        : table_(&table),
          judge_(&judge),
          budget_(static_cast<double>(params.integer("budget"))),
          races_(std::move(races)),
          progress_(table.numbers("progress")),
          rate_(table.numbers("ops_per_cycle")),
          spread_(table.numbers("ops_per_cycle_spread")),
          alone_(table.numbers("alone_ops_per_cycle")),
          alone_spread_(table.numbers("alone_ops_per_cycle_spread")) {
        for (const RowIndices& race : races_) {
            for (const std::size_t row : race) {
                by_role_[role_at(table, row)].push_back(row);
            }
            for (const RowIndices& warps : by_scheduler(table, race)) {
                schedulers_.push_back(warps);
                if (warps.size() == 1 && is_alu(role_at(table, warps.front()))) {
                    unhindered_.push_back(warps.front());
                }
            }
        }
    }

    /// Warps that have a scheduler each and use nothing else progress alike, wherever they are.
    void check_equal_progress(const Strings& mix_axes) const {
        std::map<std::string, RowIndices> peers;
        for (const std::size_t row : unhindered_) {
            peers[row_text(*table_, mix_axes, row) + table_->texts("role")[row]].push_back(row);
        }
        std::vector<Comparison> rows;
        for (const auto& [name, group] : peers) {
            const std::size_t fastest =
                std::ranges::max(group, {}, [&](std::size_t row) { return rate_[row]; });
            for (const std::size_t row : group.size() > 1 ? group : RowIndices{}) {
                rows.push_back(
                    {row, rate_[fastest], rate_[row], std::fmax(spread_[row], spread_[fastest])});
            }
        }
        if (rows.empty()) {
            judge_->skip("warp.equal_progress", "no two like ALU warps have a scheduler each");
        } else {
            judge_->compare({"warp.equal_progress", equality}, CheckKind::law, rows);
        }
    }

    /// A scheduler issues one instruction a cycle at most, and does not rest while a warp can go.
    void check_schedulers() const {
        std::vector<Comparison> limit;
        std::vector<Comparison> busy;
        for (const RowIndices& warps : schedulers_) {
            double issued = 0;
            for (const std::size_t row : warps) {
                issued += progress_[row] / budget_;
            }
            limit.push_back({warps.front(), 1, issued});
            const auto eager =
                std::ranges::find(warps, WarpRole::independent_alu,
                                  [&](std::size_t r) { return role_at(*table_, r); });
            if (eager != warps.end()) {
                busy.push_back({*eager, alone_[*eager], issued, alone_spread_[*eager]});
            }
        }
        judge_->compare({"warp.issue_limit", {0, 0.001}}, CheckKind::law, limit, Bound::at_most);
        if (!busy.empty()) {
            judge_->compare({"warp.scheduler_busy", {0, 0.15}}, CheckKind::law, busy,
                            Bound::at_least);
        }
    }

    void check_roles() const {
        std::vector<Comparison> counts;
        for (const auto& [role, rows] : by_role_) {
            const std::string id = "warp." + role_name(role);
            std::vector<Comparison> company;
            std::vector<std::pair<std::size_t, std::string>> lone{
                {rows.front(), "alone_ops_per_cycle"}};
            for (const std::size_t row : rows) {
                company.push_back({row, alone_[row], rate_[row], alone_spread_[row]});
                counts.push_back({row, progress_[row] + step / 2, rate_[row] * budget_});
            }
            for (const std::size_t row : unhindered_) {
                if (role_at(*table_, row) == role) {
                    lone.emplace_back(row, "ops_per_cycle");
                }
            }
            const bool global = role == WarpRole::global_load;
            judge_->compare({id + ".no_speedup", {0, global ? global_load_variation : 0.02}},
                            CheckKind::law, company, Bound::at_most);
            if (!global) {
                hold_cycles_per_op(*table_, id + ".cycles_per_op", lone, *judge_);
            }
        }
        // Half a step, and what rounding a rate to six places can add.
        judge_->compare({"warp.rate_matches_progress", {step / 2 + 1e-6 * budget_, 0}},
                        CheckKind::law, counts);
    }

    /// Were the loops empty, every role would run alike.
    void check_order() const {
        using enum WarpRole;
        constexpr double least_ratio = 1.5;
        constexpr std::array<std::pair<WarpRole, WarpRole>, 9> faster_and_slower{
            {{independent_alu, dependent_alu},
             {independent_alu, shared_load},
             {independent_alu, shared_conflict},
             {independent_alu, global_load},
             {dependent_alu, shared_load},
             {dependent_alu, shared_conflict},
             {dependent_alu, global_load},
             {shared_load, shared_conflict},
             {shared_load, global_load}}};
        std::vector<Comparison> rows;
        for (const auto& [faster, slower] : faster_and_slower) {
            if (by_role_.contains(faster) && by_role_.contains(slower)) {
                const std::size_t row = by_role_.at(slower).front();
                rows.push_back(
                    {row, alone_[by_role_.at(faster).front()] / least_ratio, alone_[row]});
            }
        }
        if (!rows.empty()) {
            judge_->compare({"warp.role_order", {0, 0.001}}, CheckKind::law, rows, Bound::at_most);
        }
    }

    void derive(Table& table) const {
        for (const RowIndices& race : races_) {
            double highest = 0;
            for (const std::size_t row : race) {
                highest = std::fmax(highest, rate_[row] / alone_[row]);
            }
            for (const std::size_t row : race) {
                table.numbers("slowdown")[row] =
                    rate_[row] > 0 ? alone_[row] / rate_[row] : missing;
                table.numbers("relative_progress")[row] = rate_[row] / alone_[row] / highest;
            }
        }
    }

  private:
    const Table* table_;
    Judge* judge_;
    double budget_;
    std::vector<RowIndices> races_;
    std::span<const double> progress_;
    std::span<const double> rate_;
    std::span<const double> spread_;
    std::span<const double> alone_;
    std::span<const double> alone_spread_;
    std::map<WarpRole, RowIndices> by_role_;
    std::vector<RowIndices> schedulers_;
    RowIndices unhindered_;  ///< ALU warps that have a scheduler to themselves
};

}  // namespace

void calibrate_warps(const Params& params, Table& table, const Strings& mix_axes, Judge& judge) {
    RowIndices measured = rows_with(table, {"slot", "progress", "ops_per_cycle"});
    std::erase_if(measured, [&](std::size_t row) {
        return role_at(table, row) != WarpRole::idle &&
               is_missing(table.numbers("alone_ops_per_cycle")[row]);
    });
    name_gaps(table, measured, judge);
    std::vector<RowIndices> races = working_warps(table);
    if (races.empty()) {
        return;
    }
    const Field field(params, table, std::move(races), judge);
    field.check_equal_progress(mix_axes);
    field.check_schedulers();
    field.check_roles();
    field.check_order();
    field.derive(table);
}

}  // namespace gpuprobe
