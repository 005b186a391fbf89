#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "calibration/baseline.hpp"
#include "runner/destination.hpp"
#include "runner/outcome.hpp"
#include "runner/worker_process.hpp"

namespace gpuprobe {

struct RunSettings {
    int device_index = 0;
    double timeout_s = 0;  ///< for each job
    bool strict = false;
    std::vector<Baseline> baselines;
};

struct Finished {
    Outcome outcome;
    std::optional<Result> result{};
};

/// Measures, judges and saves job after job, in one worker for as long as that stays sound.
class Runner {
  public:
    Runner(const Work& work, Destination destination, RunSettings settings)
        : work_(&work), destination_(std::move(destination)), settings_(std::move(settings)) {}

    /// Notes in the folder of --out that every job is yet to finish.
    void announce() const;

    /// Runs one of the work's jobs. Its failure is in the outcome, not thrown.
    Finished run(const Job& job);

  private:
    Result measure(const Job& job);
    void settle_note(const Job& job, const std::optional<Error>& error) const;

    const Work* work_;
    Destination destination_;
    RunSettings settings_;
    std::unique_ptr<WorkerProcess> worker_;
    std::optional<Error> no_gpu_;  ///< once known, it holds for every job
};

}  // namespace gpuprobe
