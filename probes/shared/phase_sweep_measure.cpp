#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <future>
#include <numeric>

#include "core/rows.hpp"
#include "gpuprobe/parallel.hpp"
#include "gpuprobe/statistics.hpp"
#include "probes/shared/event_timing.hpp"
#include "probes/shared/phase_sweep.hpp"

namespace gpuprobe::phase_sweep {
namespace {

/// Among thousands of cells, a few come out a microsecond short in every repeat alike. At 2 GHz
/// that is 1.4% of this, against a tolerance of 2.5%.
constexpr double event_extra_cycles = 140'000;

/// Some cells with all their patterns, and what the model says of each.
struct Batch {
    RowIndices rows;
    std::vector<PatternGroup> groups;
    PatternSet patterns{word_load};
    std::vector<std::uint8_t> wavefronts;
    std::vector<PatternTiming> latencies;  ///< empty until it has been timed

    /// Takes cells from the front of `waiting` while they fit.
    void refill(std::span<const std::size_t>& waiting, const std::vector<PhaseCell>& cells) {
        rows.clear();
        groups.clear();
        latencies.clear();
        std::size_t count = 0;
        for (; !waiting.empty(); waiting = waiting.subspan(1)) {
            const auto more = static_cast<std::size_t>(cells[waiting.front()].patterns());
            if (count + more > most_cell_patterns) {
                break;
            }
            rows.push_back(waiting.front());
            groups.push_back({count, more});
            count += more;
        }
        patterns.resize(count);
        wavefronts.resize(count);
        parallel_for(rows.size(), grain(), [&](std::size_t i) {
            std::size_t next = groups[i].first;
            double sum = 0;
            cells[rows[i]].for_each_pattern([&](const Lanes& lanes, bool begins_stretch) {
                patterns.set(next, lanes);
                wavefronts[next] =
                    begins_stretch ? static_cast<std::uint8_t>(bank_cost(word_load, lanes).passes)
                                   : wavefronts[next - 1];
                sum += wavefronts[next++];
            });
            groups[i].wavefronts = sum / static_cast<double>(groups[i].count);
        });
    }

    /// Cells that make a few thousand patterns.
    [[nodiscard]] std::size_t grain() const {
        return 1 + rows.size() * 4096 / (wavefronts.size() + 1);
    }
};

/// The fastest or the slowest of a cell's patterns that the model calls alike. Whatever the law
/// turns out to be, the cell's worst pattern is one of these.
struct Extreme {
    std::size_t row = 0;
    std::int64_t pattern = 0;
    FitPoint sample;
};

class LatencyRecorder {
  public:
    explicit LatencyRecorder(Table& table) : table_(&table) {}

    void record(const Batch& batch) {
        const std::span timings = batch.latencies;
        const auto mean = table_->numbers("latency_cycles");
        const auto least = table_->numbers("latency_cycles_min");
        const auto most = table_->numbers("latency_cycles_max");
        const auto spread = table_->numbers("latency_spread_cycles");
        const auto samples = table_->numbers("samples");
        for (std::size_t i = 0; i < batch.rows.size() && !timings.empty(); ++i) {
            const std::size_t row = batch.rows[i];
            const PatternGroup& group = batch.groups[i];
            const auto cell = timings.subspan(group.first, group.count);
            PatternTiming top = cell.front();
            float low = top.cycles;
            double sum = 0;
            for (const PatternTiming& timing : cell) {
                sum += timing.cycles;
                low = std::min(low, timing.cycles);
                top.cycles = std::max(top.cycles, timing.cycles);
                top.spread_cycles = std::max(top.spread_cycles, timing.spread_cycles);
                top.samples = std::max(top.samples, timing.samples);
            }
            mean[row] = sum / static_cast<double>(cell.size());
            least[row] = low;
            most[row] = top.cycles;
            spread[row] = top.spread_cycles;
            samples[row] = top.samples;
            keep_extremes(row, cell, std::span(batch.wavefronts).subspan(group.first, group.count));
        }
    }

