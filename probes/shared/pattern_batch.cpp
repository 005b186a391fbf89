#include "probes/shared/pattern_batch.hpp"

#include <algorithm>

#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {

using kernels::Instruction;

struct PatternBatch::Method {
    cudaError_t (*launch)(const kernels::PatternLaunch&, kernels::Sampling, PatternTiming*);
    kernels::Sampling sampling;
    /// Keeps the slowest launch near a tenth of a second, far from a display's watchdog.
    std::size_t most_patterns_per_block;

    static const Method latency;
    static const Method issue;
};

const PatternBatch::Method PatternBatch::Method::latency{
    kernels::launch_latency, {3, 24, 0.05F}, 2048};
const PatternBatch::Method PatternBatch::Method::issue{kernels::launch_issue, {3, 24, 0.01F}, 8};

namespace {

Instruction instruction_of(Op op) {
    if (moves_matrices(op)) {
        return op == Op::ldmatrix ? Instruction::ldmatrix : Instruction::stmatrix;
    }
    return op == Op::load ? Instruction::load : Instruction::store;
}

}  // namespace

void PatternSet::resize(std::size_t count) {
    lanes_.resize(count);
    checksums_.resize(count);
    ends_bytes_.resize(count);
}

void PatternSet::set(std::size_t index, const Lanes& lanes) {
    std::uint32_t checksum = 0;
    int lane = 0;
    for (const std::int32_t offset : lanes) {
        checksum += kernels::lane_checksum(lane++, offset);
    }
    lanes_[index] = lanes;
    checksums_[index] = checksum;
    ends_bytes_[index] = static_cast<std::int32_t>(end_bytes(access_, lanes));
}

void PatternBatch::load(const PatternSet& patterns) {
    gpu_->use();
    patterns_ = &patterns;
    offsets_.upload(patterns.lanes());
}

kernels::PatternLaunch PatternBatch::launch_of(std::size_t first, std::size_t count) const {
    const Device& device = gpu_->use();
    return {.instruction = instruction_of(patterns_->access().op),
            .width_bytes = patterns_->access().width_bytes,
            // NOLINTNEXTLINE(*-reinterpret-cast): device memory, which the host cannot index
            .offsets = reinterpret_cast<const std::int32_t*>(offsets_.data() + first),
            .patterns = static_cast<int>(count),
            .used_bytes = std::ranges::max(patterns_->ends_bytes().subspan(first, count)),
            .shared_bytes = static_cast<int>(device.shared_bytes_per_block),
            .blocks = device.sms};
}

std::vector<PatternTiming> PatternBatch::time_all(const Method& method, Instruction instruction) {
    const auto checksums = patterns_->checksums();
    const std::size_t count = checksums.size();
    const std::size_t per_launch =
        method.most_patterns_per_block * static_cast<std::size_t>(gpu_->use().sms);
    PatternTiming* const on_device = timings_.zeroed(count);
    for (std::size_t first = 0; first < count; first += per_launch) {
        kernels::PatternLaunch launch = launch_of(first, std::min(per_launch, count - first));
        launch.instruction = instruction;
        cuda_check(method.launch(launch, method.sampling, on_device + first),
                   "the launch of a shared-memory kernel");
    }
    std::vector<PatternTiming> timings = timings_.download(count);
    std::int64_t retakes = 0;
    for (std::size_t i = 0; i < count; ++i) {
        if (timings[i].checksum != checksums[i]) {
            throw wrong_checksum();
        }
        retakes += timings[i].samples - method.sampling.least_samples;
    }
    gpu_->count_retakes(retakes);
    return timings;
}

std::vector<PatternTiming> PatternBatch::latency() {
    std::vector<PatternTiming> timings =
        time_all(Method::latency, instruction_of(patterns_->access().op));
    if (const auto [op, width] = patterns_->access(); op == Op::ldmatrix || width < word_bytes) {
        const auto link = static_cast<float>(link_cycles());
        for (PatternTiming& timing : timings) {
            timing.cycles -= link;
        }
    }
    return timings;
}

/// What the ALU instruction that chains ldmatrix and narrow loads adds to a step: it is timed in a
/// chain of plain loads, with and without it.
double PatternBatch::link_cycles() const {
    constexpr std::size_t repeats = 15;
    PatternSet broadcasts({Op::load, 4});
    broadcasts.resize(repeats);
    for (std::size_t i = 0; i < repeats; ++i) {
        broadcasts.set(i, Lanes{});
    }
    PatternBatch plain(*gpu_);
    plain.load(broadcasts);
    const auto linked = plain.time_all(Method::latency, Instruction::linked_load);
    const auto unlinked = plain.time_all(Method::latency, Instruction::load);
    std::vector<double> differences(repeats);
    for (std::size_t i = 0; i < repeats; ++i) {
        differences[i] = linked[i].cycles - unlinked[i].cycles;
    }
    return median(differences);
}

std::vector<PatternTiming> PatternBatch::issue() {
    return time_all(Method::issue, instruction_of(patterns_->access().op));
}

std::int64_t end_bytes(Access access, const Lanes& lanes) {
    std::int32_t last = 0;
    for (const std::int32_t offset : lanes) {
        last = std::max(last, offset);
    }
    return std::int64_t{last} / word_bytes * word_bytes + std::max(access.width_bytes, word_bytes);
}

std::string too_large_reason(const Device& device, std::int64_t bytes) {
    if (bytes <= device.shared_bytes_per_block) {
        return {};
    }
    return "needs " + counted(static_cast<std::size_t>(bytes), "byte") +
           " of shared memory, and a block can have " +
           counted(static_cast<std::size_t>(device.shared_bytes_per_block), "byte");
}

}  // namespace gpuprobe
