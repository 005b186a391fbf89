#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "checks/baseline.hpp"
#include "gpuprobe/claim.hpp"
#include "gpuprobe/result.hpp"
#include "gpuprobe/sampler.hpp"

namespace gpuprobe {

/// What a set of rows is held to.
struct Criterion {
    std::string id;
    Tolerance tolerance;
    TimedBy timer = TimedBy::cycles;
    /// Its figures belong to a model of GPU, and not to its whole architecture.
    bool by_model = false;
    std::optional<ColumnKey> metric{};
};

struct Point {
    std::size_t row = 0;
    FitPoint sample;
    double spread = 0;
    std::optional<ColumnKey> metric{};
};

/// Measurements that one linear law should explain. Its first term is the constant, and its second
/// is the one that the measurement must rise with.
struct Curve {
    Criterion criterion;
    Strings terms;
    std::vector<Point> points{};
};

struct Comparison {
    std::size_t row = 0;
    double expected = 0;
    double observed = 0;
    double spread = 0;
    double tolerance = missing;  ///< in place of the criterion's
};

/// The most time that event timing may lose and still be judged.
inline constexpr double most_lost_share = 0.1;

/// Whether the health checks found that event timing cannot be judged.
bool events_were_disturbed(const Health& health);

/// Collects the checks of one result. A row whose repeats spread wider than the tolerance can
/// neither pass nor fail a check: it makes the check inconclusive, unless steady rows fail it.
class Judge {
  public:
    /// All must outlive the judge. `curves` gets those that a baseline could speak of.
    Judge(const Result& result, std::span<const Baseline> baselines,
          std::vector<Curve>* curves = nullptr);

    /// Checks that one law fits the curve, that it rises, and that it is the baseline's.
    /// Gives no law if nothing was measured steadily.
    std::optional<Law> check_law(const Curve& curve);

    /// The last of those alone. Unless the figure is `required`, its absence is not named.
    void check_baseline(const Curve& curve, bool required = true);
    /// Those that match the GPU, in order.
    [[nodiscard]] const std::vector<const Baseline*>& baselines() const { return baselines_; }
    [[nodiscard]] std::span<const Baseline> baselines_of_any_gpu() const { return all_baselines_; }
    [[nodiscard]] bool has_used_a_baseline() const { return !calibration_.baseline.empty(); }
    /// The first that matches and has the figure, or null.
    [[nodiscard]] const Baseline* baseline_with(const std::string& id) const;
    void compare_with(const Baseline& baseline, const Criterion& criterion,
                      std::span<const Comparison> rows);

    void compare(const Criterion& criterion, CheckKind kind, std::span<const Comparison> rows,
                 Claim::Kind bound = Claim::Kind::close_to);

    /// Rows that have no figure and no reason: what is left of the result cannot pass.
    void lacks(std::string id, std::size_t rows,
               std::string detail = "A figure is missing from ROWS, and no reason is given.");

    void skip(std::string id, std::string reason);
    void not_applicable(std::string id, std::string reason);
    void warn(std::string id, std::string reason);

    /// Adds the health checks and the verdict. Call it once, last.
    Calibration conclude();

  private:
    std::optional<bool> check_rise(const Curve& curve, std::span<const FitPoint> steady,
                                   const Fit& fit);
    void name_unexplained_gaps(const Curve& curve);
    void add(Check check, TimedBy timer);

    const Result* result_;
    std::span<const Baseline> all_baselines_;
    std::vector<const Baseline*> baselines_;
    std::vector<Curve>* curves_;
    Calibration calibration_;
    std::set<std::size_t> unsteady_rows_;
    std::set<std::size_t> excused_rows_;  ///< distrusted, and outside some tolerance
    bool used_events_ = false;
};

}  // namespace gpuprobe
