#include "gpuprobe/model/coalescing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "gpuprobe/params.hpp"

namespace gpuprobe {

std::vector<StridedLoads::Run> StridedLoads::runs() const {
    if (reach != Reach::wrapped) {
        return {{offset, accesses()}};
    }
    std::vector<Run> all;
    for (std::int64_t first = offset, left = elements; left > 0;) {
        const std::int64_t count = std::min((elements - first + stride - 1) / stride, left);
        all.push_back({first, count});
        first = (first + count * stride) % elements;
        left -= count;
    }
    return all;
}

std::int64_t StridedLoads::accesses() const {
    return reach == Reach::bounded ? (elements - offset + stride - 1) / stride : elements;
}

std::int64_t StridedLoads::span_bytes() const {
    return width_bytes * (reach == Reach::fixed ? offset + (elements - 1) * stride + 1 : elements);
}

std::int64_t StridedLoads::touched_bytes(std::int64_t block_bytes) const {
    // Wrapping visits every element that is the offset modulo the common factor.
    const bool wraps = reach == Reach::wrapped;
    const std::int64_t step = wraps ? std::gcd(stride, elements) : stride;
    const std::int64_t count = wraps ? elements / step : accesses();
    if (step * width_bytes >= block_bytes) {
        return count * block_bytes;
    }
    const std::int64_t first = wraps ? offset % step : offset;
    const auto block_of = [&](std::int64_t element) { return element * width_bytes / block_bytes; };
    return (block_of(first + (count - 1) * step) - block_of(first) + 1) * block_bytes;
}

int StridedLoads::blocks_per_request(std::int64_t block_bytes) const {
    std::set<std::int64_t> blocks;
    for (std::int64_t lane = 0; lane < std::min<std::int64_t>(warp_lanes, accesses()); ++lane) {
        const std::int64_t element = offset + lane * stride;
        blocks.insert((reach == Reach::wrapped ? element % elements : element) * width_bytes /
                      block_bytes);
    }
    return static_cast<int>(blocks.size());
}

std::optional<std::int64_t> fit_fetch_bytes(std::span<const TimedLoads> timings) {
    std::vector<std::pair<double, std::int64_t>> misfits;
    for (const std::int64_t block_bytes : {32, 64, 128}) {
        double count = 0;
        double sum = 0;
        double squares = 0;
        for (const auto& [loads, time] : timings) {
            if (loads.reach == Reach::fixed &&
                loads.stride * loads.width_bytes <= cache_line_bytes) {
                const double cost =
                    std::log(time / static_cast<double>(loads.touched_bytes(block_bytes)));
                count += 1;
                sum += cost;
                squares += cost * cost;
            }
        }
        // Timings are never this exact, so two blocks that the rows cannot tell apart tie.
        constexpr double least_misfit = 0.02;
        const double misfit = std::sqrt((squares - sum * sum / count) / count);
        misfits.emplace_back(std::fmax(misfit, least_misfit), block_bytes);
    }
    std::ranges::sort(misfits);
    return 2 * misfits[0].first <= misfits[1].first ? std::optional(misfits[0].second)
                                                    : std::nullopt;
}

std::uint64_t progression_sum(std::uint32_t first, std::uint32_t step, std::uint64_t count) {
    const auto pairs = [](std::uint64_t n) {
        return n % 2 == 0 ? n / 2 * (n - 1) : (n - 1) / 2 * n;
    };
    // It is the sum without wrapping, less 2^32 for each lattice point under the line. Those are
    // counted as in Euclid's algorithm, by swapping the axes until none is left.
    __extension__ using Wide = unsigned __int128;
    std::uint64_t wraps = 0;
    std::uint64_t modulus = std::uint64_t{1} << 32U;
    std::uint64_t slope = step;
    std::uint64_t start = first;
    for (std::uint64_t n = count; n > 0; std::swap(modulus, slope)) {
        wraps += pairs(n) * (slope / modulus) + n * (start / modulus);
        slope %= modulus;
        const Wide top = Wide{slope} * n + start % modulus;
        n = static_cast<std::uint64_t>(top / modulus);
        start = static_cast<std::uint64_t>(top % modulus);
    }
    return count * first + pairs(count) * step - (wraps << 32U);
}

}  // namespace gpuprobe
