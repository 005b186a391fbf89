#include "probes/memory/chaser.hpp"

#include <set>

#include "kernels/common/placement.hpp"

namespace gpuprobe::memory {

constexpr std::uint32_t resident_lines = 2048;
/// On some GPUs the timer of nanoseconds moves only once a microsecond.
constexpr double least_clocked_ns = 300'000;

std::vector<std::uint32_t> placed_blocks(int blocks, int cluster_blocks) {
    DeviceBuffer<std::uint32_t> smids;
    const auto status = kernels::launch_placement(blocks, cluster_blocks, smids.zeroed(blocks));
    if (status == cudaErrorInvalidClusterSize) {  // a small part of a GPU has no room for one
        cudaGetLastError();
        return {};
    }
    cuda_check(status);
    return smids.download(blocks);
}

Chaser::Chaser(Bench& bench) : bench_(&bench) {
    const int sms = bench.device().sms;
    std::set<std::uint32_t> seen;
    for (int attempt = 0; attempt < 8 && std::ssize(seen) < sms; ++attempt) {
        std::ranges::copy(placed_blocks(8 * sms, 1), std::inserter(seen, seen.end()));
        seen.erase(kernels::unknown_smid);
    }
    if (seen.empty()) {
        throw unsupported("no block ran for long enough to tell its SM");
    }
    smids_.assign(seen.begin(), seen.end());
    resident_.uninitialised(kernels::Chain{.nodes = resident_lines}.bytes());
}

double Chaser::cycles(const kernels::Chase& chase) {
    cuda_check(kernels::launch_chase(chase, bench_->device().sms, report_.zeroed(1)));
    const kernels::ChaseReport report = report_.download(1).front();
    if (report.claimed == 0) {
        return missing;
    }
    const int loads = (chase.lead_rounds + chase.timed_rounds) * kernels::loads_per_round;
    verify(report.end == chase.chain.address((chase.start + loads) % chase.chain.nodes));
    const auto all_cycles = static_cast<double>(report.all_cycles);
    const auto all_ns = static_cast<double>(report.all_ns);
    // A block that was moved to another SM has read two clocks, whose difference can be anything.
    const double lost_share = std::fmin(static_cast<double>(report.lost_cycles) / all_cycles, 1);
    bench_->observe_time(all_ns / 1e6, lost_share * all_ns / 1e6);
    if (report.lost_cycles > 0) {
        return missing;
    }
    if (all_ns > least_clocked_ns) {
        bench_->observe_clock(1e3 * all_cycles / all_ns);
    }
    all_cycles_ += all_cycles;
    all_ns_ += all_ns;
    return static_cast<double>(report.timed_cycles) / chase.timed_rounds / kernels::loads_per_round;
}

double Chaser::linked_cycles(const kernels::Chase& chase, unsigned words) {
    cuda_check(kernels::launch_link(chase.chain, words, chase.texture != 0));
    return cycles(chase);
}

double Chaser::l2_cycles(std::uint32_t smid, int timed_rounds) {
    return linked_cycles({.chain = {std::bit_cast<std::uint64_t>(resident_.data()), resident_lines},
                          .cache = CacheOperator::cg,
                          .smid = smid,
                          .lead_rounds = 1,
                          .timed_rounds = timed_rounds});
}

std::uint32_t Chaser::typical_smid() {
    // A process measures one GPU, so its probes share a search that nothing interrupted.
    static std::optional<std::uint32_t> settled;
    if (!settled && !typical_) {
        auto ranked = each(smids_, [&](std::uint32_t smid) {
            return std::pair(bench_->sample_once([&] { return l2_cycles(smid, 32); }), smid);
        });
        const auto lost = std::erase_if(ranked, [](auto& one) { return is_missing(one.first); });
        std::ranges::sort(ranked);
        (lost > 0 ? typical_ : settled) =
            ranked.empty() ? smids_[0] : ranked[ranked.size() / 2].second;
    }
    return settled.value_or(typical_.value_or(0));
}

void Chaser::measure(Row row, const std::function<double(std::uint32_t)>& take) {
    row.set(latency, bench_->repeat(take));
    row.set(latency_ns, latency * (all_ns_ / all_cycles_));
}

Integers sizes_between(std::int64_t least_bytes, std::int64_t most_bytes, int per_octave) {
    const auto least_lines = static_cast<double>(least_bytes) / cache_line_bytes;
    Integers sizes{least_bytes};
    for (double step = 1; sizes.back() < most_bytes; ++step) {
        const std::int64_t lines = std::llround(least_lines * std::exp2(step / per_octave));
        sizes.push_back(std::min(lines * cache_line_bytes, most_bytes));
    }
    sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
    return sizes;
}

Levels levels_of(const Rows& rows, const Number& size, double least_step) {
    const auto point_at = [&](Row row) { return CurvePoint{row[size], row[latency]}; };
    return find_levels(each(rows, point_at), least_step);
}

void expect_level(Analysis& analysis, const std::string& level, const Rows& rows) {
    analysis.expect("memory." + level + ".latency_cycles", rows,
                    as_baseline(latency).of_model(level != "l1"));
}

}  // namespace gpuprobe::memory
