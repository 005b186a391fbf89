#pragma once

#include <optional>
#include <span>

#include "calibration/difference.hpp"
#include "calibration/pairing.hpp"
#include "io/json_output.hpp"
#include "io/report.hpp"

/// What `compare OLD NEW` says of each pair.
namespace gpuprobe {

struct ComparedPair {
    Pair pair;
    Judging judging = Judging::by_figure;
    std::optional<Difference> difference{};  ///< none for a result without a partner

    [[nodiscard]] Exit code() const;
};

ReportSection pair_section(const ComparedPair& compared);
Json pair_json(const ComparedPair& compared);

/// What differs in the environment, over all pairs.
Words environment_notes(std::span<const ComparedPair> pairs);

}  // namespace gpuprobe
