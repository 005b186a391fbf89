#pragma once

#include <memory>
#include <vector>

#include "gpuprobe/cuda/check.hpp"

namespace gpuprobe {

/// CUDA events between launches that run back to back.
class Events {
  public:
    /// Gives the mark's number.
    std::size_t mark() {
        if (marks_ == events_.size()) {
            cudaEvent_t event = nullptr;
            cuda_check(cudaEventCreate(&event), "cudaEventCreate");
            events_.emplace_back(event);
        }
        cuda_check(cudaEventRecord(events_[marks_].get()), "cudaEventRecord");
        return marks_++;
    }

    /// From the mark before that one, once the GPU has come to it.
    [[nodiscard]] double ms_until(std::size_t mark) const {
        float ms = 0;
        cuda_check(cudaEventSynchronize(events_.at(mark).get()), "an event-timed kernel");
        cuda_check(cudaEventElapsedTime(&ms, events_.at(mark - 1).get(), events_[mark].get()),
                   "cudaEventElapsedTime");
        return ms;
    }

    void restart() { marks_ = 0; }

  private:
    struct Destroy {
        void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
    };
    std::vector<std::unique_ptr<CUevent_st, Destroy>> events_;
    std::size_t marks_ = 0;
};

}  // namespace gpuprobe
