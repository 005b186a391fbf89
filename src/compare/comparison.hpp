#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compare/difference.hpp"
#include "compare/pairing.hpp"

namespace gpuprobe {

Exit code_of(Change change);

struct ComparedPair {
    Pair pair;
    Judging judging = Judging::by_figure;
    std::optional<Difference> difference{};  ///< none for a result without a partner

    [[nodiscard]] Exit code() const;
};

/// Pairs the results up and judges each pair. A row that some pair matches is not listed as
/// unmatched by another pair of the same GPUs.
std::vector<ComparedPair> compare_measurements(std::span<const Measurement> before,
                                               std::span<const Measurement> after, Judging judging);

}  // namespace gpuprobe
