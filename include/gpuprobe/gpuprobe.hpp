#pragma once

// All that a probe is written against, apart from its kernel and the models.
// IWYU pragma: begin_exports
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "gpuprobe/analysis.hpp"
#include "gpuprobe/plan.hpp"
#include "gpuprobe/probe.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/timers.hpp"
#include "gpuprobe/workspace.hpp"
// IWYU pragma: end_exports
