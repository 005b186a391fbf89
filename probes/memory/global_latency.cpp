#include <algorithm>

#include "gpuprobe/model/coalescing.hpp"
#include "gpuprobe/names.hpp"
#include "gpuprobe/text.hpp"
#include "probes/common/facts.hpp"
#include "probes/memory/chaser.hpp"
#include "probes/memory/latency_levels.hpp"

namespace gpuprobe {

template <>
inline constexpr std::array names_of<kernels::CacheOperator>{"ca", "cg", "cv", "nc"};

namespace {

Table plan(const Device& device, const Params& params, const std::vector<Column>& columns) {
    return every_combination(
        or_else(params, "bytes",
                sizes_between(1024, 4 * device.l2_bytes, params.integer("per_octave"))),
        columns);
}

std::uint32_t chosen_smid(const Params& params, Chaser& chaser) {
    if (params.find("sm") == nullptr) {
        return chaser.typical_smid();
    }
    const auto sm = static_cast<std::size_t>(params.integer("sm"));
    if (sm >= chaser.smids().size()) {
        throw unsupported("there is no SM " + std::to_string(sm) + " among this GPU's " +
                          count_text(chaser.smids().size()));
    }
    return chaser.smids()[sm];
}

void measure(const Params& params, Gpu& gpu, Table& table) {
    Chaser chaser(gpu);
    const std::uint32_t smid = chosen_smid(params, chaser);
    const auto sizes = table.numbers("bytes");
    const Workspace space(Integers(sizes.begin(), sizes.end()));
    const auto repeats = static_cast<int>(params.integer("repeats"));
    for (const std::size_t row : measuring_order(table, params)) {
        const std::int64_t bytes = integer_at(table, "bytes", row);
        if (!space.admits(table, row, bytes)) {
            continue;
        }
        kernels::Chase chase{
            .chain = {space.address(), static_cast<std::uint32_t>(bytes / cache_line_bytes)},
            .cache = from_name<kernels::CacheOperator>(table.texts("cache")[row])
                         .value_or(kernels::CacheOperator::ca),
            .carveout_percent = static_cast<int>(table.numbers("carveout")[row]),
            .smid = smid,
            // Near a cache's size the first pass still shows what was there before.
            .warm_passes = bytes <= 2 * gpu.use().l2_bytes ? 2 : 1,
            .lead_rounds = 8};
        // Writing the chain leaves the caches in a state that one chase may not undo.
        chaser.linked_cycles(chase);
        repeated(repeats, [&](std::uint32_t repeat) {
            chase.start = chase.chain.nodes / static_cast<std::uint32_t>(repeats) * repeat;
            return chaser.cycles(chase);
        }).store(table, "latency_cycles", row);
        table.numbers("smid")[row] = smid;
    }
    chaser.add_nanoseconds(table);
}

std::vector<Column> columns() {
    std::vector<Column> all{{"cache", "", Role::axis, "the load's cache operator", CellType::text},
                            {"carveout", "percent", Role::axis, "of shared memory"},
                            {"bytes", "bytes", Role::axis, "the working set"}};
    add_latency(all, "latency", "of a load that needs the one before");
    all.insert(all.end(),
               {{"latency_ns", "ns", Role::measured, "the same"},
                {"smid", "", Role::measured, "the SM that made the loads"},
                {"level", "", Role::label, "the plateau that the row lies on", CellType::text}});
    return all;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.values = {"latency_cycles"},
             .x = "bytes",
             .marks = "level",
             .log_x = true,
             .log_y = true}};
}

/// How far from its latency nine in ten of a level's rows lie.
double scatter_of(const Table& table, const Values& curve, const Values& level) {
    std::vector<double> distances;
    for (const std::size_t row : rows_with(table, {"latency_cycles"})) {
        if (table.texts("level")[row] == level.text("name") &&
            table.texts("cache")[row] == curve.text("cache") &&
            table.numbers("carveout")[row] == curve.number("carveout")) {
            distances.push_back(
                std::abs(table.numbers("latency_cycles")[row] - level.number("latency_cycles")));
        }
    }
    std::ranges::sort(distances);
    return distances.empty() ? missing : distances[distances.size() * 9 / 10];
}

