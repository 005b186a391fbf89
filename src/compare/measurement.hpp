#pragma once

#include <string>
#include <vector>

#include "checks/baseline.hpp"
#include "gpuprobe/probe.hpp"

namespace gpuprobe {

/// A measured column that has a tolerance.
struct MetricColumn {
    Column column;
    std::vector<double> values;  ///< none, if no row has one
    std::vector<double> spreads;
    std::vector<double> between_runs{};  ///< for each row, a relative tolerance; or none

    [[nodiscard]] double value(std::size_t row) const {
        return values.empty() ? missing : values[row];
    }
    [[nodiscard]] double tolerance_at(double figure) const;
    [[nodiscard]] double leeway_at(std::size_t row) const {
        return between_runs.empty() ? 0 : between_runs[row] * std::abs(values[row]);
    }
    /// Whether the row's repeats agree well enough for it to be judged.
    [[nodiscard]] bool is_steady(std::size_t row) const {
        return spreads[row] <= std::max(tolerance_at(values[row]), leeway_at(row));
    }
};

/// What comparisons need of a stored measurement.
struct Measurement {
    std::string path;
    std::string name;
    std::string probe;
    Description description;  ///< only the parts of its parameters
    Params params;
    Environment environment;
    Health health;
    Table keys;                         ///< the columns that identify a row
    std::vector<MetricColumn> metrics;  ///< the same for every result of an experiment
    std::vector<double> between_cards;  ///< for each row, a relative tolerance
    std::string doubt;                  ///< why it is inconclusive, if it is
    std::vector<Check> failed_checks;   ///< when it was measured, under that run's baselines
    std::string caveat{};               ///< the first check that does not pass, then or now

    /// Its UUID, or else the host.
    [[nodiscard]] const std::string& gpu() const {
        return environment.device ? environment.device->uuid : environment.host;
    }
    [[nodiscard]] bool is_measured(std::size_t row) const;
    /// "op=load width=4 stride=3".
    [[nodiscard]] std::string row_name(std::size_t row) const;
};

/// Labels and health are worked out afresh, if this build has the probe. Throws `bad_input`.
Measurement measurement_of(Result stored, const std::string& path, const std::string& name);

/// A text for each row, which the same point has in every result of that experiment.
Strings row_keys(const Measurement& measurement);

/// The probe, its `experiment_settings` and its metrics. Results are joined only if they agree in
/// it.
std::string experiment_of(const Measurement& measurement);

/// The swept parameters.
std::string sweep_of(const Measurement& measurement);

/// For two results of one experiment: whether their parameters call for some same row.
bool sweeps_overlap(const Measurement& a, const Measurement& b);

/// For two results of one probe: "pad=2, not pad=1".
std::string experiment_difference(const Measurement& before, const Measurement& after);

}  // namespace gpuprobe
