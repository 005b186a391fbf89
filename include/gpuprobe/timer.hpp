#pragma once

#include <functional>
#include <vector>

#include "gpuprobe/bench.hpp"

namespace gpuprobe {

/// What becomes of a figure once it is known.
using Store = std::function<void(const Estimate&)>;

inline Store store_in(const Rows& rows, const Metric& metric) {
    return [rows, &metric](const Estimate& estimate) { rows.set(metric, estimate); };
}

/// Gathers launches of one kind and gives them to the sampler, a batch at a time. Figures are
/// stored in the order of adding, so a reference that comes first, with no rows, is there for the
/// rest.
template <class Launch>
class Timer {
  public:
    /// Takes one sample of each.
    using Take = std::function<std::vector<Sample>(const std::vector<const Launch*>&)>;
    /// Sees a batch's estimates before they are stored.
    using Amend = std::function<void(std::vector<Estimate>&)>;

    /// A batch ends with the row that brings it to so many.
    static constexpr std::size_t batch_launches = 64;

    Timer(Bench& bench, Take take, Sampling sampling, Amend amend = {})
        : bench_(&bench), take_(std::move(take)), sampling_(sampling), amend_(std::move(amend)) {
        bench.device();
    }

    /// The rows are published once it is stored.
    void add(const Rows& rows, Launch launch, Store store) {
        begin_task(rows, missing, std::move(store));
        launches_.push_back(std::move(launch));
    }

    /// The cost of each of `extra` operations that the longer launch has over the shorter.
    void add_slope(const Rows& rows, Launch shorter, Launch longer, double extra, Store store) {
        begin_task(rows, extra, std::move(store));
        launches_.push_back(std::move(shorter));
        launches_.push_back(std::move(longer));
    }

    /// Calls `add_row` for each of the bench's shuffled rows, and measures all that is added.
    void each_row(const std::function<void(Row)>& add_row) {
        std::ranges::for_each(bench_->shuffled_rows(), add_row);
        run();
    }

    /// Measures what is still waiting. Call it after the last is added.
    void run() {
        const auto take_round = [&](const std::vector<std::size_t>& points, int /*round*/) {
            return take_(
                each(points, [&](std::size_t i) -> const Launch* { return &launches_[i]; }));
        };
        std::vector<Estimate> estimates = bench_->sample(launches_.size(), take_round, sampling_);
        if (amend_) {
            amend_(estimates);
        }
        Rows measured;
        for (const auto& [rows, first, extra, store] : tasks_) {
            store(is_missing(extra) ? estimates[first]
                                    : slope(estimates[first], estimates[first + 1], extra));
            measured.append(rows);
        }
        bench_->publish(measured);
        tasks_.clear();
        launches_.clear();
    }

  private:
    struct Task {
        Rows rows;
        std::size_t first = 0;
        double extra = missing;
        Store store;
    };

    /// The launches of one row stay in one batch.
    void begin_task(const Rows& rows, double extra, Store store) {
        if (launches_.size() >= batch_launches && rows.first() != tasks_.back().rows.first()) {
            run();
        }
        tasks_.push_back({rows, launches_.size(), extra, std::move(store)});
    }

    Bench* bench_;
    Take take_;
    Sampling sampling_;
    Amend amend_;
    std::vector<Task> tasks_;
    std::vector<Launch> launches_;
};

}  // namespace gpuprobe