    /// Names each cell's worst pattern. Only now is there a law to be worst against.
    void finish(const std::vector<PhaseCell>& cells) {
        std::vector<FitPoint> samples;
        std::ranges::transform(extremes_, std::back_inserter(samples), &Extreme::sample);
        const Fit law = fit_law(samples, latency_tolerance_cycles);
        const auto warps = table_->numbers("worst_warp");
        const auto phases = table_->numbers("worst_phase");
        const auto latencies = table_->numbers("worst_latency_cycles");
        std::vector<double> worst(cells.size(), -1);
        for (const auto& [row, pattern, sample] : extremes_) {
            const double miss = std::abs(sample.value - law.at(sample.terms));
            if (miss > worst[row] + 1e-6) {
                worst[row] = miss;
                const std::int64_t warp = pattern / cells[row].phases;
                warps[row] = static_cast<double>(warp);
                phases[row] = static_cast<double>(pattern % cells[row].phases);
                latencies[row] = sample.value;
            }
        }
    }

  private:
    void keep_extremes(std::size_t row, std::span<const PatternTiming> cell,
                       std::span<const std::uint8_t> wavefronts) {
        struct Ends {
            bool seen = false;
            std::size_t fastest = 0;
            std::size_t slowest = 0;
        };
        std::array<Ends, warp_lanes + 1> by_wavefronts{};
        for (std::size_t i = 0; i < cell.size(); ++i) {
            Ends& ends = by_wavefronts[wavefronts[i]];
            if (!ends.seen) {
                ends = {true, i, i};
            }
            ends.fastest = cell[i].cycles < cell[ends.fastest].cycles ? i : ends.fastest;
            ends.slowest = cell[i].cycles > cell[ends.slowest].cycles ? i : ends.slowest;
        }
        const auto keep = [&](std::size_t i) {
            extremes_.push_back({row,
                                 static_cast<std::int64_t>(i),
                                 {{1, static_cast<double>(wavefronts[i])}, cell[i].cycles}});
        };
        for (const Ends& ends : by_wavefronts) {
            if (ends.seen) {
                keep(ends.fastest);
            }
            if (ends.slowest != ends.fastest) {
                keep(ends.slowest);
            }
        }
    }

    Table* table_;
    std::vector<Extreme> extremes_;
};

void record_events(Table& table, const RowIndices& rows, std::span<const EventTiming> timings) {
    const auto ms = table.numbers("event_ms");
    const auto cycles = table.numbers("event_cycles");
    const auto spread = table.numbers("event_spread_cycles");
    const auto samples = table.numbers("samples");
    for (std::size_t i = 0; i < rows.size(); ++i) {
        ms[rows[i]] = timings[i].ns * loads_per_event_ms / 1e6;
        cycles[rows[i]] = timings[i].cycles;
        spread[rows[i]] = timings[i].spread_cycles;
        samples[rows[i]] = timings[i].samples;
    }
}

}  // namespace

void measure(const Params& params, Gpu& gpu, Table& table) {
    const std::vector<PhaseCell> cells = cells_of(params, table);
    const RowIndices order = shuffled(all_rows(table), params.integer("seed"));
    std::span<const std::size_t> waiting = order;
    Batch current;
    Batch next;
    // While CUDA starts, on the guess that the GPU has room for every cell.
    auto guessed = std::async(std::launch::async, [&] {
        const std::int64_t patterns =
            std::transform_reduce(cells.begin(), cells.end(), std::int64_t{0}, std::plus{},
                                  std::mem_fn(&PhaseCell::patterns));
        for (Batch* batch : {&current, &next}) {
            batch->patterns.resize(std::min(patterns, most_cell_patterns));  // faults its pages in
        }
        current.refill(waiting, cells);
    });
    const Device& device = gpu.use();
    guessed.get();

    const auto reasons = table.texts(reason_column);
    RowIndices fitting;
    for (const std::size_t row : order) {
        reasons[row] = too_large_reason(device, cells[row].end_bytes());
        if (reasons[row].empty()) {
            fitting.push_back(row);
        }
    }
    if (fitting.size() < order.size()) {
        waiting = fitting;
        current.refill(waiting, cells);
    }

    const bool by_events = quantity_of(params) == Quantity::event;
    if (by_events) {
        gpu.warm_up();
    }
    PatternBatch on_gpu(gpu);
    LatencyRecorder recorder(table);
    for (; !current.rows.empty(); std::swap(current, next)) {
        // While the GPU times one batch, the other is recorded and filled again.
        auto refilled = std::async(std::launch::async, [&] {
            recorder.record(next);
            next.refill(waiting, cells);
        });
        on_gpu.load(current.patterns);
        if (by_events) {
            record_events(table, current.rows,
                          time_by_events(on_gpu, current.groups, event_extra_cycles));
        } else {
            current.latencies = on_gpu.latency();
        }
        refilled.get();
    }
    recorder.record(next);
    recorder.finish(cells);
}

}  // namespace gpuprobe::phase_sweep
