#include <thread>

#include "gpuprobe/gpuprobe.hpp"
#include "kernels/launch/offsets.hpp"
#include "kernels/launch/slice.hpp"

namespace gpuprobe::launch::launch_transients {

using kernels::most_rounds;
using kernels::round_warps;

/// Of the steady figure.
constexpr double steady_share = 0.05;
constexpr int round_iterations = 8;

/// In the order of `RoundWork`, but for the last.
const Strings works{"dependent_alu", "independent_alu", "barrier", "l2_read"};
const Axis<std::string> after("after", "", "what comes before the first step",
                              one_of({"itself", "idle", "other_kernel", "late_start"}));
const Axis<std::string> work(
    "work", "",
    "of the kernel; launches have independent_alu and l2_read, and late_start the first three",
    one_of(works));
const Axis<int> step("step", "",
                     "the launch, or after late_start the round within one launch, counted from 1",
                     between(1, most_rounds), "1..8");
const Param<int> idle_ms("idle_ms", "for which the GPU is left idle", between(1, 10'000), "20");
const Param<std::uint32_t> offset("offset_cycles", "by which half the warps start late",
                                  between(100, 100'000), "500");
const Param<int> repeats = repeats_parameter("7");
const Metric time("time_us", "us", "of the launch's median block, by the GPU's own clocks",
                  "spread_us", Better::lower, {0.3, 0.1}, TimedBy::events);
const Measured by_events("event_us", "us",
                         "between two events around the call, as a plain timing loop reads it");
const Metric lag =
    latency_metric("lag", "by which the late warps begin that round after the others", {60, 0.15});
const Formula is_offset = after == "late_start";

void choose_rows(Plan& plan) {
    const auto count = plan.add_grid(
        when(is_offset, work != "l2_read", work == "independent_alu" || work == "l2_read"));
    refuse_if(count == 0,
              "launches have the work independent_alu or l2_read, and late_start any but l2_read");
}

/// The kernels of one run, whose outputs are checked once.
class Kernels {
  public:
    explicit Kernels(Bench& bench)
        : sms_(bench.device().sms),
          slice_steps_(static_cast<int>(std::max<std::int64_t>(
              bench.device().l2_bytes / 4 / sms_ / kernels::slice_step_bytes, 1))),
          space_(bench, slice_bytes(), "the data of l2_read") {
        fill(space_.data(), space_.bytes());
        spans_.zeroed(sms_);
        clocks_.zeroed(threads() / warp_lanes * most_rounds);
    }

    Action launch_of(const std::string& name, int rounds, std::uint32_t offset_cycles) {
        if (name == "l2_read") {
            return checksummed(kernels::Slices{sms_, slice_steps_, space_.data(), spans_.data()},
                               kernels::launch_slices, stream_sum(slice_bytes()));
        }
        const kernels::Rounds own{
            {.blocks = sms_,
             .count = round_iterations,
             .spans = spans_.data(),
             .results = results_.zeroed(threads())},
            static_cast<kernels::RoundWork>(std::ranges::find(works, name) - works.begin()),
            rounds,
            offset_cycles,
            clocks_.data()};
        const Action launch = [own] { cuda_check(kernels::launch_rounds(own)); };
        launch();
        const std::array expected{std::uint64_t{kernels::round_fmas} * round_iterations *
                                  (rounds + 1)};
        verify(results_agree(expected, results_.download(threads()), 0));
        return launch;
    }

    /// These are of the last launch.
    [[nodiscard]] double block_us(Bench& bench) const {
        const Sample cycles = span_sample(spans_.download(sms_));
        // Before Hopper, %globaltimer ticks too seldom to give the clock of so short a launch.
        return cycles.value /
               (needs_sm(bench.device(), 90).empty() ? cycles.mhz : bench.highest_clock_mhz());
    }

    [[nodiscard]] Reals lags(int rounds) const {
        const std::vector<std::uint64_t> clocks =
            clocks_.download(threads() / warp_lanes * most_rounds);
        return each(first_indices(rounds), [&](std::size_t round) {
            return median(
                each(first_indices(std::size_t{round_warps} / 2 * sms_), [&](std::size_t pair) {
                    const std::size_t early =
                        (pair / 4 * round_warps + pair % 4) * most_rounds + round;
                    return static_cast<double>(static_cast<std::int64_t>(
                        clocks[early + std::size_t{4} * most_rounds] - clocks[early]));
                }));
        });
    }

  private:
    [[nodiscard]] std::size_t threads() const {
        return std::size_t{warp_lanes} * round_warps * sms_;
    }
    [[nodiscard]] std::int64_t slice_bytes() const {
        return std::int64_t{kernels::slice_step_bytes} * slice_steps_ * sms_;
    }

    int sms_;
    int slice_steps_;
    Workspace space_;
    DeviceBuffer<kernels::Span> spans_;
    DeviceBuffer<std::uint64_t> clocks_;
    DeviceBuffer<std::uint64_t> results_;
};

/// The median of each place in a series, which is taken again and again as a whole.
std::vector<Estimate> sample_series(Bench& bench, std::size_t length,
                                    const std::function<Reals()>& take) {
    const auto take_round = [&](const std::vector<std::size_t>& places, int /*round*/) {
        const Reals series = take();
        return each(places, [&](std::size_t place) { return Sample{series[place]}; });
    };
    Sampling sampling = bench.repeats(true);
    sampling.first_may_be_cold = false;
    return bench.sample(length, take_round, sampling);
}

void measure_launches(Bench& bench, const Rows& rows, Kernels& own, const Action& evict) {
    const Action launch = own.launch_of(rows[0][work], 8, 0);
    const auto steps = static_cast<std::size_t>(rows.max(step));
    const bool idles = rows[0][after] == "idle";
    // The blocks' times, those of the events, and last the blocks' time before the pause.
    const std::vector<Estimate> figures = sample_series(bench, 2 * steps + 1, [&] {
        launch();
        rough_ms(rows[0][after] == "other_kernel" ? evict : launch);
        Reals series(2 * steps + 1, own.block_us(bench));
        std::this_thread::sleep_for(std::chrono::milliseconds(idles ? bench.params[idle_ms] : 0));
        for (std::size_t i = 0; i < steps; ++i) {
            series[steps + i] = 1e3 * rough_ms(launch);
            series[i] = own.block_us(bench);
        }
        return series;
    });
    // What another process does to the caches during the pause is no effect of idling.
    if (idles && figures.front().value > (1 + steady_share) * figures.back().value &&
        bench.meets_another_process()) {
        return;
    }
    for (const Row row : rows) {
        row.set(time, figures[row[step] - 1]);
        row.set(by_events, figures[steps + row[step] - 1].value);
    }
}

void measure(Bench& bench) {
    Kernels own(bench);
    const Action evict = evictor(bench);
    for (const Rows& rows : bench.shuffled_rows().by({after, work})) {
        if (const auto rounds = static_cast<int>(rows.max(step)); rows[0][is_offset] > 0) {
            const Action launch = own.launch_of(rows[0][work], rounds, bench.params[offset]);
            const std::vector<Estimate> lags = sample_series(bench, rounds, [&] {
                launch();
                return own.lags(rounds);
            });
            std::ranges::for_each(rows, [&](Row row) { row.set(lag, lags[row[step] - 1]); });
        } else {
            measure_launches(bench, rows, own, evict);
        }
        bench.publish(rows);
    }
}

void analyse_launches(Analysis& analysis, const Rows& all) {
    const Rows rows = all.along(step, time);
    const Row first = rows.find(step == 1);
    if (!first || rows.size() < 4) {
        return;
    }
    const Rows later = rows.where(step > rows.middle()[step] - 1);
    const double steady = later.median(time);
    const double warm_ups =
        std::fmax(rows.where(magnitude(time / steady - 1) > steady_share).max(step), 0);
    const bool settles = warm_ups < rows.last()[step];
    const std::map<std::string, std::string> leads{
        {"itself", "In a loop"},
        {"other_kernel", "After a kernel that empties L2"},
        {"idle", fmt::format("After {} ms of idling", analysis.params[idle_ms])}};
    std::string outcome = warm_ups == 0
                              ? "is steady from its first launch"
                              : fmt::format("needs {} to warm up",
                                            counted(static_cast<std::size_t>(warm_ups), "run"));
    outcome = settles ? outcome : "is still not steady at the last launch";
    analysis.note(first, "warm_up",
                  {after,
                   work,
                   {"warm_up_launches", settles ? warm_ups : missing},
                   time,
                   by_events,
                   {"steady_us", steady}},
                  "{}, a kernel {} {}: it takes {:.1f} us at first and {:.1f} later. Events around "
                  "the call read {:.1f} and {:.1f}.",
                  leads.at(first[after]),
                  first[work] == "l2_read" ? "that reads from L2" : "of arithmetic", outcome, time,
                  steady, by_events, later.median(by_events));
    analysis.fact(
        {Topic::launch, "launch.warm_up",
         first.record({after, work}) +
             (first[after] == "idle" ? Record{{"idle_ms", analysis.params[idle_ms]}} : Record{}),
         settles ? warm_ups : missing, "launches", 0});
}

void note_lag(Analysis& analysis, const Rows& all) {
    const Row last = all.with({lag}).sorted(step).last();
    const double kept = last[lag] / analysis.params[offset];
    const double first = all.find(step == 1)[lag];
    const std::map<std::string, std::string> leads{
        {"dependent_alu", "Between warps that each wait for their own results"},
        {"independent_alu", "Between warps that compete for a scheduler"},
        {"barrier", "With a barrier in each round"}};
    const char* const changes = kept > 1 ? "grows" : "shrinks";
    const char* const fate = std::abs(kept) < 0.2 ? "vanishes" : changes;
    analysis.note(last[step] > 1 ? last : Row{}, "offset", {work, lag, step, {"share_kept", kept}},
                  "{}, a start offset of {} cycles {}: it is {}{:.0f} after {}.",
                  leads.at(all[0][work]), analysis.params[offset],
                  std::abs(kept - 1) < 0.25 ? "persists" : fate,
                  first > 1.25 * analysis.params[offset]
                      ? fmt::format("{:.0f} when the late warps begin, and ", first)
                      : "",
                  lag, counted(std::max(last[step] - 1, 0), "round"));
}

void analyse(Analysis& analysis) {
    const Rows launches = analysis.rows.where(!is_offset);
    const Rows offsets = analysis.rows.where(is_offset);
    const double given = analysis.params[offset];
    analysis.expect_uninterrupted("launch.complete", launches, {time, by_events});
    analysis.expect("launch.complete", offsets, holds(known(lag)));
    analysis.expect("launch.events_cover_the_kernel", launches,
                    at_most(time, by_events, {0.3, 0.05}));
    for (const Rows& alike : launches.by({work})) {
        const double steady = alike.where(after == "itself").median(time);
        analysis.expect("launch.a_loop_is_steady", alike.where(after == "itself"),
                        close_to(time, steady, {0.5, 0.15}));
        analysis.expect("launch.a_cold_cache_costs",
                        alike.where(work == "l2_read" && after == "other_kernel" && step == 1),
                        at_least(time, 1.1 * steady));
    }
    // Warps that issue in every cycle also keep the late ones from seeing that their wait is over.
    analysis.expect(
        "launch.offset_is_given", offsets.where(step == 1),
        close_to(when(work == "independent_alu", smaller(lag, given), lag), given, {150, 0.1}));
    analysis.expect("launch.barrier_ends_offset", offsets.where(work == "barrier" && step > 1),
                    at_most(magnitude(lag), 50));
    const std::vector<Rows> series = launches.by({after, work});
    analysis.for_each({series.rbegin(), series.rend()}, analyse_launches);
    analysis.for_each(offsets.where(work != "l2_read").by({work}), note_lag);
}

const Registration registration{{
    .name = "launch_transients",
    .question = "How many launches does timing take to become steady, and does a late start "
                "between warps persist?",
    .reading = "Each curve is one kernel, launched again and again after idling or after another "
               "kernel. The "
               "launches before it levels off are the warm-up that a benchmark needs. The rows of "
               "late_start "
               "follow the lag between warps of one scheduler, round by round.",
    .columns = {after, work, step, time, by_events, lag},
    .labels = {{after, "After"}, {step, "Launch or round"}, {time, "Time of the kernel"}},
    .parameters = {idle_ms, offset, repeats},
    .plan = choose_rows,
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {curves(step, {time}).by({work}).titled("The time of each launch"),
                        curves(step, {lag})
                            .where("after=late_start")
                            .titled("The lag of the late warps in each round")},
             .decimals = 1},
    .between_cards = when(work == "l2_read", 0.15, 0),
}};

}  // namespace gpuprobe::launch::launch_transients
