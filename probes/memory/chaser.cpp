#include "probes/memory/chaser.hpp"

#include <bit>
#include <set>

#include "gpuprobe/statistics.hpp"
#include "kernels/common/placement.hpp"

namespace gpuprobe {
namespace {

constexpr int most_attempts = 8;
constexpr std::uint32_t resident_lines = 2048;

}  // namespace

void Repeated::store(Table& table, const std::string& column, std::size_t row) const {
    table.numbers(column)[row] = value;
    if (const std::string& name = table.column(column).spread; !name.empty()) {
        table.numbers(name)[row] = spread;
    }
}

Repeated repeated(int repeats, const std::function<double(std::uint32_t repeat)>& sample) {
    std::vector<double> values;
    while (std::ssize(values) < repeats) {
        if (is_missing(values.emplace_back(sample(static_cast<std::uint32_t>(values.size()))))) {
            return {};
        }
    }
    return {median(values), middle_range(values)};
}

void link(const kernels::Chain& chain, unsigned words) {
    cuda_check(kernels::launch_link(chain, words), "the launch that writes a chain");
}

std::vector<std::uint32_t> placed_blocks(int blocks, int cluster_blocks) {
    DeviceBuffer<std::uint32_t> smids;
    const cudaError_t status =
        kernels::launch_placement(blocks, cluster_blocks, smids.zeroed(blocks));
    if (status == cudaErrorInvalidClusterSize) {  // a small part of a GPU has no room for one
        cudaGetLastError();
        return {};
    }
    cuda_check(status, "the launch that places blocks");
    return smids.download(blocks);
}

Chaser::Chaser(Gpu& gpu) : gpu_(&gpu), sms_(gpu.use().sms) {
    gpu.warm_up();
    std::set<std::uint32_t> seen;
    for (int attempt = 0; attempt < most_attempts && std::ssize(seen) < sms_; ++attempt) {
        std::ranges::copy(placed_blocks(8 * sms_, 1), std::inserter(seen, seen.end()));
        seen.erase(kernels::unknown_smid);
    }
    if (seen.empty()) {
        throw unsupported("no block ran for long enough to tell its SM");
    }
    smids_.assign(seen.begin(), seen.end());
    resident_.uninitialised(kernels::Chain{.nodes = resident_lines}.bytes());
}

double Chaser::cycles(const kernels::Chase& chase, const std::function<void()>& prepare) {
    const auto loads = [](int rounds) {
        return static_cast<std::uint64_t>(rounds) * kernels::loads_per_round;
    };
    const std::uint64_t end = chase.start + loads(chase.lead_rounds + chase.timed_rounds);
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
        gpu_->count_retakes(attempt > 0 ? 1 : 0);
        if (prepare) {
            prepare();
        }
        cuda_check(kernels::launch_chase(chase, sms_, report_.zeroed(1)), "the launch of a chase");
        const kernels::ChaseReport report = report_.download(1).front();
        if (report.claimed == 0) {
            continue;
        }
        if (report.end !=
            chase.chain.address(static_cast<std::uint32_t>(end % chase.chain.nodes))) {
            throw wrong_checksum();
        }
        const auto all_cycles = static_cast<double>(report.all_cycles);
        const auto all_ns = static_cast<double>(report.all_ns);
        // A block that was moved to another SM has read two clocks, whose difference can be
        // anything.
        const double lost_share =
            std::fmin(static_cast<double>(report.lost_cycles) / all_cycles, 1);
        gpu_->observe_time(all_ns / 1e6, lost_share * all_ns / 1e6);
        if (report.lost_cycles == 0) {
            all_cycles_ += all_cycles;
            all_ns_ += all_ns;
            return static_cast<double>(report.timed_cycles) /
                   static_cast<double>(loads(chase.timed_rounds));
        }
    }
    return missing;
}

double Chaser::linked_cycles(const kernels::Chase& chase) {
    link(chase.chain);
    return cycles(chase);
}

double Chaser::l2_cycles(std::uint32_t smid, int timed_rounds) {
    return linked_cycles({.chain = {std::bit_cast<std::uint64_t>(resident_.data()), resident_lines},
                          .cache = kernels::CacheOperator::cg,
                          .smid = smid,
                          .lead_rounds = 1,
                          .timed_rounds = timed_rounds});
}

std::uint32_t Chaser::typical_smid() {
    std::vector<std::pair<double, std::uint32_t>> ranked;
    for (const std::uint32_t smid : smids_) {
        if (const double latency = l2_cycles(smid, 32); !is_missing(latency)) {
            ranked.emplace_back(latency, smid);
        }
    }
    std::ranges::sort(ranked);
    return ranked.empty() ? smids_.front() : ranked[ranked.size() / 2].second;
}

void Chaser::add_nanoseconds(Table& table) const {
    std::ranges::transform(table.numbers("latency_cycles"), table.numbers("latency_ns").begin(),
                           [&](double latency) { return latency * all_ns_ / all_cycles_; });
}

}  // namespace gpuprobe
