#include "probes/shared/given_patterns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpuprobe/lanes.hpp"
#include "gpuprobe/model/steps.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"
#include "probes/shared/pattern_rows.hpp"

namespace gpuprobe {
namespace {

bool uses_matrices(const Params& params) {
    return std::ranges::any_of(params.words("op"), [](const std::string& op) {
        return moves_matrices(from_name<Op>(op).value_or(Op::load));
    });
}

bool has_index(const Params& params) {
    return params.find("index") != nullptr;
}

/// Contiguous, a broadcast, conflicts of rising degree, pairs of lanes alike, and half a warp.
std::string example_lanes(const Params& params) {
    if (has_index(params)) {
        return {};
    }
    const std::int64_t width = std::ranges::max(params.integers("width"));
    const auto strided = [&](std::int64_t stride, std::int64_t lanes) {
        return fmt::format("0..{}:{}", (lanes - 1) * stride * width, stride * width);
    };
    Strings pairs;
    for (std::int64_t pair = 0; pair < warp_lanes / 2; ++pair) {
        pairs.push_back(fmt::format("{}*2", pair * width));
    }
    Strings patterns{strided(1, 32), "0*32",          strided(2, 32),  strided(4, 32),
                     strided(8, 32), strided(32, 32), strided(33, 32), join(pairs, ",")};
    if (!uses_matrices(params)) {
        patterns.push_back(strided(32, 16) + ",null*16");
    }
    return join(patterns, ";");
}

std::string one_with_index(const Params& params) {
    return has_index(params) ? "1" : "";
}

Lanes checked(const Lanes& lanes, std::size_t pattern, Access access) {
    int lane = 0;
    for (const std::int32_t offset : lanes) {
        if (offset == idle_lane && moves_matrices(access.op)) {
            throw bad_input(
                fmt::format("lanes: pattern {}: lane {} is idle, but every lane takes part in {}",
                            pattern, lane, name_of(access.op)));
        }
        if (offset != idle_lane && offset % access.width_bytes != 0) {
            throw bad_input(
                fmt::format("lanes: pattern {}: the offset {} of lane {} is misaligned; "
                            "it must be a multiple of the width, {}",
                            pattern, offset, lane, access.width_bytes));
        }
        ++lane;
    }
    return lanes;
}

}  // namespace

std::vector<Parameter> GivenPatterns::parameters() {
    const SyntaxDomain expression{
        "a C expression in lane and i, such as 'lane*33+i'",
        [](std::string_view text) { return Expression(text, lane_and_step).plain_text(); }};
    return {
        op_parameter({names_of<Op>.begin(), names_of<Op>.end()}, "load"),
        {"width", Arity::list, IntegerDomain{.only = {1, 2, 4, 8, 16}},
         "4, or 16 for ldmatrix and stmatrix", "bytes a lane",
         [](const Params& params) -> std::string { return uses_matrices(params) ? "16" : "4"; }},
        {.name = "index",
         .arity = Arity::list,
         .domain = expression,
         .default_text = "none",
         .help = "in place of lanes: the element, of width bytes, that each lane accesses",
         .default_from = [](const Params&) { return std::string(); },
         .chooses_rows = true},
        {.name = "steps",
         .domain = IntegerDomain{1, 65536},
         .default_text = "1",
         .help = "with index: a pattern for each i below this",
         .default_from = one_with_index,
         .sampling_only = true},
        {.name = "active",
         .domain = expression,
         .default_text = "1",
         .help = "with index: a lane takes part unless this is 0",
         .default_from = one_with_index,
         .chooses_rows = true},
        {.name = "lanes",
         .arity = Arity::list,
         .domain = PatternDomain{},
         .default_text = "a few typical patterns",
         .help = "the patterns",
         .default_from = example_lanes,
         .chooses_rows = true}};
}

GivenPatterns::GivenPatterns(const Params& params) {
    if (!has_index(params)) {
        if (params.find("steps") != nullptr || params.find("active") != nullptr) {
            throw bad_input("steps and active go with index, which is not given");
        }
        listed_ = &params.patterns("lanes");
        return;
    }
    if (params.find("lanes") != nullptr) {
        throw bad_input("both lanes and index are given; give one of them");
    }
    for (const std::string& text : params.words("index")) {
        indices_.emplace_back(text, lane_and_step);
    }
    active_ = Expression(params.word("active"), lane_and_step);
    steps_ = static_cast<std::size_t>(params.integer("steps"));
    if (count() > most_rows) {
        throw bad_input("index and steps are past the limit of " + counted(most_rows, "pattern"));
    }
}

std::size_t GivenPatterns::count() const {
    return listed_ != nullptr ? listed_->size() : indices_.size() * steps_;
}

Lanes GivenPatterns::lanes(std::size_t pattern, Access access) const {
    if (pattern >= count()) {
        throw bad_input(
            fmt::format("{} has no pattern {}", listed_ != nullptr ? "lanes" : "index", pattern));
    }
    return listed_ != nullptr ? checked((*listed_)[pattern], pattern, access)
                              : evaluated(pattern, access);
}

std::pair<std::string, double> GivenPatterns::origin(std::size_t pattern) const {
    if (listed_ != nullptr) {
        return {"", missing};
    }
    return {indices_[pattern / steps_].plain_text(), static_cast<double>(pattern % steps_)};
}

Lanes GivenPatterns::evaluated(std::size_t pattern, Access access) const {
    const Expression& index = indices_[pattern / steps_];
    const auto step = static_cast<std::int64_t>(pattern % steps_);
    const std::vector<LaneAtStep> taking_part = active_lanes(access.op, active_, "active", step);
    if (taking_part.empty()) {
        throw bad_input(fmt::format(
            "active: every lane is idle at step {}, so there is nothing to time", step));
    }
    Lanes lanes{};
    lanes.fill(idle_lane);
    for (const LaneAtStep at : taking_part) {
        const std::int64_t element = at.value_of(index, "index");
        if (element < 0 || element > largest_offset / access.width_bytes) {
            throw at.fault(fmt::format("index: {} gives {}, which is outside shared memory",
                                       in_quotes(index.plain_text()), element));
        }
        lanes.at(at.lane) = static_cast<std::int32_t>(element * access.width_bytes);
    }
    return lanes;
}

}  // namespace gpuprobe
