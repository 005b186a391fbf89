#include "checks/circumstances.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "checks/assess.hpp"
#include "core/cells.hpp"
#include "core/obstacles.hpp"
#include "gpuprobe/parameters.hpp"
#include "gpuprobe/row.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

void name_unmeasured_rows(const Table& table, const Device& device, Judge& judge) {
    const auto reasons = table.texts(reason_column);
    std::map<Obstacle, RowIndices> by_obstacle;
    for (std::size_t row = 0; row < reasons.size(); ++row) {
        if (!reasons[row].empty()) {
            by_obstacle[obstacle_in(reasons[row], device)].push_back(row);
        }
    }
    for (const auto& [obstacle, rows] : by_obstacle) {
        const std::string first =
            row_text(table, axis_names(table), rows.front()) + ": " + reasons[rows.front()];
        const std::string text =
            counted(rows.size(), "row") + " could not be measured, first " + first;
        if (obstacle == Obstacle::memory_in_use) {
            judge.lacks(
                "health.memory", rows.size(),
                "Since another process holds the GPU's memory, ROWS could not be measured, first " +
                    first + ".");
        } else if (obstacle == Obstacle::skipped) {
            judge.skip(unmeasured_rows_check, text);
        } else {
            judge.not_applicable(unmeasured_rows_check,
                                 text.substr(0, text.find(not_applicable_mark)));
        }
    }
}

void check_clock(const Health& health, const Device& device, Judge& judge) {
    const auto is_impossible = [](double mhz) { return mhz < 50 || mhz > 10'000; };
    const std::array clocks{health.clock_mhz, health.clock_min_mhz, health.clock_max_mhz};
    if (const auto* wrong = std::ranges::find_if(clocks, is_impossible); wrong != clocks.end()) {
        judge.lacks(
            "health.clock", 1,
            "The file gives a clock of " + number_text(*wrong) + " MHz, and no GPU runs at that.");
    } else if (device.sms > 0 && is_missing(health.clock_mhz)) {
        judge.lacks("health.clock", 1, "The file lacks the GPU's clock.");
    }
}

/// A cap on power is left out: heavy work meets it on every sound card.
void warn_of_throttling(const Health& health, Judge& judge) {
    constexpr std::array<std::pair<const char*, const char*>, 4> causes{
        {{"sw_thermal", "thermal throttling by the driver"},
         {"hw_thermal", "thermal throttling by the hardware"},
         {"hw_power_brake", "the power supply's brake"},
         {"hw_slowdown", "a hardware slowdown for heat or power"}}};
    Strings seen;
    for (const auto& [name, words] : causes) {
        if (contains(health.throttle_reasons.value_or(Strings{}), name)) {
            seen.push_back(std::string(words) + " (" + name + ")");
        }
    }
    if (!seen.empty()) {
        judge.warn("health.throttled",
                   "the clock was held back by " + join(seen, " and ") +
                       ", so times and rates may be worse than this GPU's best");
    }
}

}  // namespace

void check_circumstances(const Result& result, Judge& judge) {
    const Device device = result.environment.device.value_or(Device{});
    name_unmeasured_rows(result.table, device, judge);
    if (result.partial) {
        const auto unreached =
            std::ranges::count(result.table.texts(reason_column), unreached_reason);
        judge.lacks(partial_check, std::max<std::size_t>(unreached, 1),
                    "The run timed out, and did not reach ROWS.");
    }
    check_clock(result.health, device, judge);
    warn_of_throttling(result.health, judge);
    if (device.mps) {
        judge.skip("health.other_processes", "under MPS they cannot be seen");
        judge.warn("health.mps",
                   "MPS is on, so other processes may have run at the same time and slowed any "
                   "figure; stop it to measure");
    }
    if (device.from_ptx) {
        judge.warn("build.from_ptx",
                   "the driver compiled the kernels from PTX, so nobody has checked the code that "
                   "was timed; build with a newer CUDA toolkit");
    }
}

}  // namespace gpuprobe
