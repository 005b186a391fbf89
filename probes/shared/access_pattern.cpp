#include "gpuprobe/lanes.hpp"
#include "gpuprobe/model/steps.hpp"
#include "probes/shared/patterns.hpp"

namespace gpuprobe::shared::access_pattern {

const SyntaxDomain expression{
    "a C expression in lane and i, such as 'lane*33+i'",
    [](std::string_view text) { return Expression(text, lane_and_step).plain_text(); }};
const Axis<Op> any_op("op", "", "the instruction", one_of<Op>(), "load");

bool uses_matrices(const Params& params) {
    return std::ranges::any_of(params[any_op], moves_matrices);
}

const Axis<int> any_width("width", "bytes", "of each lane's access", among({1, 2, 4, 8, 16}),
                          {"4, or 16 for ldmatrix and stmatrix", [](const Params& params) {
                               return uses_matrices(params) ? "16" : "4";
                           }});
const ListParam<std::string> indices(
    "index", "in place of lanes: the element at which each lane's access begins", expression,
    unless_given("none"));
const Param<int> element_bytes("element_bytes",
                               "with index: the size of the elements that it counts",
                               between(1, 128), unless_given("the width"), Part::sweep);
const Default one_with_index("1",
                             [](const Params& given) { return given.has(indices) ? "1" : ""; });
const Param<std::size_t> steps("steps", "with index: a pattern for each i below this",
                               between(1, 65536), one_with_index, Part::sampling);
const Param<std::string> active("active", "with index: a lane takes part unless this is 0",
                                expression, one_with_index, Part::sweep);

/// Contiguous, a broadcast, conflicts of rising degree, pairs of lanes alike, and half a warp.
std::string example_lanes(const Params& params) {
    const int bytes = std::ranges::max(params[any_width]);
    const auto strided = [&](int by, int lanes = warp_lanes) {
        return fmt::format("0..{}:{}", (lanes - 1) * by * bytes, by * bytes);
    };
    const auto pair = [&](std::int64_t place) { return fmt::format("{}*2", place * bytes); };
    const Strings whole{
        strided(1), "0*32",      strided(2),  strided(4),
        strided(8), strided(32), strided(33), join(each(integers_below(16), pair), ",")};
    const std::string half = uses_matrices(params) ? "" : ";" + strided(32, 16) + ",null*16";
    return params.has(indices) ? "" : join(whole, ";") + half;
}

const ListParam<Lanes> listed("lanes", "the patterns", PatternDomain{},
                              {"a few typical patterns", example_lanes});
const PlannedAxis<std::size_t> place(
    "pattern", "index", "its place in lanes, or among the steps of each index, from 0");
const Label offsets("lanes", "bytes", "its offsets, as --set takes them");
const Label origin("index", "elements", "the expression that gave it, if one did");
const Number step(Role::label, "step", "", "the value of i in that expression");
const Pattern pattern;

std::size_t pattern_count(const Params& params) {
    refuse_if(params.has(indices) && params.has(listed),
              "both lanes and index are given; give one of them");
    refuse_if(!params.has(indices) && (params.has(steps) || params.has(active)),
              "steps and active go with index, which is not given");
    refuse_if(!params.has(indices) && params.has(element_bytes),
              "element_bytes goes with index, which is not given; lanes are in bytes");
    return params.has(indices) ? params.at(indices.name).size() * params[steps]
                               : params.at(listed.name).size();
}

int unit_bytes(const Params& params, Row row) {
    return params.has(element_bytes) ? params[element_bytes] : row[width];
}

/// Without the addresses that the instruction does not read.
Lanes checked(Lanes lanes, Row row) {
    const auto [instruction, bytes] = access_at(row);
    std::fill(lanes.begin() + address_lanes(instruction), lanes.end(), idle_lane);
    for (int lane = 0; lane < address_lanes(instruction); ++lane) {
        refuse_if(lanes[lane] == idle_lane && moves_matrices(instruction),
                  "lanes: pattern {}: lane {} is idle, but every lane takes part in {}", row[place],
                  lane, name_of(instruction));
        refuse_if(lanes[lane] != idle_lane && lanes[lane] % bytes != 0,
                  "lanes: pattern {}: the offset {} of lane {} is misaligned; it must be a "
                  "multiple of the width, {}",
                  row[place], lanes[lane], lane, bytes);
    }
    return lanes;
}

Lanes evaluated(const Expression& index, const Expression& takes_part, std::int64_t i, int unit,
                Row row) {
    Lanes lanes = all_idle();
    for (const LaneAtStep at : active_lanes(row[op], takes_part, "active", {0, i})) {
        const std::int64_t element = at.value_of(index, "index");
        if (element < 0 || element > largest_offset / unit) {
            throw at.fault(fmt::format("index: {} gives {}, which is outside shared memory",
                                       in_quotes(index.plain_text()), element));
        }
        if (element * unit % row[width] != 0) {
            throw at.fault(
                fmt::format("index: {} gives {}, which is misaligned: it begins at byte {}, which "
                            "is no multiple of the width, {}",
                            in_quotes(index.plain_text()), element, element * unit, row[width]));
        }
        lanes.at(at.lane) = static_cast<std::int32_t>(element * unit);
    }
    refuse_if(std::ranges::max(lanes) == idle_lane,
              "active: every lane is idle at step {}, so there is nothing to time", i);
    return lanes;
}

/// A row's pattern: one of `lanes`, or one step of an expression of `index`.
std::function<Lanes(Row)> given_patterns(const Params& params) {
    const auto parsed = [](const std::string& text) { return Expression(text, lane_and_step); };
    const auto all = each(params.has(indices) ? params[indices] : Strings{}, parsed);
    const Expression takes_part = parsed(all.empty() ? "1" : params[active]);
    return [&params, all, takes_part, count = pattern_count(params)](Row row) {
        require_instruction({row[op], row[width]});
        refuse_if(row[place] >= count, "{} has no pattern {}", all.empty() ? "lanes" : "index",
                  row[place]);
        return all.empty() ? checked(params.values<Patterns>(listed.name)[row[place]], row)
                           : evaluated(all[row[place] / params[steps]], takes_part,
                                       static_cast<std::int64_t>(row[place] % params[steps]),
                                       unit_bytes(params, row), row);
    };
}

void predict(const Params& params, const Rows& rows) {
    const auto lanes_at = given_patterns(params);
    pattern.predict(rows, lanes_at);
    for (const Row row : rows) {
        row.set(offsets, lanes_text(lanes_at(row)));
        if (params.has(indices)) {
            row.set(origin, params.values<Strings>(indices.name)[row[place] / params[steps]]);
            row.set(step, row[place] % params[steps]);
        }
    }
}

/// An index that is meant in other elements gives a plausible and wrong answer.
void note_unit(Analysis& analysis) {
    const Params& params = analysis.params;
    const Row row = analysis.rows.first();
    const Lanes lanes = given_patterns(params)(row);
    Listing first;
    Strings numbers;
    for (int lane = 0; lane < warp_lanes && numbers.size() < 4; ++lane) {
        if (lanes[lane] != idle_lane) {
            numbers.push_back(std::to_string(lane));
            first.add(std::to_string(lanes[lane]), {{"lane", lane}, {"offset_bytes", lanes[lane]}});
        }
    }
    const int unit = unit_bytes(params, row);
    analysis.note(
        "index_unit", {{"element_bytes", unit}, {"first_lanes", first.records}},
        "In the first row the index counts elements of {}, so lanes {} begin at bytes {}.{}",
        counted(unit, "byte"), join(numbers, ", "), join(first.texts, ", "),
        params.has(element_bytes)
            ? ""
            : " That is the row's width; set element_bytes for another unit.");
}

void note_conflicts(Analysis& analysis) {
    if (analysis.params.has(indices) && !analysis.rows.empty()) {
        note_unit(analysis);
    }
    const Formula cost = pattern.cost(analysis);
    for (const Rows& rows : analysis.rows.with({cost}).by({op, width})) {
        const Rows costly = rows.where(cost > pattern.groups + issue_tolerance_cycles);
        std::string text = fmt::format(
            "With {}, bank conflicts slow {} of {}", accesses_text(access_at(rows[0])),
            costly.empty() ? "none" : count_text(costly.size()), counted(rows.size(), "pattern"));
        if (const Row worst = costly.greatest(nearest_whole(cost))) {
            text += fmt::format("{}. Pattern {} takes {} {} instead of {}",
                                costly.size() > 1
                                    ? ", those numbered " + sequence_text(costly.distinct(place))
                                    : "",
                                worst[place], number_text(worst[cost], 1), cost_unit(analysis),
                                worst[pattern.groups]);
        }
        analysis.note("conflicts",
                      {{"patterns", costly.distinct(place)}, rows[0].record({op, width})},
                      text + ".");
    }
}

void analyse(Analysis& analysis) {
    expect_pattern_laws(analysis, {&pattern});
    note_conflicts(analysis);
}

View view_for(const Params& params) {
    Strings shown{op, width, place, pattern.wavefronts, pattern.latency, pattern.issue, offsets};
    if (params.has(indices)) {
        shown.insert(shown.erase(shown.begin() + 2), {origin, step});
    }
    const Chart issue = bars(pattern.issue).against({pattern.wavefronts}).by({op, width});
    const Chart latency = bars(pattern.latency).off_by({pattern.latency_residual}).by({op, width});
    return {.charts = {issue.predicted({pattern.wavefronts}), latency.where("op=load")},
            .listed = shown,
            .shows_banks = true};
}

const Registration registration{{
    .name = "shared_access_pattern",
    .question = "What do my own access patterns cost?",
    .reading =
        "A pattern gives each lane's byte offset (lanes) or element (index); for ldmatrix and "
        "stmatrix (.x4) that is the address of a row of 16 bytes. It is free of conflicts when "
        "its wavefronts equal its groups. Read issue_cycles for a kernel that is bound by "
        "throughput, and latency_cycles for one that waits on each load.",
    .columns = {any_op, any_width, place, offsets, origin, step, pattern.columns, samples},
    .labels = {{pattern.issue, "Time for each access"},
               {pattern.wavefronts, "Predicted wavefronts"}},
    .parameters = {indices, element_bytes, steps, active, listed},
    .plan = [](Plan& plan) { plan.set(place, integers_below(pattern_count(plan.params))); },
    .validate = [](const Params& params, const Rows& rows) { each(rows, given_patterns(params)); },
    .predict = predict,
    .measure = [](Bench& bench) { pattern.measure(bench, given_patterns(bench.params)); },
    .analyse = analyse,
    .explain_model = note_conflicts,
    .view_for = view_for,
    .row_key = {op, width, offsets},
}};

}  // namespace gpuprobe::shared::access_pattern
