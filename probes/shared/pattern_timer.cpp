#include "probes/shared/pattern_timer.hpp"

namespace gpuprobe::shared {

using kernels::Instruction;

namespace {

Instruction instruction_of(Op kind) {
    if (takes_turns(kind)) {
        return kind == Op::atomic ? Instruction::atomic : Instruction::copy;
    }
    if (!moves_matrices(kind)) {
        return is_store(kind) ? Instruction::store : Instruction::load;
    }
    if (is_store(kind)) {
        return transposes(kind) ? Instruction::stmatrix_trans : Instruction::stmatrix;
    }
    return transposes(kind) ? Instruction::ldmatrix_trans : Instruction::ldmatrix;
}

}  // namespace

std::int32_t end_bytes(Access access, const Lanes& lanes) {
    const std::int32_t last = std::reduce(lanes.begin(), lanes.end(), 0, std::ranges::max);
    return last / word_bytes * word_bytes + std::max(access.width_bytes, word_bytes);
}

void PatternSet::resize(std::size_t count) {
    lanes.resize(count);
    checksums.resize(count);
    ends_bytes.resize(count);
}

void PatternSet::set(std::size_t index, const Lanes& pattern) {
    std::uint32_t checksum = 0;
    for (int lane = 0; lane < warp_lanes; ++lane) {
        checksum += kernels::lane_checksum(lane, pattern[lane]);
    }
    lanes[index] = pattern;
    checksums[index] = checksum;
    ends_bytes[index] = end_bytes(access, pattern);
}

PatternTimer::PatternTimer(Bench& bench, double extra_cycles)
    : bench_(&bench),
      extra_cycles_(extra_cycles),
      events_(
          cycle_event_timer(bench, extra_cycles / 50, [this] { return verified_clock_mhz(); })) {
    reports_.zeroed(2 * EventTimer::batch_launches);
}

void PatternTimer::load(const PatternSet& patterns) {
    patterns_ = &patterns;
    offsets_.upload(patterns.lanes);
    if (patterns.access.op == Op::cp_async) {
        sources_.zeroed(std::size_t{kernels::source_bytes} * bench_->device().sms);
    }
}

kernels::PatternLaunch PatternTimer::launch_of(std::size_t first, std::size_t count) const {
    const auto [kind, width_bytes] = patterns_->access;
    return {.instruction = instruction_of(kind),
            .width_bytes = moves_matrices(kind) ? word_bytes * matrix_count(kind) : width_bytes,
            .offsets = offsets_.data()[first].data(),
            .patterns = static_cast<int>(count),
            .used_bytes = std::ranges::max(std::span(patterns_->ends_bytes).subspan(first, count)),
            .shared_bytes = static_cast<int>(bench_->device().shared_bytes_per_block),
            .blocks = bench_->device().sms,
            .sources = sources_.data()};
}

std::vector<PatternTiming> PatternTimer::time_all(bool is_chain, bool is_linked) {
    const kernels::Sampling sampling{3, 24, is_chain ? 0.05F : 0.01F};
    // Keeps the slowest launch near a tenth of a second, far from a display's watchdog.
    const std::size_t per_launch = std::size_t{is_chain ? 2048U : 8U} * bench_->device().sms;
    const std::size_t count = patterns_->lanes.size();
    PatternTiming* const on_device = timings_.zeroed(count);
    for (std::size_t first = 0; first < count; first += per_launch) {
        kernels::PatternLaunch launch = launch_of(first, std::min(per_launch, count - first));
        launch.instruction = is_linked ? Instruction::linked_load : launch.instruction;
        cuda_check((is_chain ? kernels::launch_latency : kernels::launch_issue)(launch, sampling,
                                                                                on_device + first));
    }
    std::vector<PatternTiming> timings = timings_.download(count);
    verify(std::ranges::equal(timings, patterns_->checksums, {}, &PatternTiming::checksum));
    bench_->count_retakes(std::transform_reduce(
        timings.begin(), timings.end(), 0L, std::plus{},
        [&](const PatternTiming& one) { return one.samples - sampling.least_samples; }));
    return timings;
}

std::vector<PatternTiming> PatternTimer::latency() {
    std::vector<PatternTiming> timings = time_all(true);
    if (moves_matrices(patterns_->access.op) || patterns_->access.width_bytes < word_bytes) {
        // An ALU instruction chains these. Plain loads with and without it tell what it adds.
        PatternSet broadcasts{{Op::load, 4}};
        broadcasts.resize(15);
        for (std::size_t i = 0; i < broadcasts.lanes.size(); ++i) {
            broadcasts.set(i, Lanes{});
        }
        PatternTimer plain(*bench_, 0);
        plain.load(broadcasts);
        const auto cycles = [](const PatternTiming& one) -> double { return one.cycles; };
        const double link = median(each(plain.time_all(true, true), cycles)) -
                            median(each(plain.time_all(true), cycles));
        for (PatternTiming& timing : timings) {
            timing.cycles -= static_cast<float>(link);
        }
    }
    return timings;
}

void PatternTimer::add_events(Row row, std::size_t first, std::size_t count, double wavefronts,
                              Store store) {
    // With eight visits to a warp or more, the last warps to finish idle the SM for under 1%.
    const std::size_t turns = (std::size_t{8} * kernels::saturating_warps + count - 1) / count;
    const auto visits = static_cast<int>(turns * count);
    const kernels::PatternLaunch launch = launch_of(first, count);
    const auto sums = std::span(patterns_->checksums).subspan(first, count);
    const std::uint32_t checksum =
        std::reduce(sums.begin(), sums.end()) * (visits / launch.patterns) * launch.blocks;
    const auto grid = [&](int rounds) {
        return EventLaunch{[=, this] {
            cuda_check(
                kernels::launch_grid(launch, visits, rounds, reports_.data() + awaited_.size()));
            awaited_.push_back(checksum);
        }};
    };
    const double per_round = visits * kernels::accesses_per_round;
    const auto extra = static_cast<int>(std::ceil(extra_cycles_ / (per_round * wavefronts)));
    const int shorter = std::max(1, extra / 8);
    events_.add_slope(row, grid(shorter), grid(shorter + extra), extra * per_round,
                      std::move(store));
}

double PatternTimer::verified_clock_mhz() {
    const std::vector<kernels::GridReport> reports = reports_.download(awaited_.size());
    verify(each(reports, &kernels::GridReport::checksum) == std::exchange(awaited_, {}));
    reports_.zeroed(reports.size());
    double cycles = 0;
    double ns = 0;
    for (const kernels::GridReport& report : reports) {
        cycles += report.cycles;
        ns += report.ns;
    }
    return 1e3 * cycles / ns;
}

}  // namespace gpuprobe::shared
