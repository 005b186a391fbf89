#pragma once

#include <csignal>

namespace gpuprobe {

/// SIGINT, SIGTERM and SIGHUP end the program with 128 + their number. A closed pipe and a
/// file-size limit become errors of the write, which can be reported.
void install_signal_handlers();

/// Holds those signals back while it lives, so that a finished result still reaches its file.
class SignalsHeld {
  public:
    SignalsHeld();
    SignalsHeld(const SignalsHeld&) = delete;
    SignalsHeld& operator=(const SignalsHeld&) = delete;
    SignalsHeld(SignalsHeld&&) = delete;
    SignalsHeld& operator=(SignalsHeld&&) = delete;
    ~SignalsHeld();

  private:
    sigset_t before_{};
};

}  // namespace gpuprobe