std::string capacity_text(const Values& level) {
    const double least = level.number("capacity_bytes_min");
    const double most = level.number("capacity_bytes_max");
    if (is_missing(most)) {
        return "";
    }
    return most < 1.9 * least ? " to " + size_text(level.number("capacity_bytes"))
                              : ", ends between " + size_text(least) + " and " + size_text(most);
}

std::vector<Fact> facts(const Result& result) {
    std::vector<Fact> facts;
    const std::vector<Values> curves = findings_called(result, "levels");
    const auto is_usual = [](const Values& curve) {
        return curve.text("cache") == "ca" && curve.number("carveout") == 0;
    };
    for (const Values& curve : curves) {
        const bool is_shown = is_usual(curve) || std::ranges::none_of(curves, is_usual);
        const std::string where = is_usual(curve) ? ""
                                                  : " (" + curve.text("cache") + ", carveout " +
                                                        curve.text("carveout") + ")";
        for (const Values& level : curve.records("levels")) {
            Record conditions = curve.chosen({"cache", "carveout"});
            conditions.emplace(conditions.begin(), "level", level.text("name"));
            if (result.params.find("sm") != nullptr) {
                conditions.emplace_back("sm", static_cast<double>(result.params.integer("sm")));
            }
            const std::string text = level.text("name") + where + " " +
                                     level.text("latency_cycles", 0) + " cycles" +
                                     capacity_text(level);
            facts.push_back({Topic::caches, "cache.latency", conditions,
                             level.number("latency_cycles"), "cycles",
                             scatter_of(result.table, curve, level), is_shown ? text : ""});
            // Sizes that far apart give no capacity worth the name.
            const double bytes = level.number("capacity_bytes");
            if (const double gap = level.number("capacity_bytes_max") - bytes; gap < bytes) {
                facts.push_back({Topic::caches, "cache.capacity", conditions, bytes, "bytes",
                                 std::max(gap, bytes - level.number("capacity_bytes_min"))});
            }
        }
    }
    return facts;
}

Probe make_probe() {
    const auto& operators = names_of<kernels::CacheOperator>;
    return {
        .name = "global_latency",
        .family = "memory",
        .question = "How long does a global load take, and how much does each cache hold?",
        .reading =
            "One thread follows pointers through the 128-byte lines of a working set, in random "
            "order. Each plateau is a level of the hierarchy, and where it ends is that level's "
            "capacity. A GPU whose L2 has two halves shows a plateau for each.",
        .parameters = {sized_parameter("bytes", {cache_line_bytes, std::int64_t{16} << 30},
                                       "1KiB to four times L2", "the working set"),
                       {.name = "per_octave",
                        .domain = IntegerDomain{1, 64},
                        .default_text = "8",
                        .help = "sizes to each doubling, where bytes is not given",
                        .sampling_only = true},
                       {"cache", Arity::list, WordDomain{{operators.begin(), operators.end()}},
                        "ca", "the cache operator: ca is a plain load, and cg passes L1 by"},
                       {"carveout", Arity::list, IntegerDomain{0, 100}, "0",
                        "the percentage of its most that shared memory takes from L1"},
                       {"sm", Arity::one, IntegerDomain{0, 4095}, "the one of median L2 latency",
                        "the SM, as sm_topology counts them",
                        [](const Params&) { return std::string(); }},
                       repeats_parameter(5),
                       baseline_parameter()},
        .columns = columns(),
        .plan_for = plan,
        .measure = measure,
        .calibrate = calibrate_latency,
        .explain = no_model,
        .plot =
            [](const Params&, Source) {
                return Plot{.kind = Plot::Kind::curves,
                            .values = {"latency_cycles"},
                            .x = "bytes",
                            .listed = {"cache", "carveout", "bytes", "latency_cycles", "latency_ns",
                                       "level"},
                            .decimals = 1};
            },
        .charts = charts,
        .facts = facts,
        .joining = {
            .between_cards =
                [](const Table& table, std::size_t row) {
                    return is_near_step(table, row) ? 1 : latency_between_cards(table, row);
                },
            .between_runs = [](const Table& table,
                               std::size_t row) { return is_near_step(table, row) ? 0.3 : 0; }},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
