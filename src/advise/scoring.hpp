#pragma once

#include "advise/advice.hpp"

namespace gpuprobe {

/// Works the layout's expression out for every element, and costs every step by the bank model.
/// Throws `bad_input` unless it is one-to-one and keeps each access contiguous and aligned.
Candidate score(const LayoutTask& task, Layout layout);

/// The same for the user's expression, whose extra bytes it works out.
Candidate score_current(const LayoutTask& task, const CurrentLayout& current);

}  // namespace gpuprobe
