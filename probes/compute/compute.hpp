#pragma once

#include "gpuprobe/gpuprobe.hpp"
#include "gpuprobe/model/peaks.hpp"

/// What the compute probes share.
namespace gpuprobe::compute {

/// x x + this wanders over -2 to 2 for ever, so that a result depends on every step before it.
inline constexpr double chaotic_addend = -1.9;

inline const Param<int> heat_ms(
    "heat_ms", "each timed launch follows this much of itself, which shows the sustained clock",
    between(0, 1000), "0");

inline Metric per_cycle_metric(const std::string& stem, const std::string& help, double tolerance) {
    const std::string name = stem + "_per_cycle_per_sm";
    return {name, stem + "/cycle", help, "spread_" + name, Better::higher, {0, tolerance}};
}

inline Metric tflops_metric(const std::string& help, TimedBy timer) {
    return {"tflops", "TFLOP/s", help, "spread_tflops", Better::higher, {0, 0.1}, timer};
}

/// Stores `amount` over that time, and the clock that it ran at.
inline Store store_rate(Row row, const Metric& rate, double amount) {
    return [row, &rate, amount](const Estimate& time) {
        row.set(rate, amount / time);
        row.set(clock_mhz, time.mhz);
    };
}

inline std::string needs_wgmma(const Device& device) {
    if (sm_version(device) == 90) {
        return device.from_ptx ? "needs a build for sm_90" : "";
    }
    return not_applicable("only compute capability 9.0 has wgmma, and this GPU has " +
                          device.compute_capability);
}

/// Says so where a limit had to be a generous bound, for want of a peak.
inline void name_unknown_peak(Analysis& analysis, const std::string& id, const Rows& rows,
                              const Formula& peak) {
    if (rows.admitted().find(!known(peak))) {
        analysis.not_applicable(
            id + ".data_sheet",
            "a peak of compute capability " + analysis.device.compute_capability +
                " is not known, so its rows are held only to what the schedulers could issue");
    }
}

/// The last of the rows with the highest figure above 0.
inline Row best_row(const Rows& rows, const Formula& figure) {
    return rows.along(figure, figure).last();
}

inline void note_clocks(Analysis& analysis) {
    const Rows rows = analysis.rows.along(clock_mhz, clock_mhz);
    const double least = rows.min(clock_mhz);
    const double most = rows.max(clock_mhz);
    analysis.note(
        rows.first(), "clock", {{"least_mhz", least}, {"most_mhz", most}}, "The clock {}.",
        least > 0.99 * most
            ? fmt::format("was {:.0f} MHz throughout", rows.median(clock_mhz))
            : fmt::format(
                  "was between {:.0f} and {:.0f} MHz, depending on the work, and lowest at {}",
                  least, most, rows.first().name()));
}

}  // namespace gpuprobe::compute
