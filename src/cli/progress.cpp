#include "cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "cli/output.hpp"
#include "runner/signals.hpp"

namespace gpuprobe {
namespace {

std::string duration_text(double seconds) {
    if (seconds < 90) {
        return fmt::format("{:.0f} s", seconds);
    }
    return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60)
                          : fmt::format("{:.1f} h", seconds / 3600);
}

/// Redraws `line_at(seconds)` until it is told to stop, and then wipes it.
template <class LineAt>
void draw_until(const std::stop_token& stop, LineAt line_at) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    const std::size_t width = Screen::of_descriptor(STDERR_FILENO).columns - 1;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any wake;
    do {
        const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
        print_diagnostic("\r" + padded_right(clipped(line_at(seconds), width), width));
        wake.wait_for(lock, stop, std::chrono::milliseconds(250), [] { return false; });
    } while (!stop.stop_requested());
    print_diagnostic("\r" + std::string(width, ' ') + "\r");
}

}  // namespace

std::string Progress::line(const Job& job, double seconds) const {
    const std::string running = job.name + (seconds < 1 ? " ..." : ", " + duration_text(seconds));
    if (estimate_.total() == 1) {
        return "measuring " + running;
    }
    constexpr std::size_t bar = 16;
    const std::size_t filled = bar * estimate_.done() / estimate_.total();
    const double left = estimate_.seconds_left(job, seconds);
    return fmt::format(
        "[{}{}] {}/{}{}: {}", std::string(filled, '#'), std::string(bar - filled, '.'),
        estimate_.done(), estimate_.total(),
        is_missing(left) ? "" : ", about " + duration_text(std::max(left, 1.0)) + " left", running);
}

Finished Progress::run(Runner& runner, const Job& job) {
    if (runner.keeps(job) || isatty(STDERR_FILENO) == 0) {
        return runner.run(job);
    }
    std::jthread drawer;
    {
        // The thread inherits this, so that a signal cannot end the program through it mid-write.
        const SignalsHeld held;
        drawer = std::jthread([&](const std::stop_token& stop) {
            draw_until(stop, [&](double seconds) { return line(job, seconds); });
        });
    }
    Finished finished = runner.run(job);
    drawer = {};
    estimate_.finish(job, finished.outcome.seconds);
    return finished;
}

}  // namespace gpuprobe
