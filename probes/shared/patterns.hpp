#pragma once

#include "gpuprobe/model/padding.hpp"
#include "probes/shared/pattern_timer.hpp"

/// The columns, the measurement and the laws that the shared-memory probes have in common.
namespace gpuprobe::shared {

inline const Axis<Op> op("op", "", "the instruction", one_of({"load", "store"}));
inline const Axis<int> width("width", "bytes", "of each lane's access", among({4, 8, 16}));
inline const Axis<int> stride("stride", "elements", "from one lane to the next", between(0, 65536),
                              "0..64");
inline const Measured samples("samples", "repeats", "the most that a timing of this row took");

inline constexpr Tolerance chain_tolerance{0.25, missing};
inline constexpr double issue_tolerance_cycles = 0.4;
/// Its relative tolerance is less than one wavefront in 32.
inline const Metric event("event_cycles", "cycles",
                          "per warp instruction, by CUDA events over a full grid",
                          "event_spread_cycles", Better::lower, {issue_tolerance_cycles, 0.025},
                          TimedBy::events);

/// Throws `bad_input` for an instruction that does not exist.
Access access_at(Row row);
inline Lanes plain_lanes(Row row) {
    return strided_lanes(row[stride], row[width]);
}

/// A timing beside what the model says of it. For several patterns timed as one, means.
struct Timing {
    Formula cycles;
    Formula passes;
    Formula groups;
    Formula least_passes = passes;  ///< of any pattern in it

    /// A dependent load takes a + b W + c G cycles, and a saturated SM a + b max(W, G) for each.
    [[nodiscard]] std::vector<Term> terms(const std::string& quantity) const;
};

struct BankLaw : Law {
    Access access;
    Rows rows;
    double floor = missing;  ///< off Hopper, the cycles that no instruction issues faster than

    /// Missing for a mean of patterns of which only some may be on the floor.
    [[nodiscard]] Formula cost(const Timing& timing, const std::string& quantity) const;
};

/// Holds the timings of each access to one law, and gives the laws. `quantity` is latency, issue or
/// event. A table with no columns for the access has `only` one.
std::vector<BankLaw> expect_bank_laws(Analysis& analysis, const std::string& quantity,
                                      const std::vector<Timing>& timings,
                                      std::optional<Access> only = std::nullopt);

/// A pattern that each row has, and its columns, whose names end in `suffix`.
struct Pattern {
    std::string suffix{};
    Predicted wavefronts{"wavefronts" + suffix, "wavefronts", "max(W, G)"};
    Predicted passes{"bank_passes" + suffix, "passes",
                     "W: the most distinct words in one bank, summed over the groups"};
    Predicted groups{"groups" + suffix, "groups", "G: groups of lanes served in turn"};
    Metric latency = latency_metric("latency", "of a dependent access; null for stores",
                                    chain_tolerance, suffix);
    Derived latency_residual{"latency_residual_cycles" + suffix, "cycles", "less the fitted law"};
    Metric issue = latency_metric("issue", "per warp instruction on a saturated SM",
                                  {issue_tolerance_cycles, missing}, suffix);
    Derived issue_residual{"issue_residual_cycles" + suffix, "cycles", "less the fitted law"};
    Columns columns{wavefronts, passes, groups, latency, latency_residual, issue, issue_residual};

    void predict(const Rows& rows, const std::function<Lanes(Row)>& lanes) const;
    /// Gives a reason to the rows that this GPU cannot run.
    void measure(Bench& bench, const std::function<Lanes(Row)>& lanes,
                 bool by_events_too = false) const;
    /// For a finding: the steady issue cycles, or else the model's wavefronts.
    [[nodiscard]] Formula cost(const Analysis& analysis) const {
        return analysis.is_measured ? if_steady(issue) : wavefronts;
    }
};

inline std::string cost_unit(const Analysis& analysis, double amount = 0) {
    return std::string(analysis.is_measured ? "cycle" : "wavefront") +
           (number_text(amount, 1) == "1" ? "" : "s");
}

/// The laws of latency, and then of issue, for those patterns together. It fills their residuals.
std::vector<BankLaw> expect_pattern_laws(Analysis& analysis,
                                         const std::vector<const Pattern*>& patterns);

/// Gives a profile the coefficients of those laws.
void add_law_facts(Analysis& analysis, const std::vector<BankLaw>& laws);

}  // namespace gpuprobe::shared
