#pragma once

#include <memory>
#include <vector>

#include "gpuprobe/cuda/check.hpp"

namespace gpuprobe {

/// CUDA events between launches that run back to back.
class Timeline {
  public:
    void mark() {
        if (marks_ == events_.size()) {
            cudaEvent_t event = nullptr;
            cuda_check(cudaEventCreate(&event), "cudaEventCreate");
            events_.emplace_back(event);
        }
        cuda_check(cudaEventRecord(events_[marks_++].get()), "cudaEventRecord");
    }

    /// Waits for the last mark, gives the times between neighbouring marks, and starts afresh.
    std::vector<double> take_intervals_ms() {
        std::vector<double> intervals;
        cuda_check(cudaEventSynchronize(events_.at(marks_ - 1).get()), "an event-timed kernel");
        for (std::size_t i = 1; i < marks_; ++i) {
            float ms = 0;
            cuda_check(cudaEventElapsedTime(&ms, events_[i - 1].get(), events_[i].get()),
                       "cudaEventElapsedTime");
            intervals.push_back(ms);
        }
        marks_ = 0;
        return intervals;
    }

  private:
    struct Destroy {
        void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
    };
    std::vector<std::unique_ptr<CUevent_st, Destroy>> events_;
    std::size_t marks_ = 0;
};

}  // namespace gpuprobe
