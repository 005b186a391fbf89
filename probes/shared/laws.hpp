#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/judge.hpp"
#include "gpuprobe/model/banks.hpp"

/// The laws that every shared-memory probe holds its rows to.
namespace gpuprobe {

enum class Quantity : std::uint8_t {
    latency,  ///< a + b G + c W cycles for a dependent load
    issue,    ///< a + c max(W, G) cycles an instruction on a saturated SM
    event,    ///< the same, by CUDA events
};

inline constexpr double latency_tolerance_cycles = 0.25;
inline constexpr double issue_tolerance_cycles = 0.4;
/// Relative, and less than one wavefront in 32.
inline constexpr double event_tolerance = 0.025;

Tolerance tolerance_of(Quantity quantity);

/// Such a timing is kept, but no finding rests on it.
bool is_unsteady(Quantity quantity, double cycles, double spread_cycles);

/// "latency_cycles" and "latency_spread_cycles", each with `suffix` after it.
std::string value_column(Quantity quantity, const std::string& suffix = "");
std::string spread_column(Quantity quantity, const std::string& suffix = "");
std::vector<Column> timing_columns(Quantity quantity, const std::string& suffix = "");

/// "shared.load4".
std::string access_id(Access access);

/// A timing beside what the model says of it. For several patterns timed as one, means.
struct Observation {
    std::size_t row = 0;
    double passes = 0;
    double groups = 0;
    double cycles = 0;
    double spread_cycles = 0;
    bool conflict_free = false;  ///< of some pattern in it
};

Terms terms_of(Quantity quantity, const Observation& observation);

/// Judges the observations of one access, and keeps the laws for one finding about them all.
class BankLaws {
  public:
    BankLaws(Judge& judge, Quantity quantity) : judge_(&judge), quantity_(quantity) {}

    std::optional<Law> hold(Access access, const std::vector<Observation>& observations);

    /// Adds the finding.
    void report();

  private:
    [[nodiscard]] bool known_to_apply(Access access, const Observation& observation) const;
    void note_set_aside(const Curve& curve, const std::vector<Observation>& set_aside,
                        const std::optional<Law>& law);
    void remember(Access access, const Curve& curve, const Law& law);

    Judge* judge_;
    Quantity quantity_;
    std::vector<Record> records_;
    std::vector<std::pair<std::string, Strings>> accesses_by_formula_;
    double largest_residual_ = 0;
};

}  // namespace gpuprobe
