#include "gpuprobe/statistics.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "gpuprobe/table.hpp"

namespace gpuprobe {

double median(std::vector<double> values) {
    if (values.empty()) {
        return missing;
    }
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<std::size_t> first_indices(std::size_t count) {
    std::vector<std::size_t> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

std::vector<std::size_t> shuffled(std::vector<std::size_t> items, std::int64_t seed) {
    std::mt19937_64 random(static_cast<std::uint64_t>(seed));
    for (std::size_t left = items.size(); left > 1; --left) {
        std::swap(items[left - 1], items[random() % left]);
    }
    return items;
}

}  // namespace gpuprobe
