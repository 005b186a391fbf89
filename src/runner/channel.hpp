#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "formats/files.hpp"

namespace gpuprobe {

using Deadline = std::chrono::steady_clock::time_point;

/// Whole messages between the runner and its worker, over a socket.
class Channel {
  public:
    explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

    /// If the other end has gone, the next `receive` says so.
    void send(std::string_view message) const;

    /// Lets the other end know that nothing more will be sent.
    void finish_sending() const;

    /// Nothing, if the other end has gone or the deadline has passed.
    [[nodiscard]] std::optional<std::string> receive(Deadline deadline = Deadline::max()) const;

  private:
    [[nodiscard]] bool fill(std::string& bytes, Deadline deadline) const;

    Descriptor socket_;
};

}  // namespace gpuprobe
