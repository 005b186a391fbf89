#include <future>

#include "gpuprobe/parallel.hpp"
#include "probes/shared/phase_sweep.hpp"

namespace gpuprobe::shared::phase_sweep {
namespace {

/// Among thousands of cells, a few come out a microsecond short in every repeat alike. At 2 GHz
/// that is 1.4% of this, against a tolerance of 2.5%.
constexpr double event_extra_cycles = 140'000;

/// The fastest or the slowest of a cell's patterns that the model calls alike. Whatever the law
/// turns out to be, the cell's worst pattern is one of these.
struct Extreme {
    std::ptrdiff_t pattern = 0;
    FitPoint point;
};
/// Those of each row.
using Extremes = std::vector<std::vector<Extreme>>;

/// Some cells with all their patterns, and what the model says of each.
struct Batch {
    Rows rows;
    std::vector<std::size_t> firsts;  ///< of each cell's patterns, and then their end
    PatternSet patterns{word_load};
    std::vector<std::uint8_t> wavefronts;
    std::vector<PatternTiming> latencies;  ///< empty until it has been timed

    /// Takes cells from the back of `waiting` while they fit.
    void refill(const Params& params, Rows& waiting) {
        rows.clear();
        latencies.clear();
        for (firsts = {0}; !waiting.empty(); waiting.pop_back()) {
            const std::size_t end = firsts.back() + cell_at(params, waiting.back()).patterns();
            if (end > most_cell_patterns) {
                break;
            }
            rows.push_back(waiting.back());
            firsts.push_back(end);
        }
        patterns.resize(firsts.back());
        wavefronts.resize(firsts.back());
        parallel_for(rows.size(), 1 + rows.size() / 32, [&](std::size_t i) {
            std::size_t next = firsts[i];
            std::uint8_t passes = 0;
            cell_at(params, rows[i]).for_each_pattern([&](const Lanes& lanes, bool begins_stretch) {
                passes = begins_stretch
                             ? static_cast<std::uint8_t>(bank_cost(word_load, lanes).passes)
                             : passes;
                patterns.set(next, lanes);
                wavefronts[next++] = passes;
            });
        });
    }

    /// Gives the rows that it filled.
    Rows record(Extremes& extremes) const {
        parallel_for(latencies.empty() ? 0 : rows.size(), 1 + rows.size() / 32, [&](std::size_t i) {
            const auto cell = std::span(latencies).subspan(firsts[i], firsts[i + 1] - firsts[i]);
            std::array<std::array<const PatternTiming*, 2>, warp_lanes + 1> by_wavefronts{};
            double sum = 0;
            for (const PatternTiming& one : cell) {
                auto& [fastest, slowest] = by_wavefronts[wavefronts[&one - latencies.data()]];
                fastest = fastest == nullptr || one.cycles < fastest->cycles ? &one : fastest;
                slowest = slowest == nullptr || one.cycles > slowest->cycles ? &one : slowest;
                sum += one.cycles;
            }
            for (const PatternTiming* one : by_wavefronts | std::views::join) {
                if (one != nullptr) {
                    const double modelled = wavefronts[one - latencies.data()];
                    extremes[rows[i].index()].push_back(
                        {one - cell.data(), {{1, modelled}, one->cycles}});
                }
            }
            const auto highest = [&](auto member) {
                return std::ranges::max(cell, {}, member).*member;
            };
            rows[i].set(mean, Estimate{sum / static_cast<double>(cell.size()),
                                       highest(&PatternTiming::spread_cycles)});
            rows[i].set(least, std::ranges::min(cell, {}, &PatternTiming::cycles).cycles);
            rows[i].set(most, highest(&PatternTiming::cycles));
            rows[i].set(samples, highest(&PatternTiming::samples));
        });
        return latencies.empty() ? Rows{} : rows;
    }

    void time_by_events(PatternTimer& on_gpu) const {
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const auto cell = std::span(wavefronts).subspan(firsts[i], firsts[i + 1] - firsts[i]);
            const double usual =
                std::reduce(cell.begin(), cell.end(), 0.0) / static_cast<double>(cell.size());
            on_gpu.add_events(rows[i], firsts[i], cell.size(), usual,
                              [row = rows[i]](const Estimate& cycles) {
                                  row.set(event, cycles);
                                  row.set(event_ms, 65.536 * cycles.value / cycles.mhz);
                                  row.set(samples, cycles.samples.size());
                              });
        }
        on_gpu.run_events();
    }
};

/// Only when every cell is timed is there a law to be worst against.
void name_worst_patterns(Bench& bench, const Extremes& extremes) {
    const Fit law =
        fit_law(each(std::views::join(extremes), &Extreme::point), chain_tolerance.absolute);
    for (const Row row : bench.rows.with({mean})) {
        // Of those that differ only by rounding, the first.
        const Extreme worst = std::ranges::max(extremes[row.index()], {}, [&](const Extreme& one) {
            return std::round(1e5 * std::abs(one.point.value - law.at(one.point.terms)));
        });
        const auto [warp, phase] = std::div(worst.pattern, cell_at(bench.params, row).phases);
        row.set(worst_warp, warp);
        row.set(worst_phase, phase);
        row.set(worst_cycles, worst.point.value);
    }
}

}  // namespace

void measure(Bench& bench) {
    const Params& params = bench.params;
    Rows waiting = bench.shuffled_rows();
    Batch current;
    Batch next;
    // While CUDA starts, on the guess that the GPU has room for every cell.
    auto guessed = std::async(std::launch::async, [&] {
        current.patterns.resize(most_cell_patterns);  // faults its pages in
        next.patterns.resize(most_cell_patterns);
        current.refill(params, waiting);
    });
    PatternTimer on_gpu(bench, event_extra_cycles);
    guessed.get();
    if (bench.rows.count([&](Row row) {
            return !row.admit(needs_shared(bench.device(), cell_at(params, row).end_bytes()));
        }) > 0) {
        waiting = bench.shuffled_rows();
        current.refill(params, waiting);
    }
    Extremes extremes(bench.rows.size());
    for (; !current.rows.empty(); std::swap(current, next)) {
        // While the GPU times one batch, the other is recorded and filled again.
        auto refilled = std::async(std::launch::async, [&] {
            Rows recorded = next.record(extremes);
            next.refill(params, waiting);
            return recorded;
        });
        on_gpu.load(current.patterns);
        if (params[timer] == "event") {
            current.time_by_events(on_gpu);
        } else {
            current.latencies = on_gpu.latency();
        }
        bench.publish(refilled.get());
    }
    next.record(extremes);
    name_worst_patterns(bench, extremes);
}

}  // namespace gpuprobe::shared::phase_sweep
