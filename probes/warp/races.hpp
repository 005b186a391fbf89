#pragma once

#include "gpuprobe/gpuprobe.hpp"
#include "kernels/warp/race.hpp"

/// What the probes that are made of races share.
namespace gpuprobe::warp {

/// In every architecture that gpuprobe builds for. warp_scheduler_map does not assume it.
inline constexpr int schedulers_per_sm = 4;
/// Memory has a clock of its own, and which lines lie far from an SM differs from card to card.
inline constexpr double global_load_variation = 0.2;

inline Metric rate_metric(const std::string& name, const std::string& help,
                          Better better = Better::neither, double tolerance = missing) {
    return {name, "operations a cycle", help, name + "_spread", better, {tolerance, 0.05}};
}
inline const Measured samples("samples", "",
                              "undisturbed repeats; under 3, the row has no figures");
inline const Measured interrupted("interrupted", "", "repeats that another process spoiled");
inline const Param<std::string> memory("memory", "where the lines of global loads are",
                                       one_of({"l2", "dram"}), "l2");
/// The least lets a DRAM chain finish a step. The most keeps a float's count of FMAs exact.
inline Param<int> budget(const char* usual = "1000000") {
    return {"budget", "the cycles that a race lasts", between(500'000, 16'000'000), usual};
}

struct WarpOutcome {
    double slot = missing;
    Estimate rate{};
    Series progress{};  ///< operations finished within 1/32, 2/32 ... of the budget
};

/// All but the spreads are of the most typical repeat: shares from different ones need not add up.
struct RaceOutcome {
    std::vector<WarpOutcome> warps;
    Estimate rate{};
};

WarpOutcome outcome_of(const kernels::WarpReport& report, double budget_cycles);
/// Of samples whose details are their warps' outcomes.
RaceOutcome typical_outcome(const Estimate& sampled, std::size_t warps);
/// What a warp must report after that many steps in all.
std::uint32_t expected_checksum(kernels::Task task, std::uint32_t warp, std::uint32_t steps,
                                std::uint32_t ring_lines);

/// A task for each warp.
using Lineup = std::vector<kernels::Task>;

struct RaceRules {
    int budget_cycles = 0;
    bool dram = false;    ///< global loads miss L2
    bool curves = false;  ///< progress is kept over time, not only at the end
    /// Where warps' shares matter, which can differ between repeats whose totals agree.
    bool takes_all_repeats = false;
};

/// For DRAM, so large that no chain reaches the lines which the one ahead has brought into L2.
std::size_t ring_bytes_for(const RaceRules& rules, std::size_t l2_bytes);

class RaceTimer {
  public:
    RaceTimer(Bench& bench, RaceRules rules);

    /// A race of one warp, whose rate those rows refer to. It comes before their own races.
    void add_reference(const Rows& rows, kernels::Task task, const Metric& metric);
    void add(const Rows& rows, const Lineup& lineup,
             const std::function<void(const RaceOutcome&)>& store);
    void each_row(const std::function<void(Row)>& add_row) { timer_.each_row(add_row); }
    void run() { timer_.run(); }

  private:
    kernels::Ring fresh_ring();
    std::vector<Sample> take(const std::vector<const Lineup*>& lineups);
    Sample verified(const Lineup& lineup, const kernels::RaceReport& report);

    Bench* bench_;
    RaceRules rules_;
    Timer<Lineup> timer_;
    std::optional<Workspace> space_;
    kernels::Ring ring_;
    Action evict_;
    DeviceBuffer<kernels::RaceReport> reports_;
};

/// A row that is not `measured` makes the result inconclusive. Says whether another process is why.
void expect_complete(Analysis& analysis, const Formula& measured);
/// What an operation takes in a warp that nothing hinders is the baseline's.
void expect_cycles_per_op(Analysis& analysis, const std::string& role_name, const Rows& rows,
                          const Metric& rate);
/// Shares may really differ from launch to launch. That fails no law, but the reader is told.
void note_varying_rows(Analysis& analysis, const Metric& rate);
/// To three significant digits.
std::string rate_text(double value);

}  // namespace gpuprobe::warp
