#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "runner/jobs.hpp"

namespace gpuprobe {

/// How long the jobs that are left will take, by those that have finished.
class TimeLeft {
  public:
    void expect(const Job& job) {
        ++probes_[job.probe->name].left;
        ++all_.left;
    }

    void finish(const Job& job, double seconds) {
        for (Tally* tally : {&probes_[job.probe->name], &all_}) {
            --tally->left;
            ++tally->done;
            tally->seconds += seconds;
        }
    }

    [[nodiscard]] std::size_t done() const { return all_.done; }
    [[nodiscard]] std::size_t total() const { return all_.done + all_.left; }

    /// While `current` has run for `seconds`. Missing until a job has finished.
    [[nodiscard]] double seconds_left(const Job& current, double seconds) const {
        double left = 0;
        for (const auto& [probe, tally] : probes_) {
            left += static_cast<double>(tally.left) * mean_of(tally);
        }
        return left - std::min(mean_of(probes_.at(current.probe->name)), seconds);
    }

  private:
    struct Tally {
        std::size_t left = 0;
        std::size_t done = 0;
        double seconds = 0;
    };

    /// A probe that has not run yet is taken to be like the others.
    [[nodiscard]] double mean_of(const Tally& own) const {
        const Tally& known = own.done > 0 ? own : all_;
        return known.done > 0 ? known.seconds / static_cast<double>(known.done) : missing;
    }

    std::map<std::string, Tally> probes_;
    Tally all_;
};

}  // namespace gpuprobe
