#include "runner/user_program.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <poll.h>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "formats/files.hpp"
#include "gpuprobe/error.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "runner/signals.hpp"

namespace gpuprobe {
namespace {

constexpr std::array passed_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};

/// 0 once it has ended, since its number may then be another's.
std::atomic<pid_t>& running_program() {
    static std::atomic<pid_t> pid = 0;
    return pid;
}

/// Where the witness says which signals it gets.
std::atomic<int>& witness_pipe() {
    static std::atomic<int> descriptor = -1;
    return descriptor;
}

/// Nothing tells a signal to gpuprobe alone from one to its whole group, which the program has had
/// already. So an idle process stays in the group as a witness. `signals` must be blocked.
void start_witness(const sigset_t& signals) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        return;
    }
    if (const pid_t parent = getpid(); fork() == 0) {
        prctl(PR_SET_NAME, "signal_witness");  // which `pkill gpuprobe` passes by
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int number = 0; getppid() == parent && sigwait(&signals, &number) == 0;) {
            std::ignore = write(ends[1], &number, sizeof number);
        }
        _exit(0);
    }
    close(ends[1]);
    witness_pipe() = ends[0];
}

void pass_on(int number, siginfo_t* info, void* /*context*/) {
    constexpr int patience_ms = 100;
    const int error = errno;
    pollfd witness{witness_pipe(), POLLIN, 0};
    int seen = 0;
    const bool is_for_group =
        poll(&witness, 1, patience_ms) > 0 && read(witness.fd, &seen, sizeof seen) > 0;
    if (const pid_t pid = running_program();
        pid != 0 && info->si_pid != pid && (!is_for_group || getpgid(pid) != getpgrp())) {
        kill(pid, number);
    }
    errno = error;
}

}  // namespace

UserProgram::UserProgram(Strings words, const std::map<std::string, std::string>& variables,
                         bool prints_to_standard_error) {
    std::vector<char*> arguments;
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);

    // The child writes errno here if it cannot become the program.
    std::array<int, 2> ends{};
    const bool has_pipe = pipe2(ends.data(), O_CLOEXEC) == 0;
    const Descriptor reader(has_pipe ? ends[0] : -1);
    Descriptor writer(has_pipe ? ends[1] : -1);

    sigset_t passed{};
    sigset_t before{};
    sigemptyset(&passed);
    for (const int number : passed_signals) {
        sigaddset(&passed, number);
    }
    pthread_sigmask(SIG_BLOCK, &passed, &before);
    pid_ = has_pipe ? fork() : -1;
    int failure = errno;
    if (pid_ == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);  // the one signal that cannot be passed on
        restore_signal_handlers();
        pthread_sigmask(SIG_SETMASK, &before, nullptr);
        for (const auto& [name, value] : variables) {
            setenv(name.c_str(), value.c_str(), 1);
        }
        if (prints_to_standard_error) {
            dup2(STDERR_FILENO, STDOUT_FILENO);
        }
        execvp(arguments[0], arguments.data());
        failure = errno;
        _exit(write(writer.number(), &failure, sizeof failure) > 0 ? 127 : 126);
    }
    writer = Descriptor();
    start_witness(passed);
    running_program() = std::max(pid_, 0);
    for (const int number : passed_signals) {
        struct sigaction action{};
        action.sa_sigaction = pass_on;
        action.sa_mask = passed;
        action.sa_flags = SA_SIGINFO | SA_RESTART;
        sigaction(number, &action, nullptr);
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);

    if (pid_ < 0 || read(reader.number(), &failure, sizeof failure) > 0) {
        errno = failure;
        std::string message = in_quotes(words.front()) + " cannot be run: " + system_error_text();
        if (failure == ENOENT && access(words.front().c_str(), X_OK) == 0 &&
            words.front().find('/') == std::string::npos) {
            message += "; for the one in this folder, say ./" + words.front();
        }
        throw Error(Exit::bad_input, "no_program", message);
    }
}

ProgramEnd UserProgram::wait() const {
    // It stays a zombie, so that no other process has its number while a signal may be passed on.
    siginfo_t info{};
    while (waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOWAIT) != 0 &&
           errno == EINTR) {
    }
    running_program() = 0;
    waitpid(pid_, nullptr, 0);
    return info.si_code == CLD_EXITED ? ProgramEnd{info.si_status, 0}
                                      : ProgramEnd{128 + info.si_status, info.si_status};
}

void exit_by_signal(int number) {
    static const int last = number;
    std::ignore = std::atexit([] {
        prctl(PR_SET_DUMPABLE, 0);
        std::ignore = std::signal(last, SIG_DFL);
        std::ignore = std::raise(last);
    });
}

}  // namespace gpuprobe
