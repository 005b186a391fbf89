#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "gpuprobe/result.hpp"
#include "io/json_input.hpp"
#include "runner/channel.hpp"
#include "runner/jobs.hpp"

namespace gpuprobe {

/// The runner's end of a worker. After any error it is of no further use: start another.
class WorkerProcess {
  public:
    explicit WorkerProcess(double timeout_s);
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;
    WorkerProcess(WorkerProcess&&) = delete;
    WorkerProcess& operator=(WorkerProcess&&) = delete;
    /// Waits until the worker has let go of the GPU.
    ~WorkerProcess();

    /// Returns at once. After the `last` job the worker starts to end while the runner goes on.
    void start(const Job& job, int device, bool last);

    /// Waits for that job, and fills the result's measured columns, device and health.
    void collect(Result& result);

    std::vector<Device> devices();

  private:
    Channel spawn();
    void request(const std::string& text);
    std::string receive();
    JsonNode answer();
    /// How it ended, as waitpid tells; nothing if it would not, and was killed.
    std::optional<int> reap(std::chrono::milliseconds patience);

    double timeout_s_;
    Deadline deadline_;
    pid_t pid_ = 0;
    bool busy_ = false;
    Channel channel_;
};

}  // namespace gpuprobe
