#pragma once

#include "checks/judge.hpp"

/// What a check says to people.
namespace gpuprobe {

/// The points of one check, by what became of them.
struct PointCounts {
    std::size_t judged = 0;
    std::size_t outside = 0;  ///< of those
    std::size_t unsteady = 0;
    std::size_t disturbed = 0;
};

/// "2 of 55 points are outside the tolerance."
std::string counts_sentence(const PointCounts& counts);

/// "The worst is at bytes=1024, where the figure is 250 and should be at least 280, to within 28."
std::string worst_sentence(const Check& check, Claim::Kind bound, const std::string& row);

/// `sentence` has ROWS where the count goes.
std::string with_row_count(std::string sentence, std::size_t rows);

}  // namespace gpuprobe
