#pragma once

#include "runner/runner.hpp"
#include "runner/time_left.hpp"

namespace gpuprobe {

/// While a job runs, a line on standard error says how far the work is, if that is a terminal.
class Progress {
  public:
    /// For each job that will be measured, before any is.
    void expect(const Job& job) { estimate_.expect(job); }

    Finished run(Runner& runner, const Job& job);

  private:
    [[nodiscard]] std::string line(const Job& job, double seconds) const;

    TimeLeft estimate_;
};

}  // namespace gpuprobe
