#include "runner/channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace gpuprobe {

void Channel::send(std::string_view message) const {
    const std::size_t size = message.size();
    std::string header(sizeof size, '\0');
    std::memcpy(header.data(), &size, sizeof size);
    if (write_all(socket_.number(), header)) {
        write_all(socket_.number(), message);
    }
}

void Channel::finish_sending() const {
    shutdown(socket_.number(), SHUT_WR);
}

std::optional<std::string> Channel::receive(Deadline deadline) const {
    std::size_t size = 0;
    std::string bytes(sizeof size, '\0');
    if (!fill(bytes, deadline)) {
        return std::nullopt;
    }
    std::memcpy(&size, bytes.data(), sizeof size);
    bytes.resize(size);
    return fill(bytes, deadline) ? std::optional(std::move(bytes)) : std::nullopt;
}

bool Channel::fill(std::string& bytes, Deadline deadline) const {
    for (std::size_t filled = 0; filled < bytes.size();) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(
            deadline - std::chrono::steady_clock::now());
        pollfd waiting{socket_.number(), POLLIN, 0};
        // What has come is taken even after the deadline: the runner may have been the slow one.
        if (poll(&waiting, 1,
                 static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, 60'000))) <= 0) {
            if (left.count() <= 0) {
                return false;
            }
            continue;
        }
        const ssize_t count = read(socket_.number(), &bytes[filled], bytes.size() - filled);
        if (count == 0 || (count < 0 && errno != EINTR)) {
            return false;
        }
        filled += count < 0 ? 0 : static_cast<std::size_t>(count);
    }
    return true;
}

}  // namespace gpuprobe
