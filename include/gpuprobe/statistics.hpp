#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gpuprobe {

/// Missing if there are no values.
double median(std::vector<double> values);

/// 0, 1, ... `count` - 1.
std::vector<std::size_t> first_indices(std::size_t count);

/// The same order for the same seed with every standard library.
std::vector<std::size_t> shuffled(std::vector<std::size_t> items, std::int64_t seed);

}  // namespace gpuprobe
